#include "harness/gpu/session.hpp"

#include <algorithm>

#include "harness/gpu/find_gpu.hpp"
#include "harness/gpu/self_tests.hpp"
#include "harness/system/shared_array.hpp"
#include "reports/json.hpp"
#include "reports/read_report.hpp"

namespace castcheck {
namespace {

// What the session's process tells its parent.
struct Logbook {
  std::atomic<bool> is_tested;
  std::atomic<std::size_t> results;
  std::atomic<double> done;  // Of the cast in hand.
  std::size_t bytes;
  std::array<char, std::size_t{1} << 30> reports;  // One for each result, with a NUL after it.

  void add(const Result& result) {
    const std::string text = to_json(Report{.results = {result}});
    if (text.size() >= reports.size() - bytes) throw Error("the results are too large");
    bytes += text.copy(&reports[bytes], text.size()) + 1;
    done = 0;
    ++results;
  }
};

}  // namespace

std::vector<Result> GpuSession::run() const {
  std::vector<Result> results;
  try {
    while (results.size() < tasks.size()) {
      const std::optional<Failure> failure = run_together(results);
      if (failure && results.size() < tasks.size())
        results.push_back(run_alone(tasks[results.size()], *failure));
    }
  } catch (const Error& trouble) {
    while (results.size() < tasks.size())
      results.push_back(error(tasks[results.size()], trouble.what()));
  }
  return results;
}

// Adds results until a cast ends the process. Throws Error if the device cannot be trusted.
std::optional<Failure> GpuSession::run_together(std::vector<Result>& results) const {
  const std::size_t first = results.size();
  const SharedArray<Logbook> shared(1);
  Logbook& log = shared[0];
  WorkerPool watcher{.startup_seconds = kGpuStartupSeconds};
  const auto watch = [&](double) {
    const Task& task = tasks[std::min(first + log.results, tasks.size() - 1)];
    watcher.timeout_seconds = task.timeout_seconds;
    calls.on_progress(task.cast, log.done);
  };
  watcher.on_progress = watch;
  watch(0);
  std::optional<Failure> failure;
  try {
    failure = watcher.run(1, [&](Worker& worker) {
      WorkerPool here{.on_progress = [](double) {}, .in_process = true};
      run_self_test(self_test, self_test_adapters, here);
      log.is_tested = true;
      here.on_progress = [&](double done) { log.done = done; };
      here.watched = &worker;
      for (const Task& task : std::span(tasks).subspan(first))
        log.add(calls.check(task.cast, here));
    });
    if (failure && !log.is_tested) throw Error("it {}", failure->text);
  } catch (const Error& trouble) {
    if (log.is_tested) throw;
    throw Error("the GPU fails its self-test: {}", trouble.what());
  }
  for (std::size_t at = 0; results.size() < first + log.results;) {
    const std::string_view report(&log.reports[at]);
    results.push_back(read_report(report).results.at(0));
    at += report.size() + 1;
  }
  return failure;
}

// With a process for each pass, as on the CPU, the engine can trace a trap or a hang to its input.
Result GpuSession::run_alone(const Task& task, const Failure& failure) const {
  const auto on_progress = [&](double done) { calls.on_progress(task.cast, done); };
  Result result =
      calls.check(task.cast, {1, task.timeout_seconds, on_progress, kGpuStartupSeconds});
  if (!result.was_checked() || result.was_cut_short()) return result;
  return error(task, fmt::format("the subject {}, but not when it ran again in a new context",
                                 failure.text));
}

Result GpuSession::error(const Task& task, std::string message) const {
  Result result = calls.blank(task.cast);
  result.message = std::move(message);
  return result;
}

}  // namespace castcheck
