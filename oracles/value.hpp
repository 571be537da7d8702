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
  std::uint64_t code = 0;  // That it was decoded from.

  // Both must be numbers.
  CASTCHECK_PORTABLE bool exceeds_in_magnitude(const Value& other) const {
    return exponent != other.exponent ? exponent > other.exponent : significand > other.significand;
  }
  // Zero's sign counts.
  CASTCHECK_PORTABLE bool is_same(const Value& other) const {
    return kind == other.kind && negative == other.negative && exponent == other.exponent &&
           significand == other.significand;
  }
};

// The number magnitude * 2^last_place.
CASTCHECK_PORTABLE Value whole_number(bool negative, std::uint64_t magnitude, int last_place = 0) {
  if (magnitude == 0) return {};
  int shift = 0;
  for (int step = 32; step != 0; step /= 2) {
    if (magnitude << shift >> (64 - step) == 0) shift += step;
  }
  return {Value::Kind::kNumber, negative, false, last_place + 63 - shift, magnitude << shift};
}

CASTCHECK_PORTABLE Value decode_float(const Format& format, std::uint64_t code) {
  const bool negative = (code & format.sign_bit()) != 0;
  const std::uint64_t magnitude = code & format.magnitude_mask();
  if (format.is_nan(code)) {
    return {Value::Kind::kNan, negative, false, 0, magnitude << 1 << (63 - format.fraction_bits)};
  }
  if (magnitude > format.max_finite()) return {Value::Kind::kInfinity, negative};
  if (magnitude == 0 && format.has_zero) return {Value::Kind::kZero, negative};

  const int biased_exponent = static_cast<int>(magnitude >> format.fraction_bits);
  if (biased_exponent != 0 || !format.has_zero) {
    return {Value::Kind::kNumber, negative, false, biased_exponent - format.bias,
            (magnitude << (63 - format.fraction_bits)) | (std::uint64_t{1} << 63)};
  }
  Value value = whole_number(negative, magnitude, format.min_exponent() - format.fraction_bits);
  value.subnormal = true;
  return value;
}

CASTCHECK_PORTABLE Value decode_integer(const Format& format, std::uint64_t code) {
  const bool negative = (code & format.sign_bit()) != 0;
  return whole_number(negative, (negative ? 0 - code : code) & low_bits(format.bits()),
                      -format.bias);
}

CASTCHECK_PORTABLE Value decode(const Format& format, std::uint64_t code) {
  Value value = format.is_integer() ? decode_integer(format, code) : decode_float(format, code);
  value.code = code;
  return value;
}

}  // namespace castcheck
