// Checks casts on a GPU in one process, and so in one context, whose start costs more than a sweep.
// The device passes its self-test first. After a trap or a hang a new process takes the next cast.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "harness/build/adapters.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {

struct GpuSession {
  // Each takes the index of a cast.
  struct Calls {
    std::function<Result(std::size_t, const WorkerPool&)> check;
    std::function<Result(std::size_t)> blank;
    std::function<void(std::size_t, double done)> on_progress;
  };
  struct Task {
    std::size_t cast;
    double timeout_seconds;
  };

  const Calls& calls;
  std::span<const Cast> self_test;
  std::span<const std::vector<Adapter>> self_test_adapters;
  std::vector<Task> tasks;

  // One result for each task, in order.
  std::vector<Result> run() const;

 private:
  std::optional<Failure> run_together(std::vector<Result>& results) const;
  Result run_alone(const Task& task, const Failure& failure) const;
  Result error(const Task& task, std::string message) const;
};

}  // namespace castcheck
