// Checks a cast of any kind: a plain one as the caller says, and any other by its own check.
#pragma once

#include "harness/engine/check_cast.hpp"

namespace castcheck {

// As blank_result() and coverage_for(), which know only plain casts.
Result blank_part(const Cast& cast, Coverage coverage);
Coverage coverage_of_part(const Cast& cast, bool directed_only);

// A blank result that `check` has filled in, with its time. An Error becomes its message.
Result checked_part(const Cast& cast, Coverage coverage, const std::function<void(Result&)>& check);

// Whatever goes wrong is in the result; only Interrupted is thrown.
Result check_part(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                  const WorkerPool& pool, const std::function<Result()>& check_plain);

}  // namespace castcheck
