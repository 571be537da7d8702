#include "harness/dispatch/check_part.hpp"

#include "harness/blocks/check_blocks.hpp"
#include "harness/operations/check_operation.hpp"
#include "harness/stochastic/check_stochastic.hpp"
#include "harness/system/stopwatch.hpp"

namespace castcheck {
namespace {

void name_part(Result& result, const Cast& cast) {
  result.operation = cast.operation;
  result.blocking = cast.blocking;
  if (cast.part) result.type = cast.part->type;
}

}  // namespace

Result blank_part(const Cast& cast, Coverage coverage) {
  Result result = blank_result(cast, coverage);
  name_part(result, cast);
  if (result.shard && cast.operation == Operation::kStochastic)
    result.shard->whole = stochastic_coverage(cast, coverage);
  return result;
}

Coverage coverage_of_part(const Cast& cast, bool directed_only) {
  if (cast.operation == Operation::kCast) return coverage_for(cast, directed_only);
  if (cast.operation == Operation::kStochastic) return stochastic_effort(cast, directed_only);
  if (is_of_blocks(cast.operation)) return block_effort(directed_only);
  return operation_coverage(cast, directed_only);
}

Result checked_part(const Cast& cast, Coverage coverage,
                    const std::function<void(Result&)>& check) {
  const Stopwatch stopwatch;
  Result result = blank_part(cast, coverage);
  try {
    check(result);
  } catch (const Error& error) {
    result.message = error.what();
    result.passes.clear();
  }
  result.seconds = stopwatch.seconds();
  return result;
}

Result check_part(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                  const WorkerPool& pool, const std::function<Result()>& check_plain) {
  return checked_part(cast, coverage, [&](Result& result) {
    if (is_of_blocks(cast.operation)) {
      check_blocks(cast, adapters, coverage, pool, result);
    } else if (cast.operation == Operation::kStochastic) {
      check_stochastic(cast, adapters, coverage, pool, result);
    } else if (cast.operation != Operation::kCast) {
      check_operation(cast, adapters, coverage, pool, result);
    } else if (is_lacking(cast, adapters, pool)) {
      mark_lacking(result);
    } else {
      result = check_plain();
      name_part(result, cast);
    }
  });
}

}  // namespace castcheck
