// Feeds what the sorted pass saw to the diagnoser.
#pragma once

#include "harness/engine/sorted_pass.hpp"

namespace castcheck {

struct SortedDiagnosis {
  std::vector<Finding> findings;  // Their counts add up to the pass's mismatches.
  std::optional<Claim> exact_fit;
};

// `rule` is an index into the cast's rules, and `varied` says that a later pass gave other outputs.
// Throws Breakdown if the subject has to run again, and does not return.
SortedDiagnosis diagnose(const Subject& subject, Coverage coverage, const Recording& recording,
                         const SortedResult& sorted, std::size_t rule, bool varied,
                         const WorkerPool& pool);

Example example_of(const Claim& claim, const Mismatch& mismatch, std::size_t pass = 0);

// The options that turn one claim into the other.
std::vector<std::string> options_for(const Claim& declared, const Claim& fit);

// The outputs for NaN, infinity, the largest input if it overflows, -0 and the least subnormal that
// both formats hold, as far as those were among the judged inputs.
std::vector<Probe> probe(const Claim& claim, const Observed& directed, const Unit& judged);

}  // namespace castcheck
