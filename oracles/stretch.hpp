// Input classes, and stretches: consecutive source codes that have one class and one expected
// output. They let the oracle skip ahead while the subject runs on every input. Between floating
// formats, all rules that convert values with one scale have the same stretches.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "oracles/oracle.hpp"

namespace castcheck {

// The classes partition the inputs, by first match.
enum class InputClass : std::uint8_t {
  kNan,
  kInfinity,
  kNegativeZero,  // A negative input whose right result is a zero.
  kSaturation,    // Beyond the target's largest value.
  kSubnormal,     // Not zero, and below the least normal value of a floating format.
  kNormal,
};
inline constexpr int kInputClasses = 6;

constexpr bool is_tiny(const Value& number, const Format& to) {
  return number.subnormal || (!to.is_integer() && number.exponent < to.min_exponent());
}

// A wrapped result is no zero here, so that all of a binade that wraps has one class.
constexpr bool is_zero(const Expected& expected, const Format& to) {
  if (expected.refused || expected.reason == Reason::kWrap || !to.has_zero) return false;
  return (expected.freedom == Freedom::kNone || expected.freedom == Freedom::kZeroSign) &&
         (expected.code == 0 || (expected.code == to.sign_bit() && to.has_negative_zero()));
}

constexpr InputClass classify(const Value& input, const Format& to, const Rule& rule,
                              const Expected& expected) {
  if (input.kind == Value::Kind::kNan) return InputClass::kNan;
  if (input.kind == Value::Kind::kInfinity) return InputClass::kInfinity;
  const bool keeps_bits = rule.keep == Keep::kBits;
  if (input.negative && (keeps_bits ? input.kind == Value::Kind::kZero : is_zero(expected, to))) {
    return InputClass::kNegativeZero;
  }
  if (input.kind == Value::Kind::kZero) return InputClass::kNormal;
  if (keeps_bits) return input.subnormal ? InputClass::kSubnormal : InputClass::kNormal;
  const Value number = scaled(input, rule);
  if (is_beyond(number, to, {})) return InputClass::kSaturation;
  return is_tiny(number, to) ? InputClass::kSubnormal : InputClass::kNormal;
}

// 2^bits aligned codes with one sign and one exponent. Among negative integers the first is the
// exception: -8 starts the codes of -7 to -5.
struct CodeBinade {
  std::uint64_t first = 0;
  int bits = 0;

  constexpr std::uint64_t last() const { return first | low_bits(bits); }
  // A code with the binade's exponent and, for a floating format, its least magnitude.
  constexpr std::uint64_t innermost(const Format& format) const {
    return format.is_integer() && (first & format.sign_bit()) != 0 ? last() : first;
  }
};

// Below the first exponent, each leading bit starts a binade of its own, and zero is one too.
constexpr CodeBinade binade_of(const Format& format, std::uint64_t code) {
  const bool counts_down = format.is_integer() && (code & format.sign_bit()) != 0;
  const std::uint64_t magnitude = (counts_down ? ~code : code) & format.magnitude_mask();
  const int leading_bit = static_cast<int>(std::bit_width(magnitude)) - 1;
  const int bits =
      format.has_zero ? std::clamp(leading_bit, 0, format.fraction_bits) : format.fraction_bits;
  return {code & ~low_bits(bits), bits};
}

// All codes, in order.
inline std::vector<CodeBinade> binades_of(const Format& format) {
  std::vector<CodeBinade> binades{binade_of(format, 0)};
  while (binades.back().last() != low_bits(format.bits())) {
    binades.push_back(binade_of(format, binades.back().last() + 1));
  }
  return binades;
}

// How many low bits of a number's source code lie below the target's halfway bit. Rounding asks
// only whether any of them is set. From f32 to bf16 there are 15.
constexpr int sticky_bits(const Format& from, const Value& number, const Format& to) {
  const int last_place = from.last_place(number.exponent);
  const int binade_bits = number.exponent - last_place;
  if (to.is_integer() ? to.is_bool()
                      : number.exponent > std::max(to.max_exponent(), to.min_exponent())) {
    return binade_bits;
  }
  return std::clamp(to.last_place(number.exponent) - 1 - last_place, 0, binade_bits);
}

// The last code of the stretch that holds `input`, whose value is `value`.
constexpr std::uint64_t stretch_last(const Format& from, std::uint64_t input, const Value& value,
                                     const Format& to, const Rule& rule) {
  if (rule.keep == Keep::kBits) return input;
  if (value.kind == Value::Kind::kNan && from.specials == Specials::kIeee) {
    // A rule may keep as much of the payload as the target has room for.
    const int kept = to.is_integer() ? 0 : to.fraction_bits;
    return input | low_bits(std::max(from.fraction_bits - kept, 0));
  }
  if (value.kind != Value::Kind::kNumber) return input;
  const auto finite_through = [&](std::uint64_t code) {
    return std::min(code, (input & from.sign_bit()) | from.max_finite());
  };
  const auto overflows = [&](const Value& number) {
    return is_beyond(scaled(number, rule), to, {}) &&
           expect(number, to, rule).reason == Reason::kOverflow;
  };
  if (to.is_integer() && overflows(value)) {
    const std::uint64_t last = finite_through(binade_of(from, input).last());
    if (overflows(decode(from, last))) return last;
  }
  const std::uint64_t sticky = low_bits(sticky_bits(scaled(from, rule), scaled(value, rule), to));
  return (input & sticky) == 0 ? input : finite_through(input | sticky);
}

}  // namespace castcheck
