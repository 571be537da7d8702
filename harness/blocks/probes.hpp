// A few calls that show which rule a block subject follows, and what it does where that is open.
#pragma once

#include <functional>

#include "generators/blocks.hpp"
#include "harness/cast/cast.hpp"
#include "oracles/blocks/judge.hpp"

namespace castcheck {

// It has a fixed size, so that a worker can hand it over.
struct Probed {
  std::size_t rule = 0;  // Of the cast's, the best fit.
  Habits habits;
  // The output words for a zero, a NaN and an infinity, each in a block; or a dequantiser's for its
  // largest product.
  std::array<std::uint64_t, 3> specials{};
  std::array<bool, 2> takes{};  // A ragged call of even length, and one of odd length.
  bool pads = false;
  bool uses_slack = false;
  // It is wrong, and in another way in each call. Judging all its maxima would take an hour.
  bool is_noisy = false;

  // A subject that takes one ragged call must take the others too.
  bool may_refuse(const BlockClaim& claim, std::size_t length) const {
    return length % claim.size() != 0 && !(takes[0] && takes.at(length % 2));
  }
};

// One for each tensor scale that the cast is tried with. The last is the least simple.
std::vector<BlockClaim> claims_of(const Cast& cast, std::size_t rule);
// Of those, the one to fuzz: if there are several, its tensor scale is not 1, yet leaves ties
// exact.
BlockClaim fuzzed_claim(const Cast& cast, std::size_t rule);
bool takes_tensor_scale(const Cast& cast);

// Gives no words for a ragged call that the subject refuses.
using ConvertBlocks = std::function<BlockWords(const BlockClaim&, WordSpan)>;
// `claims` has one for each of the cast's rules.
Probed probe_blocks(std::span<const BlockClaim> claims, const ConvertBlocks& convert);

// Sets the result's rule, and what was observed. `claims` are those that are tried.
void report_probes(const Cast& cast, const Probed& probed, std::span<const BlockClaim> claims,
                   Result& result);

}  // namespace castcheck
