// What a quantiser or a dequantiser of a block format is held to. docs/blocks.md has the rules.
#pragma once

#include <cstddef>
#include <cstdint>

#include "oracles/operations.hpp"

namespace castcheck {

enum class ScaleRule : std::uint8_t {
  // MX.
  kFloor,
  kCeil,
  kRceil,
  kEven,
  // NVFP4. They differ in the least scale that they give.
  kNearest,
  kNearestNonzero,
  kNearestNormal,
  kGiven,  // To a dequantiser.
};

// Where the first of two 4-bit elements lies in their byte. With kHalves, a block's first half lies
// in the low nibbles and its second in the high ones.
enum class Packing : std::uint8_t { kNone, kLowFirst, kHighFirst, kHalves };

inline constexpr std::uint32_t kUnitTensorScale = 0x3f800000;

struct BlockClaim {
  Blocking blocking = Blocking::kNone;
  bool quantises = true;
  Format wide;  // Of the values.
  Format element;
  ScaleRule scale_rule = ScaleRule::kFloor;
  Rule rule;  // Of the elements, or of a dequantiser's values.
  Packing packing = Packing::kNone;
  bool ragged = true;                             // A call may end within a block.
  std::uint32_t tensor_scale = kUnitTensorScale;  // A code of f32.
  bool has_slack = true;                          // For binary32 arithmetic, next to a boundary.

  constexpr std::size_t size() const { return blocking == Blocking::kMx ? 32 : 16; }
  constexpr const Format& scale() const { return blocking == Blocking::kMx ? kE8m0fnu : kUe4m3; }
  constexpr const Format& result() const { return quantises ? element : wide; }
  constexpr std::size_t blocks(std::size_t length) const { return (length + size() - 1) / size(); }
  // Where a packed element lies, counted from the first byte's low nibble.
  constexpr std::size_t nibble(std::size_t index) const {
    if (packing != Packing::kHalves) return packing == Packing::kHighFirst ? index ^ 1 : index;
    const std::size_t place = index % size();
    return index - place + (2 * place % size()) + (2 * place / size());
  }
};

// Calls and their results have one word for each element. On the wide side it is a code; on the
// other it is a coded word, which also holds its block's scale.
constexpr std::uint64_t coded_word(std::uint64_t scale, std::uint64_t element) {
  return scale << 8 | element;
}
constexpr std::uint64_t scale_in(std::uint64_t word) { return word >> 8 & 0xff; }
constexpr std::uint64_t element_in(std::uint64_t word) { return word & 0xff; }

// A result's word may have these above its code.
inline constexpr std::uint64_t kUnwrittenMark = std::uint64_t{1} << 32;
inline constexpr std::uint64_t kUnwrittenScaleMark = kUnwrittenMark << 1;
inline constexpr std::uint64_t kOverrunMark = kUnwrittenMark << 2;

}  // namespace castcheck
