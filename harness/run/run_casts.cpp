#include "harness/run/run_casts.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "generators/all_inputs.hpp"
#include "harness/dispatch/check_part.hpp"
#include "harness/gpu/gpu_run.hpp"
#include "harness/matrix/matrix.hpp"
#include "harness/python/casts.hpp"
#include "harness/results/host_and_device.hpp"
#include "harness/results/lanes.hpp"
#include "harness/vectors/verify.hpp"
#include "reports/progress.hpp"

namespace castcheck {
namespace {

Coverage planned_coverage(const Cast& cast, const RunOptions& options) {
  return coverage_of_part(
      cast, options.quick || cast.quick || cast.is_replay || (is_slow(cast) && !options.full));
}

const char* why_directed(const Cast& cast, const RunOptions& options) {
  if (options.quick || cast.quick) return "--quick was given";
  if (cast.operation == Operation::kQuantise) return "it is slow; --full runs every block maximum";
  return cast.slow ? "marked slow; --full runs every input"
                   : "a throw is slow; --full runs every input";
}

// Says why a result has less than every input.
void label_coverage(const Cast& cast, const RunOptions& options, Result& result) {
  if (cast.is_replay) {
    result.coverage = Coverage::kSampled;
  } else if (result.was_checked() && !result.was_cut_short() &&
             planned_coverage(cast, options) == Coverage::kDirected &&
             coverage_of_part(cast, false) == Coverage::kExhaustive) {
    result.message = why_directed(cast, options);
  }
}

void prepare(std::vector<Cast>& casts, const Shard& shard) {
  for (Cast& cast : casts) {
    cast.shard = shard;
    if (cast.operation != Operation::kCast) cast.matrix.reset();
  }
}

// A guess at a cast's cost in inputs, for the time left.
double weight(const Cast& cast, const RunOptions& options) {
  constexpr double kDirectedPasses = 2e7;
  constexpr double kSlowness = 10;
  if (planned_coverage(cast, options) == Coverage::kDirected) return kDirectedPasses;
  if (is_comparison(cast.operation)) return std::ldexp(1, 2 * cast.from.bits());
  return kDirectedPasses + (static_cast<double>(AllInputs(cast.from, cast.domain).size()) *
                            (is_slow(cast) ? kSlowness : 1));
}

// Of the last build, which depends least on the CPU.
std::string sources_hash(const std::vector<Adapter>& adapters) {
  for (const Adapter& adapter : std::views::reverse(adapters)) {
    if (adapter.built.library) return adapter.sources;
  }
  return {};
}

}  // namespace

std::vector<Result> run_casts(std::vector<Cast> casts, const RunOptions& options) {
  prepare(casts, options.shard);
  const GpuRun gpu_run(casts, options.architecture, options.timeout_seconds);
  std::vector<const Cast*> runnable;
  double total_weight = 0;
  for (const Cast& cast : casts) {
    if (cast.is_recorded || !gpu_run.obstacle(cast.source).empty()) continue;
    if (!cast.source.python) runnable.push_back(&cast);
    total_weight += weight(cast, options);
  }
  if (runnable.size() > 1) fmt::print(stderr, "Building and checking {} casts\n", runnable.size());
  const auto adapters =
      build_adapters(gpu_run.with_self_test(runnable), gpu_run.gpu(), options.jobs);

  const Matrix matrix(runnable, adapters, options.jobs);

  Progress progress(total_weight);
  const Cast* shown = nullptr;
  const auto show = [&](const Cast& cast, double done) {
    if (std::exchange(shown, &cast) != &cast) progress.start(cast.id(), weight(cast, options));
    progress.update(done);
  };
  const GpuSession::Calls calls{
      [&](std::size_t i, const WorkerPool& pool) {
        const Coverage coverage = planned_coverage(*runnable[i], options);
        return check_part(*runnable[i], adapters[i], coverage, pool,
                          [&] { return matrix.check(i, coverage, pool); });
      },
      [&](std::size_t i) {
        return blank_part(*runnable[i], planned_coverage(*runnable[i], options));
      },
      [&](std::size_t i, double done) { show(*runnable[i], done); }};
  const std::map<std::size_t, Result> on_gpu = gpu_run.check(runnable, adapters, calls);
  std::vector<Result> results;
  std::size_t next = 0;
  const auto check_next_built = [&](const WorkerPool& pool) {
    Result result = on_gpu.contains(next) ? on_gpu.at(next) : calls.check(next, pool);
    if (result.shard) result.shard->sources = sources_hash(adapters[next]);
    ++next;
    return result;
  };
  python::Checker in_python;
  for (const Cast& cast : casts) {
    if (cast.is_recorded) {
      results.push_back(verify(cast, {.required = coverage_for(cast, /*directed_only=*/true)}));
      continue;
    }
    if (std::string obstacle = gpu_run.obstacle(cast.source); !obstacle.empty()) {
      Result& result = results.emplace_back(blank_part(cast, planned_coverage(cast, options)));
      result.verdict = Verdict::kSkipped;
      result.message = std::move(obstacle);
      continue;
    }
    const WorkerPool pool{options.jobs, cast.timeout_seconds.value_or(options.timeout_seconds),
                          [&](double done) { show(cast, done); }};
    const Coverage coverage = planned_coverage(cast, options);
    Result& result = results.emplace_back(cast.source.python ? in_python.check(cast, coverage, pool)
                                                             : check_next_built(pool));
    result.device_name =
        gpu_run.gpu() && result.device == Device::kGpu ? gpu_run.gpu()->name : cpu_name();
    label_coverage(cast, options, result);
  }
  require_one_rule_for_lanes(results);
  compare_with_host(results);
  return results;
}

}  // namespace castcheck
