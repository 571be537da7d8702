// The exact value of a code, held in integers so that no floating-point mode can change it.
#pragma once

#include <cstdint>

#include "oracles/format.hpp"

namespace castcheck {

struct Value {
  enum class Kind : std::uint8_t { kZero, kNumber, kInfinity, kNan };

  Kind kind = Kind::kZero;
  bool negative = false;
  bool subnormal = false;  // In its own format.
  // A NaN keeps its fraction field at the top of the significand.
  // A number is significand * 2^(exponent - 63), with the significand's top bit set.
  int exponent = 0;
  std::uint64_t significand = 0;

  // Both must be numbers.
  CASTCHECK_PORTABLE bool exceeds_in_magnitude(const Value& other) const {
    return exponent != other.exponent ? exponent > other.exponent : significand > other.significand;
  }
};

CASTCHECK_PORTABLE Value decode(const Format& format, std::uint64_t code) {
  const bool negative = (code & format.sign_bit()) != 0;
  const std::uint64_t magnitude = code & format.magnitude_mask();
  if (format.is_nan(code)) {
    return {Value::Kind::kNan, negative, false, 0, magnitude << 1 << (63 - format.fraction_bits)};
  }
  if (magnitude > format.max_finite()) return {Value::Kind::kInfinity, negative};
  if (magnitude == 0 && format.has_zero) return {Value::Kind::kZero, negative};

  constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << 63;
  const int biased_exponent = static_cast<int>(magnitude >> format.fraction_bits);
  std::uint64_t significand = (magnitude << (63 - format.fraction_bits)) & ~kLeadingBit;
  if (biased_exponent != 0 || !format.has_zero) {
    return {Value::Kind::kNumber, negative, false, biased_exponent - format.bias,
            significand | kLeadingBit};
  }
  int exponent = format.min_exponent();
  for (; significand < kLeadingBit; significand <<= 1) --exponent;
  return {Value::Kind::kNumber, negative, true, exponent, significand};
}

}  // namespace castcheck
