#include "harness/system/workers.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "harness/system/process.hpp"
#include "harness/system/shared_array.hpp"
#include "oracles/names.hpp"

namespace castcheck {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kTick{50};

// Stops a worker that has gone too long without a beat.
struct Watch {
  std::uint64_t beats = 0;
  std::chrono::duration<double> silence{};
  bool hung = false;

  void update(Child& child, std::uint64_t beats_now, Clock::duration elapsed, double timeout) {
    silence += elapsed;
    if (std::exchange(beats, beats_now) != beats_now) silence = {};
    if (child.status() || silence.count() <= timeout) return;
    hung = true;
    child.stop();
  }
};

}  // namespace

std::string describe_end(const Child& child) {
  const int status = child.status().value_or(0);
  std::string text = fmt::format("exited with status {}", WEXITSTATUS(status));
  if (WIFSIGNALED(status)) {
    const char* name = sigabbrev_np(WTERMSIG(status));
    text = name == nullptr ? "crashed" : fmt::format("crashed with SIG{}", name);
  }
  const std::vector<std::string> lines = split(child.output(), '\n');
  if (!lines.empty()) text += fmt::format(" after printing \"{:.300}\"", lines.back());
  return text;
}

std::optional<std::uint64_t> Worker::next_unit() {
  unit_ = next_unit_->fetch_add(1);
  if (unit_ >= units_) return std::nullopt;
  if (on_progress_ != nullptr)
    (*on_progress_)(static_cast<double>(unit_) / static_cast<double>(units_));
  return unit_;
}

void WorkerPool::work(Worker& worker, const std::function<void(Worker&)>& body) {
  const auto leave = [&](Worker::State state, std::string_view message) {
    message.copy(worker.message_.data(), worker.message_.size() - 1);
    worker.state_ = state;
  };
  const auto threw = [&](std::string_view what) {
    worker.failure_ = Failure::Kind::kThrow;
    leave(Worker::State::kFailed, fmt::format("threw \"{:.1000}\"", what));
  };
  try {
    body(worker);
    worker.state_ = Worker::State::kDone;
  } catch (const Error& error) {
    leave(Worker::State::kError, error.what());
  } catch (const Failed& failed) {
    worker.failure_ = failed.kind;
    leave(Worker::State::kFailed, failed.what());
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    threw(error.what());
  } catch (...) {
    threw("an exception of unknown type");
  }
}

std::optional<Failure> WorkerPool::run_here(std::uint64_t units,
                                            const std::function<void(Worker&)>& body) const {
  std::atomic<std::uint64_t> next_unit = 0;
  Worker worker{};
  worker.units_ = units;
  worker.next_unit_ = &next_unit;
  worker.on_progress_ = on_progress ? &on_progress : nullptr;
  worker.watched_ = watched;
  work(worker, body);
  if (watched != nullptr) watched->beats_ = 0;
  if (worker.state_ == Worker::State::kError) throw Error("{}", worker.message_.data());
  if (worker.state_ == Worker::State::kDone) return std::nullopt;
  return Failure{worker.failure_, 0, worker.message_.data()};
}

const Worker* WorkerPool::first_unfinished(std::span<const Worker> workers) {
  const Worker* first = nullptr;
  for (const Worker& worker : workers) {
    if (worker.state_ == Worker::State::kError) throw Error("{}", worker.message_.data());
    if (worker.state_ == Worker::State::kDone) continue;
    if (first == nullptr || worker.unit_ < first->unit_) first = &worker;
  }
  return first;
}

std::optional<Failure> WorkerPool::run(std::uint64_t units,
                                       const std::function<void(Worker&)>& body) const {
  if (before_run) before_run(in_process ? 1 : std::min<std::uint64_t>(jobs, units));
  if (in_process) return run_here(units, body);
  const SharedArray<std::atomic<std::uint64_t>> next_unit(1);
  const SharedArray<Worker> workers(std::min<std::uint64_t>(jobs, units));
  std::vector<Child> children;
  for (Worker& worker : workers) {
    worker.index_ = children.size();
    worker.units_ = units;
    worker.next_unit_ = next_unit.data();
    children.push_back(Child::fork([&] { work(worker, body); }));
  }

  std::vector<Watch> watches(workers.size());
  const auto is_running = [](const Child& child) { return !child.status(); };
  for (auto last = Clock::now(); std::ranges::any_of(children, is_running);) {
    Child::wait_for_any(children, kTick);
    // Time for which the whole run was suspended does not count as silence.
    const auto now = Clock::now();
    const auto elapsed = std::min<Clock::duration>(now - std::exchange(last, now), 2 * kTick);
    for (const Worker& worker : workers) {
      Child& child = children[worker.index_];
      const std::uint64_t beats = worker.beats_;
      watches[worker.index_].update(child, beats, elapsed,
                                    timeout_seconds + (beats == 0 ? startup_seconds : 0));
      if (!is_running(child) && worker.state_ != Worker::State::kDone) next_unit[0] = units;
    }
    if (on_progress) {
      const auto finished = static_cast<double>(next_unit[0]) - static_cast<double>(workers.size());
      on_progress(std::clamp(finished / static_cast<double>(units), 0.0, 1.0));
    }
  }

  const Worker* first = first_unfinished({workers.data(), workers.size()});
  if (first == nullptr) return std::nullopt;
  if (watches[first->index_].hung) {
    return Failure{Failure::Kind::kHang, first->index_,
                   fmt::format("made no progress for {} s", timeout_seconds)};
  }
  if (first->state_ == Worker::State::kFailed)
    return Failure{first->failure_, first->index_, first->message_.data()};
  return Failure{Failure::Kind::kCrash, first->index_, describe_end(children[first->index_])};
}

}  // namespace castcheck
