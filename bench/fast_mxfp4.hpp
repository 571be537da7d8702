// An MXFP4 quantiser written for AVX-512. It takes whole blocks.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fast {

using Words = std::uint32_t __attribute__((vector_size(64), aligned(4), may_alias));
using Floats = float __attribute__((vector_size(64)));

inline void encode(Words x, float factor, std::uint8_t* out) {
  auto scaled = Words(Floats(x & 0x7fffffff) * factor);
  scaled = scaled < 0x40c00000 ? scaled : 0x40c00000;
  const Words normal = ((scaled + 0x1fffff + (scaled >> 22 & 1)) >> 22) - 252;
  const Words small = Words(Floats(scaled) + 0x1p22F) & 3;  // The sum rounds to halves.
  const auto codes = __m512i((scaled < 0x3f800000 ? small : normal) | (x >> 28 & 8));
  _mm_storeu_si64(out, _mm512_cvtepi64_epi8(codes | _mm512_srli_epi64(codes, 28)));
}

inline void quantise(const float* in, std::uint8_t* scales, std::uint8_t* out, std::size_t n) {
  const auto* words = reinterpret_cast<const Words*>(in);
  for (std::size_t block = 0; block < n / 32; ++block, words += 2, out += 16) {
    const __m512i maxima =
        _mm512_max_epu32(__m512i(words[0] & 0x7fffffff), __m512i(words[1] & 0x7fffffff));
    const std::uint32_t scale = std::max(_mm512_reduce_max_epu32(maxima) >> 23, 2U) - 2;
    const auto factor = __builtin_bit_cast(float, (254 - scale) << 23);
    scales[block] = scale;
    encode(words[0], factor, out);
    encode(words[1], factor, out + 8);
  }
}

}  // namespace fast
