// Input classes, and stretches: consecutive source codes that have one class and, under any rule,
// one expected output. They let the oracle skip ahead while the subject runs on every input.
#pragma once

#include <algorithm>
#include <cstdint>

#include "oracles/oracle.hpp"

namespace castcheck {

// The classes partition the inputs, by first match.
enum class InputClass : std::uint8_t {
  kNan,
  kInfinity,
  kNegativeZero,  // A negative input whose right result is a zero.
  kSaturation,    // Beyond the target's largest value.
  kSubnormal,     // Not zero, and below the least normal value of either format.
  kNormal,
};
inline constexpr int kInputClasses = 6;

constexpr InputClass classify(const Format& from, const Value& input, const Format& to,
                              const Expected& expected) {
  if (input.kind == Value::Kind::kNan) return InputClass::kNan;
  if (input.kind == Value::Kind::kInfinity) return InputClass::kInfinity;
  const bool is_value =
      expected.freedom == Freedom::kNone || expected.freedom == Freedom::kZeroSign;
  if (input.negative && to.has_zero && is_value && (expected.code & to.magnitude_mask()) == 0 &&
      !to.is_nan(expected.code)) {
    return InputClass::kNegativeZero;
  }
  if (input.kind == Value::Kind::kZero) return InputClass::kNormal;
  if (input.exponent >= to.max_exponent() &&
      input.exceeds_in_magnitude(decode(to, to.max_finite()))) {
    return InputClass::kSaturation;
  }
  return input.exponent < std::max(from.min_exponent(), to.min_exponent()) ? InputClass::kSubnormal
                                                                           : InputClass::kNormal;
}

// How many low bits of a number's source code lie below the target's halfway bit. Rounding asks
// only whether any of them is set. From f32 to bf16 there are 15.
constexpr int sticky_bits(const Format& from, const Value& number, const Format& to) {
  const int last_place = std::max(number.exponent, from.min_exponent()) - from.fraction_bits;
  const int binade_bits = number.exponent - last_place;
  if (number.exponent > std::max(to.max_exponent(), to.min_exponent())) return binade_bits;
  const int halfway = std::max(number.exponent, to.min_exponent()) - to.fraction_bits - 1;
  return std::clamp(halfway - last_place, 0, binade_bits);
}

// The last code of the stretch that holds `input`, whose value is `value`.
constexpr std::uint64_t stretch_last(const Format& from, std::uint64_t input, const Value& value,
                                     const Format& to) {
  if (value.kind == Value::Kind::kNan && from.specials == Specials::kIeee) {
    // A rule may keep as much of the payload as the target has room for.
    return input | low_bits(std::max(from.fraction_bits - to.fraction_bits, 0));
  }
  if (value.kind != Value::Kind::kNumber) return input;
  const std::uint64_t sticky = low_bits(sticky_bits(from, value, to));
  if ((input & sticky) == 0) return input;
  return std::min(input | sticky, (input & from.sign_bit()) | from.max_finite());
}

}  // namespace castcheck
