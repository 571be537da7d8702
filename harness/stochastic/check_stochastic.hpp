// Checks a cast that rounds by chance. docs/stochastic.md says what is run and what that shows.
#pragma once

#include "harness/build/adapters.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {

// How hard to try: kExhaustive stands for a full run.
Coverage stochastic_effort(const Cast& cast, bool directed_only);
// What comes of that.
Coverage stochastic_coverage(const Cast& cast, Coverage effort);

// Throws Error if the cast cannot be checked.
void check_stochastic(const Cast& cast, std::span<const Adapter> adapters, Coverage effort,
                      const WorkerPool& pool, Result& result);

// A subject with a generator of its own is wrong on other inputs in each run. This gives its result
// a digest of what stays: the causes, and the classes that have mismatches.
void steady_digest(Result& result);

}  // namespace castcheck
