// The later passes: the directed inputs again, shuffled or one call at a time, or in another build.
#pragma once

#include "harness/engine/caller.hpp"
#include "harness/engine/recording.hpp"

namespace castcheck {

// Style::kWhole runs the inputs shuffled, and Style::kSingly one at a time. The tallies hold only
// mismatches that no earlier pass found. Throws Breakdown if the subject does not return.
Tallies run_repeat_pass(const Subject& subject, Style style, const Recording& recording,
                        const WorkerPool& pool);

}  // namespace castcheck
