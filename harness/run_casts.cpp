#include "harness/run_casts.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "generators/all_inputs.hpp"

#include "harness/build/find_gpu.hpp"
#include "harness/matrix/matrix.hpp"
#include "harness/operations/check_operation.hpp"
#include "harness/python/casts.hpp"
#include "harness/vectors/verify.hpp"
#include "reports/progress.hpp"

namespace castcheck {
namespace {

struct GpuSearch {
  std::optional<Gpu> gpu;
  std::string why_not;

  // Empty if the cast can run.
  std::string obstacle(const Source& source) const {
    if (source.device == Device::kCpu) return {};
    if (!gpu) return why_not;
    if (source.vendor.value_or(gpu->vendor) == gpu->vendor) return {};
    return fmt::format("not written for {} GPUs", kVendorNames[gpu->vendor]);
  }
};

GpuSearch search_if_needed(std::span<const Cast> casts) {
  const auto on_cpu = [](const Cast& cast) { return cast.source.device == Device::kCpu; };
  if (std::ranges::all_of(casts, on_cpu)) return {};
  try {
    return {find_gpu(), {}};
  } catch (const Error& error) {
    return {std::nullopt, error.what()};
  }
}

Coverage planned_coverage(const Cast& cast, const RunOptions& options) {
  return coverage_of_part(
      cast, options.quick || cast.quick || cast.is_replay || (is_slow(cast) && !options.full));
}

const char* why_directed(const Cast& cast, const RunOptions& options) {
  if (options.quick || cast.quick) return "--quick was given";
  if (cast.operation == Operation::kQuantise) return "marked slow; --full runs every block maximum";
  return cast.slow ? "marked slow; --full runs every input"
                   : "a throw is slow; --full runs every input";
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
  for (Cast& cast : casts) {
    cast.shard = options.shard;
    if (cast.operation != Operation::kCast) cast.matrix.reset();
  }
  const GpuSearch search = search_if_needed(casts);
  std::vector<const Cast*> runnable;
  double total_weight = 0;
  for (const Cast& cast : casts) {
    if (cast.is_recorded || !search.obstacle(cast.source).empty()) continue;
    if (!cast.source.python) runnable.push_back(&cast);
    total_weight += weight(cast, options);
  }
  if (runnable.size() > 1) fmt::print(stderr, "Building and checking {} casts\n", runnable.size());
  const auto adapters = build_adapters(runnable, search.gpu, options.jobs);

  const Matrix matrix(runnable, adapters, options.jobs);

  Progress progress(total_weight);
  const WorkerPool cpu_pool{options.jobs, options.timeout_seconds,
                            [&](double done) { progress.update(done); }};
  // A GPU is not shared out: each worker would make a context of its own.
  const WorkerPool gpu_pool{1, options.timeout_seconds, cpu_pool.on_progress, kGpuStartupSeconds};
  std::vector<Result> results;
  std::size_t next = 0;
  const auto check_built = [&](const Cast& cast, Coverage coverage, const WorkerPool& pool) {
    Result result = check_part(cast, adapters[next], coverage, pool,
                               [&] { return matrix.check(next, coverage, pool); });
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
    if (std::string obstacle = search.obstacle(cast.source); !obstacle.empty()) {
      Result& result = results.emplace_back(blank_part(cast, planned_coverage(cast, options)));
      result.verdict = Verdict::kSkipped;
      result.message = std::move(obstacle);
      continue;
    }
    progress.start(cast.id(), weight(cast, options));
    WorkerPool pool = cast.source.device == Device::kGpu ? gpu_pool : cpu_pool;
    pool.timeout_seconds = cast.timeout_seconds.value_or(pool.timeout_seconds);
    const Coverage coverage = planned_coverage(cast, options);
    Result& result = results.emplace_back(cast.source.python ? in_python.check(cast, coverage, pool)
                                                             : check_built(cast, coverage, pool));
    result.device_name =
        search.gpu && result.device == Device::kGpu ? search.gpu->name : cpu_name();
    if (cast.is_replay) {
      result.coverage = Coverage::kSampled;
    } else if (result.was_checked() && !result.was_cut_short() && coverage == Coverage::kDirected &&
               coverage_of_part(cast, false) == Coverage::kExhaustive) {
      result.message = why_directed(cast, options);
    }
  }
  return results;
}

}  // namespace castcheck
