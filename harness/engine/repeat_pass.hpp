// The later passes: the directed inputs again, shuffled or one call at a time, or in another build.
#pragma once

#include "harness/engine/caller.hpp"
#include "harness/engine/sorted_pass.hpp"
#include "oracles/extent.hpp"

namespace castcheck {

struct RepeatResult {
  // These two hold only mismatches that no earlier pass found.
  Tallies tallies;
  std::array<Extent, kMaxRules> extents;
  // Some output was another than in the sorted pass, and not just another NaN.
  bool varied = false;
  // For a trial of the matrix: all inputs whose output is another, unless both are right.
  std::array<Extent, kMaxRules> changed;
  std::array<std::uint64_t, kMaxRules> changed_and_wrong{};
};

// Style::kWhole runs the inputs shuffled, and Style::kSingly one at a time. All run, but only the
// positions in `judged` count; a callback gets only few_positions() one at a time. `kind` is what a
// difference would depend on. Throws Breakdown if the subject does not return.
RepeatResult run_repeat_pass(const Subject& subject, Style style, Cause kind,
                             const Recording& recording, const Unit& judged, const WorkerPool& pool,
                             bool is_trial = false);

}  // namespace castcheck
