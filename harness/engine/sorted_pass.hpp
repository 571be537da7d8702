// The main pass: the subject runs on every input of a set, in ascending order.
#pragma once

#include <optional>
#include <vector>

#include "harness/engine/recording.hpp"
#include "harness/engine/subject.hpp"
#include "oracles/diagnosis/diagnoser.hpp"
#include "oracles/trace.hpp"

namespace castcheck {

// The positions that one worker takes at a time.
struct Unit {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::array<std::uint64_t, kMaxRules> mismatches{};
};

struct SortedResult {
  Tallies tallies;
  std::optional<std::vector<Ramp>> trace;
  std::vector<Unit> units;
  Unit directed;  // The recording's positions that lie in the shard. Only these are judged.
};

// Runs every code of the domain, or else the recording's directed inputs, and fills the recording;
// or a shard of those. Throws Breakdown if the subject does not return.
SortedResult run_sorted_pass(const Subject& subject, Coverage coverage, const Recording& recording,
                             Shard shard, const WorkerPool& pool);

// Runs some units of an exhaustive pass over 32 bits again, and counts their mismatches as another
// conversion.
std::vector<std::uint64_t> judge_again(const Subject& subject, std::span<const Unit> units,
                                       const Conversion& conversion, const WorkerPool& pool);

// Runs some units of an exhaustive pass again, for a subject whose trace was too long to keep.
std::vector<Attribution> attribute_again(const Subject& subject, std::span<const Unit> units,
                                         const Diagnoser& diagnoser, const WorkerPool& pool);

}  // namespace castcheck
