// The main pass: the subject runs on every input of a set, in ascending order.
#pragma once

#include <optional>
#include <vector>

#include "harness/engine/recording.hpp"
#include "harness/engine/subject.hpp"
#include "oracles/trace.hpp"

namespace castcheck {

struct SortedResult {
  Tallies tallies;
  std::optional<std::vector<Ramp>> trace;
};

// Runs every code of the source, or else the recording's directed inputs, and fills the recording.
// Throws Breakdown if the subject does not return.
SortedResult run_sorted_pass(const Subject& subject, Coverage coverage, const Recording& recording,
                             const WorkerPool& pool);

}  // namespace castcheck
