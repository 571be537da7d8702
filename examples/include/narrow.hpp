// Two conversions from float. Both round to nearest, with ties to the even code.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace narrow {

inline constexpr std::uint32_t kMagnitude = 0x7fffffff;
inline constexpr std::uint32_t kInfinity = 0x7f800000;

// Drops the low bits. Adding just under half, and one more to an odd result, rounds.
constexpr std::uint32_t round_off(std::uint32_t bits, int dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
}

inline std::uint16_t to_bf16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return (bits & kMagnitude) > kInfinity ? 0x7fc0 : round_off(bits, 16);
}

// e4m3fn. Overflow and infinity give the largest value, 448.
inline std::uint8_t to_e4m3(float x) {
  constexpr std::uint32_t kRebias = (127 - 7) << 23;
  constexpr std::uint32_t kLeastNormal = kRebias + (1 << 23);
  constexpr float kAligner = 0x1p14F;  // Its last place is the least subnormal, 2^-9.
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const std::uint32_t magnitude = bits & kMagnitude;
  std::uint32_t code = std::min(round_off(magnitude - kRebias, 20), 0x7eU);
  if (magnitude < kLeastNormal) {
    code = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + kAligner) & 0xf;
  }
  if (magnitude > kInfinity) code = 0x7f;
  return ((bits >> 24) & 0x80) | code;
}

}  // namespace narrow
