// A wrong block as a ledger's case, and in words.
#pragma once

#include "harness/operations/ledger.hpp"
#include "oracles/blocks/judge.hpp"

namespace castcheck {

// Of the wrong scale, and then of the first wrong element: none, one or two. They have no number.
std::vector<Case> cases_of(const BlockClaim& claim, const BlockVerdict& verdict, WordSpan inputs,
                           WordSpan outputs);
// Blocks in a row that share a verdict.
struct BlockRun {
  std::uint64_t number = 0;
  std::uint64_t count = 1;
  // If both their scale and their elements are wrong, they count for what they were made to try.
  // So neither fault hides the other.
  bool tries_elements = false;
};
void record_blocks(Ledger& ledger, const BlockClaim& claim, const BlockVerdict& verdict,
                   WordSpan inputs, WordSpan outputs, const BlockRun& run);

// For a CallNote: the largest word and the length. word_block() takes a case with these and no
// symptom.
Operands call_operands(const BlockClaim& claim, WordSpan inputs);

Worded word_block(BlockClaim claim, const Case& one);
std::pair<Cause, std::string> describe_symptom(const BlockClaim& claim, const Habits& habits,
                                               BlockSymptom symptom);

}  // namespace castcheck
