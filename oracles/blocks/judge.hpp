// Judges one block: its scale by its maximum, and apart from that its elements by the scale that
// the subject chose.
#pragma once

#include <optional>
#include <span>

#include "oracles/blocks/oracle.hpp"

namespace castcheck {

enum class BlockSymptom : std::uint8_t {
  kNone,
  // Of the scale.
  kUnwrittenScale,
  kOverflowToNan,
  kNanForZeros,
  kNanScale,
  kMissedMaximum,
  kMissedNegative,
  kLowBesideSpecial,
  kHighBelowPower,
  kOneHigh,
  kOneLow,
  kFarScale,
  kRaggedScale,
  // Of an element, or a dequantiser's value.
  kUnpacked,
  kOverrun,
  kUnwritten,
  kSwapped,
  kRaggedElement,
  kStrayBits,
  kNanLost,
  kInfinity,
  kNotClamped,
  kZeroSign,
  kDirection,
  kLeastScale,
  kFlushed,
  kNear,
  kFar,
};

// What probes showed of a subject. It names symptoms, and never makes a result right or wrong.
struct Habits {
  bool is_plainly_right = false;  // On whole blocks of exact values near 1.
  std::uint32_t missed = 0;       // A bit for each index at which a maximum has no effect.
  bool misses_negatives = false;
  bool fails_least_scale = false;  // On the same exact values.
  std::optional<Packing> packing;  // Another than the claim's.
  bool is_unpacked = false;
  std::optional<Rounding> direction;  // Another than the rule's.
};

struct BlockVerdict {
  BlockSymptom scale = BlockSymptom::kNone;
  BlockSymptom element = BlockSymptom::kNone;
  std::size_t largest = 0;  // The index of the finite maximum, if there is one.
  std::size_t first_wrong = 0;
  std::size_t wrong_count = 0;
  std::uint64_t wrong_hash = 0;  // Of all wrong elements, with their places.
  InputClass input_class = InputClass::kNormal;
  // What was due. Both ascend with the maximum, so a verdict holds between two maxima that share
  // it.
  ScaleRange scales;
  Allowed at_largest;

  bool operator==(const BlockVerdict&) const = default;
  bool is_right() const { return scale == BlockSymptom::kNone && element == BlockSymptom::kNone; }
};

using WordSpan = std::span<const std::uint64_t>;

// That of its greatest magnitude; for a dequantiser, nan if its scale is.
InputClass class_of_block(const BlockClaim& claim, WordSpan inputs);

BlockVerdict judge_block(const BlockClaim& claim, const Habits& habits, WordSpan inputs,
                         WordSpan outputs);

// Calls visit(index of the block, its inputs, its outputs) for each block of a call.
template <class Visit>
void each_block(const BlockClaim& claim, WordSpan inputs, WordSpan outputs, Visit visit) {
  for (std::size_t first = 0; first < outputs.size(); first += claim.size()) {
    const std::size_t length = std::min(claim.size(), outputs.size() - first);
    visit(first / claim.size(), inputs.subspan(first, length), outputs.subspan(first, length));
  }
}

}  // namespace castcheck
