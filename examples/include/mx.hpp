// MXFP4, written for clarity: blocks of 32 with the floor rule's scale, two elements to a byte.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace mx {

inline constexpr std::size_t kBlock = 32;
inline constexpr int kBias = 127;
inline constexpr std::uint8_t kNanScale = 0xff;
inline constexpr std::array kValues{0.F, 0.5F, 1.F, 1.5F, 2.F, 3.F, 4.F, 6.F};

inline unsigned to_e2m1(float x) {
  unsigned code = 0;
  for (std::size_t i = 1; i < kValues.size(); ++i) {
    const float midpoint = (kValues[i - 1] + kValues[i]) / 2;
    if (std::abs(x) > midpoint || (std::abs(x) == midpoint && i % 2 == 0)) code = i;
  }
  return (std::signbit(x) ? 8 : 0) | code;
}

inline void quantise(const float* in, std::uint8_t* scales, std::uint8_t* out, std::size_t n) {
  for (std::size_t first = 0; first < n; first += kBlock) {
    const std::size_t end = std::min(n, first + kBlock);
    float greatest = 0;
    for (std::size_t i = first; i < end; ++i)
      greatest = std::max(greatest, std::isnan(in[i]) ? INFINITY : std::abs(in[i]));
    const int exponent = std::clamp(std::ilogb(greatest), 2 - kBias, kBias) - 2;
    scales[first / kBlock] = std::isinf(greatest) ? kNanScale : exponent + kBias;
    for (std::size_t i = first; i < end; ++i) {
      const unsigned code = to_e2m1(std::ldexp(in[i], -exponent));
      out[i / 2] = i % 2 == 0 ? code : out[i / 2] | (code << 4);
    }
  }
}

inline void dequantise(const std::uint8_t* in, const std::uint8_t* scales, float* out,
                       std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    const unsigned code = in[i / 2] >> (4 * (i % 2));
    const std::uint8_t scale = scales[i / kBlock];
    const float size = scale == kNanScale ? NAN : std::ldexp(kValues[code & 7], scale - kBias);
    out[i] = (code & 8) == 0 ? size : -size;
  }
}

}  // namespace mx
