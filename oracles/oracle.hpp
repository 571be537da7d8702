// The set of right outputs for an input, from any format to any other. The exact value is rounded
// once, with no upper limit on the exponent; it overflows if the result exceeds the largest value.
// Unless the rule says otherwise, underflow is gradual, zero keeps its sign where the target has
// -0, and a target without zero gives its least value for anything below it.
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
  kAnyForNan,            // Any code.
  kNanPayload,           // Any NaN with the code's sign.
  kZeroSign,             // The code or its alternative.
  kTininess,             // The same: hardware flushes either before or after rounding.
  kNone,
};

// The part of the rule that settled a result.
enum class Reason : std::uint8_t {
  kRounding,
  kNan,
  kInfinity,
  kOverflow,
  kFlushedInput,
  kFlushedOutput,
  kNegative,
  kUnderflow,
};

struct Expected {
  std::uint64_t code = 0;  // One right output, and the only one when there is no freedom.
  Freedom freedom = Freedom::kNone;
  Reason reason = Reason::kRounding;
  std::uint64_t alternative = 0;

  CASTCHECK_PORTABLE bool operator==(const Expected& other) const {
    return code == other.code && freedom == other.freedom && alternative == other.alternative;
  }
  CASTCHECK_PORTABLE Expected because(Reason why) const {
    return {code, freedom, why, alternative};
  }
};

CASTCHECK_PORTABLE bool accepts_any_code(const Expected& expected) {
  return expected.freedom >= Freedom::kNanWithoutNan && expected.freedom <= Freedom::kAnyForNan;
}

// `rest` is the discarded part, in units of 2^-64 of the last place kept.
CASTCHECK_PORTABLE bool rounds_away(Rounding rounding, bool negative, bool odd,
                                    std::uint64_t rest) {
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  switch (rounding) {
    case Rounding::kNearestEven: return rest > kHalf || (rest == kHalf && odd);
    case Rounding::kNearestAway: return rest >= kHalf;
    case Rounding::kNearestZero: return rest > kHalf;
    case Rounding::kNearestOdd: return rest > kHalf || (rest == kHalf && !odd);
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

// The magnitude of a number's neighbour on the side away from zero.
CASTCHECK_PORTABLE std::uint64_t outer_magnitude(const Value& number, const Format& to) {
  return round_magnitude(number, to, number.negative ? Rounding::kDown : Rounding::kUp);
}

// Whether a direction keeps results from growing. Rounding to odd truncates, and then only marks
// the result as inexact, so it does not leave the finite range.
CASTCHECK_PORTABLE bool rounds_inward(Rounding rounding, bool negative) {
  return !rounds_away(rounding, negative, /*odd=*/true, low_bits(64));
}

CASTCHECK_PORTABLE Expected any_nan(const Format& to) { return {to.nan(), Freedom::kWhichNan}; }

CASTCHECK_PORTABLE Expected expect_zero(bool negative, const Format& to, const Rule& rule) {
  if (!to.has_negative_zero() || rule.zero == ZeroSign::kPositive) return {0};
  const std::uint64_t code = negative ? to.sign_bit() : 0;
  if (rule.zero == ZeroSign::kSigned || (rule.zero == ZeroSign::kSignedOrPositive && !negative))
    return {code};
  return {code, Freedom::kZeroSign, Reason::kRounding, code ^ to.sign_bit()};
}

CASTCHECK_PORTABLE Expected expect_nan(const Value& nan, const Format& to, const Rule& rule) {
  const std::uint64_t sign = nan.negative ? to.sign_bit() : 0;
  switch (rule.nan) {
    case NanResult::kNan: break;
    case NanResult::kSign:
      if (to.nan_is_negative_zero()) break;
      return {sign | to.nan(), Freedom::kNanPayload};
    case NanResult::kPayload: return {sign | to.nan() | nan.significand >> (64 - to.fraction_bits)};
    case NanResult::kMax: return {rule.largest(to)};
    case NanResult::kSignedMax: return {sign | rule.largest(to)};
    case NanResult::kZero: return {0};
    case NanResult::kSignedZero: return {to.has_negative_zero() ? sign : 0};
    case NanResult::kAny: return {0, Freedom::kAnyForNan};
    case NanResult::kCode: return {rule.nan_code};
  }
  return to.has_nan() ? any_nan(to) : Expected{0, Freedom::kNanWithoutNan};
}

// For an infinity, or a number that overflows.
CASTCHECK_PORTABLE Expected expect_beyond(const Value& value, const Format& to, const Rule& rule) {
  const bool is_finite = value.kind == Value::Kind::kNumber;
  Beyond result = is_finite ? rule.overflow : rule.infinity;
  if (result == Beyond::kAsNan) return expect_nan({Value::Kind::kNan, value.negative}, to, rule);
  if (result == Beyond::kIeee) {
    result = to.has_infinity() ? Beyond::kInfinity : Beyond::kNan;
    if (!to.has_nan() || (is_finite && rounds_inward(rule.rounding, value.negative))) {
      result = Beyond::kSaturate;
    }
  }
  if (result == Beyond::kNan) return any_nan(to);
  const std::uint64_t sign = value.negative ? to.sign_bit() : 0;
  return {sign | (result == Beyond::kSaturate ? rule.largest(to) : to.infinity())};
}

// For a negative input that does not simply keep or drop its sign.
CASTCHECK_PORTABLE Expected expect_negative(const Value& value, const Format& to,
                                            const Rule& rule) {
  if (rule.negative == Negative::kSigned) return {0, Freedom::kNegativeWithoutSign};
  if (rule.negative == Negative::kNan) return any_nan(to);
  const bool is_number = value.kind == Value::Kind::kNumber;
  if (value.kind == Value::Kind::kZero ||
      (is_number && round_magnitude(value, to, rule.rounding) == 0)) {
    return expect_zero(rule.zero != ZeroSign::kSigned, to, rule);
  }
  const bool stops_at_zero =
      is_number && (rule.rounding == Rounding::kTowardZero || rule.rounding == Rounding::kUp);
  return rule.negative == Negative::kZero || stops_at_zero ? Expected{0} : any_nan(to);
}

// For zero, or a number below the least value, in a target without zero.
CASTCHECK_PORTABLE Expected expect_underflow(const Value& value, const Format& to,
                                             const Rule& rule) {
  if (rule.underflow == Underflow::kNan) return any_nan(to);
  if (rule.underflow == Underflow::kOpen && value.kind == Value::Kind::kZero) {
    return {0, Freedom::kZeroWithoutZero};
  }
  return {value.negative ? to.sign_bit() : 0};
}

CASTCHECK_PORTABLE Expected expect_finite(const Value& value, const Format& to, const Rule& rule) {
  const bool is_tiny = value.kind == Value::Kind::kZero || value.exponent < to.min_exponent();
  if (is_tiny && !to.has_zero) return expect_underflow(value, to, rule).because(Reason::kUnderflow);
  if (value.kind == Value::Kind::kZero) return expect_zero(value.negative, to, rule);

  const std::uint64_t magnitude = round_magnitude(value, to, rule.rounding);
  if ((rule.threshold == Threshold::kExact ? outer_magnitude(value, to) : magnitude) >
      rule.largest(to)) {
    return expect_beyond(value, to, rule).because(Reason::kOverflow);
  }
  if (magnitude == 0 && to.has_zero) return expect_zero(value.negative, to, rule);
  const std::uint64_t code = (value.negative ? to.sign_bit() : 0) | magnitude;
  if (!is_tiny || rule.flush < Flush::kOutputs) return {code};
  const Expected zero = expect_zero(value.negative, to, rule).because(Reason::kFlushedOutput);
  if (magnitude >> to.fraction_bits == 0) return zero;
  return {code, Freedom::kTininess, Reason::kFlushedOutput, zero.code};
}

CASTCHECK_PORTABLE Expected expect(Value value, const Format& to, const Rule& rule) {
  if (value.kind == Value::Kind::kNan) return expect_nan(value, to, rule).because(Reason::kNan);
  const bool flushed =
      value.subnormal && (rule.flush == Flush::kInputs || rule.flush == Flush::kBoth);
  if (flushed) value.kind = Value::Kind::kZero;
  if (rule.negative == Negative::kMagnitude) {
    value.negative = false;
  } else if ((rule.negative != Negative::kSigned || !to.is_signed) && value.negative) {
    return expect_negative(value, to, rule).because(Reason::kNegative);
  }
  if (value.kind == Value::Kind::kInfinity) {
    return expect_beyond(value, to, rule).because(Reason::kInfinity);
  }
  const Expected expected = expect_finite(value, to, rule);
  return flushed ? expected.because(Reason::kFlushedInput) : expected;
}

CASTCHECK_PORTABLE Expected expect(const Format& from, std::uint64_t input, const Format& to,
                                   const Rule& rule) {
  return expect(decode(from, input), to, rule);
}

}  // namespace castcheck
