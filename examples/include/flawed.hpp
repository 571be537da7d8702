// Conversions with the faults that are met most often.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace flawed {

// Drops the low 16 bits.
inline std::uint16_t to_bf16(float x) { return std::bit_cast<std::uint32_t>(x) >> 16; }

// Rounds to float first.
inline _Float16 to_f16(double x) { return static_cast<_Float16>(static_cast<float>(x)); }

// Right in groups of four, and not in what is left over.
inline void to_f16(const double* in, std::uint16_t* out, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    const bool is_in_group = i < n / 4 * 4;
    out[i] =
        std::bit_cast<std::uint16_t>(is_in_group ? static_cast<_Float16>(in[i]) : to_f16(in[i]));
  }
}

}  // namespace flawed
