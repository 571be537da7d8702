// A small number type. Its comparisons and negation go through float.
#pragma once

#include <bit>
#include <cstdint>

namespace my {

struct half {
  template <class Number>
  explicit half(Number x) : code(std::bit_cast<std::uint16_t>(static_cast<_Float16>(x))) {}
  operator float() const { return std::bit_cast<_Float16>(code); }
  bool is_nan() const { return (code & 0x7fff) > 0x7c00; }

  std::uint16_t code;
};

}  // namespace my
