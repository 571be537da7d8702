// The set of right outputs for an input, from any format to any other. The exact value is rounded
// once, with no upper limit on the exponent; it overflows if the result exceeds the largest value.
// Underflow is gradual. Zero keeps its sign where the target has -0. A target without zero gives
// its least value for anything below it.
#pragma once

#include <cstdint>

#include "oracles/format.hpp"
#include "oracles/rule.hpp"
#include "oracles/value.hpp"

namespace castcheck {

// What a rule leaves open.
enum class Freedom : std::uint8_t {
  kWhichNan,             // A NaN is due: any sign and payload.
  kNanWithoutNan,        // Any code.
  kNegativeWithoutSign,  // Any code; -0 and -infinity count as negative.
  kZeroWithoutZero,      // Any code.
  kNone,
};

struct Expected {
  std::uint64_t code = 0;  // One right output, and the only one when there is no freedom.
  Freedom freedom = Freedom::kNone;

  bool operator==(const Expected&) const = default;
};

// `rest` is the discarded part, in units of 2^-64 of the last place kept.
CASTCHECK_PORTABLE bool rounds_away(Rounding rounding, bool negative, bool odd,
                                    std::uint64_t rest) {
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  switch (rounding) {
    case Rounding::kNearestEven: return rest > kHalf || (rest == kHalf && odd);
    case Rounding::kNearestAway: return rest >= kHalf;
    case Rounding::kUp: return rest != 0 && !negative;
    case Rounding::kDown: return rest != 0 && negative;
    case Rounding::kOdd: return rest != 0 && !odd;
    case Rounding::kTowardZero: break;
  }
  return false;
}

// The one rounding function: the magnitude that a number rounds to. A result above max_finite() is
// an overflow.
CASTCHECK_PORTABLE std::uint64_t round_magnitude(const Value& number, const Format& to,
                                                 Rounding rounding) {
  if (number.exponent > to.max_exponent() && number.exponent >= to.min_exponent()) {
    return to.max_finite() + 1;
  }
  const int binades_up = number.exponent - to.min_exponent();
  if (binades_up < 0 && !to.has_zero) return 0;

  const int discarded = 63 - to.fraction_bits + (binades_up < 0 ? -binades_up : 0);
  std::uint64_t magnitude = 0;
  std::uint64_t rest = 1;  // Far below the last place: neither zero nor a tie.
  if (discarded <= 64) {
    magnitude = number.significand >> 1 >> (discarded - 1);
    rest = number.significand << (64 - discarded);
  }
  // The leading bit lands in the exponent field and counts as its 1. In e4m3fn, 3 = 1.100b * 2^1
  // lies 7 binades up: 1100b + (7 << 3) = 0x44. A carry from rounding moves on the same way.
  if (binades_up > 0) magnitude += static_cast<std::uint64_t>(binades_up) << to.fraction_bits;
  if (!to.has_zero) magnitude -= std::uint64_t{1} << to.fraction_bits;
  return magnitude + (rounds_away(rounding, number.negative, (magnitude & 1) != 0, rest) ? 1 : 0);
}

// Whether a finite overflow gives the largest value. Rounding to odd truncates, and then only marks
// the result as inexact, so it does not leave the finite range.
CASTCHECK_PORTABLE bool clamps(const Rule& rule, bool negative) {
  return rule.overflow != Overflow::kIeee ||
         !rounds_away(rule.rounding, negative, /*odd=*/true, low_bits(64));
}

CASTCHECK_PORTABLE Expected expect(const Value& value, const Format& to, const Rule& rule) {
  if (value.kind == Value::Kind::kNan) {
    return to.has_nan() ? Expected{to.nan(), Freedom::kWhichNan}
                        : Expected{0, Freedom::kNanWithoutNan};
  }
  if (value.negative && !to.is_signed) return {0, Freedom::kNegativeWithoutSign};
  if (value.kind == Value::Kind::kZero && !to.has_zero) return {0, Freedom::kZeroWithoutZero};

  const std::uint64_t sign = value.negative ? to.sign_bit() : 0;
  bool saturates = rule.overflow == Overflow::kSaturate;
  if (value.kind != Value::Kind::kInfinity) {
    const std::uint64_t magnitude =
        value.kind == Value::Kind::kZero ? 0 : round_magnitude(value, to, rule.rounding);
    if (magnitude == 0 && to.specials == Specials::kNanAtNegativeZero) return {0};
    if (magnitude <= to.max_finite()) return {sign | magnitude};
    saturates = clamps(rule, value.negative);
  }
  if (saturates || !to.has_nan()) return {sign | to.max_finite()};
  if (to.has_infinity()) return {sign | to.infinity()};
  return {to.nan(), Freedom::kWhichNan};
}

CASTCHECK_PORTABLE Expected expect(const Format& from, std::uint64_t input, const Format& to,
                                   const Rule& rule) {
  return expect(decode(from, input), to, rule);
}

}  // namespace castcheck
