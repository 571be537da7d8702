// Runs numbered units of work in child processes. Processes, not threads: a subject need not be
// thread-safe, and its crash or hang is contained. A program that must not fork runs them itself.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace castcheck {

// A worker that did not finish.
struct Failure {
  enum class Kind : std::uint8_t { kCrash, kThrow, kHang };

  Kind kind = Kind::kCrash;
  unsigned worker = 0;
  std::string text;  // Such as "crashed with SIGSEGV".
};

// Ends a worker with a failure that it has seen for itself.
struct Failed : std::runtime_error {
  Failed(Failure::Kind how, const std::string& text) : std::runtime_error(text), kind(how) {}

  Failure::Kind kind;
};

// One worker's view of the work, in shared memory.
class alignas(64) Worker {
 public:
  unsigned index() const { return index_; }
  // The lowest unit that no worker has taken.
  std::optional<std::uint64_t> next_unit();
  // Shows that the worker is not hung.
  void beat() {
    beats_.store(beats_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    if (watched_ != nullptr) watched_->beat();
  }

 private:
  friend struct WorkerPool;
  enum class State : std::uint8_t { kRunning, kDone, kFailed, kError };

  unsigned index_;
  std::uint64_t units_;
  std::atomic<std::uint64_t>* next_unit_;
  std::uint64_t unit_;
  std::atomic<std::uint64_t> beats_;
  State state_;
  Failure::Kind failure_;
  const std::function<void(double)>* on_progress_;  // Only in the pool's own process.
  Worker* watched_;
  std::array<char, 1024> message_;
};

class Child;
// Such as "crashed with SIGSEGV", with the last line that it printed.
std::string describe_end(const Child& child);

struct WorkerPool {
  unsigned jobs = 1;
  double timeout_seconds = 0;  // Without a beat.
  std::function<void(double)> on_progress;
  double startup_seconds = 0;  // Allowed on top of that, before the first beat.
  // One worker, in this process. Nothing then contains a crash or a hang.
  bool in_process = false;
  std::function<void(unsigned workers)> before_run;  // Called in this process.
  // With in_process, the worker of another pool that this process is. It gets the beats, and
  // between runs its time to start.
  Worker* watched = nullptr;

  // Calls `body` once in each worker. After a failure no more units start, and the failure in the
  // lowest unit is returned. An Error that `body` throws is thrown here.
  std::optional<Failure> run(std::uint64_t units, const std::function<void(Worker&)>& body) const;

 private:
  std::optional<Failure> run_here(std::uint64_t units,
                                  const std::function<void(Worker&)>& body) const;
  // The one in the lowest unit, or null. Throws the Error of any.
  static const Worker* first_unfinished(std::span<const Worker> workers);
  static void work(Worker& worker, const std::function<void(Worker&)>& body);
};

}  // namespace castcheck
