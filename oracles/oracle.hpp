// The set of right outputs for an input, from any format to any other. The exact value is rounded
// once, with no upper limit on the exponent; it overflows if the result exceeds the largest value.
// Unless the rule says otherwise, underflow is gradual, zero keeps its sign where the target has
// -0, and a target without zero gives its least value for anything below it. Every input
// but zero is true as a bool.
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
  kAboveRange,           // Any value, for an integer target.
  kBelowRange,           // The same.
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
  kWrap,
  kBits,
};

struct Expected {
  std::uint64_t code = 0;  // One right output, and the only one when there is no freedom.
  Freedom freedom = Freedom::kNone;
  Reason reason = Reason::kRounding;
  std::uint64_t alternative = 0;
  bool refused = false;  // The only right outcome is a throw, and `code` means nothing.

  CASTCHECK_PORTABLE bool operator==(const Expected& other) const {
    return code == other.code && freedom == other.freedom && alternative == other.alternative &&
           refused == other.refused;
  }
  CASTCHECK_PORTABLE Expected because(Reason why) const {
    return {code, freedom, why, alternative, refused};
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

// The one rounding function: the magnitude that a number rounds to in a floating format. A
// result above max_finite() is an overflow.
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

// The magnitude of the integer that a number rounds to, modulo 2^64.
CASTCHECK_PORTABLE std::uint64_t round_to_integer(const Value& number, Rounding rounding) {
  if (number.exponent >= 63) {
    return number.exponent < 127 ? number.significand << (number.exponent - 63) : 0;
  }
  // The integers below 2^63 are the subnormals of this format.
  constexpr Format kIntegers{1, 63, -62, Specials::kNone, false};
  return round_magnitude(number, kIntegers, rounding);
}

CASTCHECK_PORTABLE Rounding outward(const Value& number) {
  return number.negative ? Rounding::kDown : Rounding::kUp;
}

// The magnitude of a number's neighbour on the side away from zero.
CASTCHECK_PORTABLE std::uint64_t outer_magnitude(const Value& number, const Format& to) {
  return round_magnitude(number, to, outward(number));
}

// Whether a direction keeps results from growing. Rounding to odd truncates, and then only marks
// the result as inexact, so it does not leave the finite range.
CASTCHECK_PORTABLE bool rounds_inward(Rounding rounding, bool negative) {
  return !rounds_away(rounding, negative, /*odd=*/true, low_bits(64));
}

// The greatest magnitude that an integer target has on one side of zero.
CASTCHECK_PORTABLE std::uint64_t integer_limit(bool negative, const Format& to, const Rule& rule) {
  if (negative && !to.is_signed) return 0;
  return negative && rule.clamp == kNoClamp ? to.sign_bit() : rule.largest(to);
}

CASTCHECK_PORTABLE std::uint64_t integer_code(bool negative, std::uint64_t magnitude,
                                              const Format& to) {
  return (negative ? 0 - magnitude : magnitude) & low_bits(to.bits());
}

// The code at which results of one sign saturate.
CASTCHECK_PORTABLE std::uint64_t saturated(bool negative, const Format& to, const Rule& rule) {
  if (to.is_integer()) return integer_code(negative, integer_limit(negative, to, rule), to);
  return (negative ? to.sign_bit() : 0) | rule.largest(to);
}

// Whether the exact value of a number lies outside the target's range. A floating target's range is
// one of magnitudes, and a bool has none.
CASTCHECK_PORTABLE bool is_beyond(const Value& number, const Format& to, const Rule& rule) {
  if (to.is_integer()) {
    return !to.is_bool() && (number.exponent >= 64 || round_to_integer(number, outward(number)) >
                                                          integer_limit(number.negative, to, rule));
  }
  const bool may_exceed = rule.clamp != kNoClamp || number.exponent >= to.max_exponent();
  return may_exceed && outer_magnitude(number, to) > rule.largest(to);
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
    case NanResult::kSignedMax: return {saturated(nan.negative, to, rule)};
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
    if (to.is_integer()) return {0, value.negative ? Freedom::kBelowRange : Freedom::kAboveRange};
    result = to.has_infinity() ? Beyond::kInfinity : Beyond::kNan;
    if (!to.has_nan() || (is_finite && rounds_inward(rule.rounding, value.negative))) {
      result = Beyond::kSaturate;
    }
  }
  if (result == Beyond::kNan) return any_nan(to);
  if (result == Beyond::kSaturate) return {saturated(value.negative, to, rule)};
  return {(value.negative ? to.sign_bit() : 0) | to.infinity()};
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

// For anything but NaN.
CASTCHECK_PORTABLE Expected expect_float(Value value, const Format& to, const Rule& rule) {
  if (rule.negative == Negative::kMagnitude) {
    value.negative = false;
  } else if ((rule.negative != Negative::kSigned || !to.is_signed) && value.negative) {
    return expect_negative(value, to, rule).because(Reason::kNegative);
  }
  if (value.kind == Value::Kind::kInfinity) {
    return expect_beyond(value, to, rule).because(Reason::kInfinity);
  }
  return expect_finite(value, to, rule);
}

// Whether a number that an integer target does not hold wraps. `magnitude` is modulo 2^64.
CASTCHECK_PORTABLE bool wraps(const Value& number, std::uint64_t magnitude, const Format& to,
                              const Rule& rule) {
  const auto is_within = [&](std::uint64_t limit) {
    return number.exponent < 64 && magnitude <= limit;
  };
  if (rule.refuse != Refuse::kNone) {
    return rule.refuse == Refuse::kMagnitude && !to.is_signed && is_within(rule.largest(to));
  }
  if (rule.via == Via::kNone) return rule.overflow == Beyond::kWrap;
  return is_within(
      integer_limit(number.negative, integer_format(rule.via == Via::kInt32 ? 32 : 64, true), {}));
}

// For anything but NaN.
CASTCHECK_PORTABLE Expected expect_integer(const Value& value, const Format& to, const Rule& rule) {
  if (value.kind == Value::Kind::kZero) return {0};
  if (to.is_bool()) return {1};
  if (value.kind == Value::Kind::kInfinity) {
    return expect_beyond(value, to, rule).because(Reason::kInfinity);
  }
  const std::uint64_t magnitude = round_to_integer(value, rule.rounding);
  const std::uint64_t tested =
      rule.threshold == Threshold::kExact ? round_to_integer(value, outward(value)) : magnitude;
  const Expected expected{integer_code(value.negative, magnitude, to)};
  if (value.exponent < 64 && tested <= integer_limit(value.negative, to, rule)) return expected;
  if (wraps(value, tested, to, rule)) return expected.because(Reason::kWrap);
  return expect_beyond(value, to, rule).because(Reason::kOverflow);
}

// `unchecked` is what the value would give if nothing were refused.
CASTCHECK_PORTABLE bool is_refused(const Value& value, const Expected& unchecked, const Format& to,
                                   const Rule& rule) {
  switch (unchecked.reason) {
    case Reason::kNan: return !to.has_nan();
    case Reason::kInfinity: return !to.has_infinity();
    case Reason::kOverflow:
    case Reason::kUnderflow: return true;
    case Reason::kNegative: return value.kind != Value::Kind::kZero || !to.has_zero;
    default:
      return rule.refuse == Refuse::kInexact && value.kind == Value::Kind::kNumber &&
             !decode(to, unchecked.code).is_same(value);
  }
}

CASTCHECK_PORTABLE Expected expect_unchecked(Value value, const Format& to, const Rule& rule) {
  if (value.kind == Value::Kind::kNan) {
    return (to.is_bool() ? Expected{1} : expect_nan(value, to, rule)).because(Reason::kNan);
  }
  const bool flushed =
      value.subnormal && (rule.flush == Flush::kInputs || rule.flush == Flush::kBoth);
  if (flushed) value.kind = Value::Kind::kZero;
  const Expected expected =
      to.is_integer() ? expect_integer(value, to, rule) : expect_float(value, to, rule);
  return flushed && expected.reason != Reason::kNegative ? expected.because(Reason::kFlushedInput)
                                                         : expected;
}

CASTCHECK_PORTABLE Value scaled(Value value, const Rule& rule) {
  if (value.kind == Value::Kind::kNumber) value.exponent += rule.scale;
  return value;
}

CASTCHECK_PORTABLE Expected expect(const Value& input, const Format& to, const Rule& rule) {
  if (rule.keep == Keep::kBits) return {input.code, Freedom::kNone, Reason::kBits};
  const Value value = scaled(input, rule);
  const Expected expected = expect_unchecked(value, to, rule);
  if (rule.refuse == Refuse::kNone || !is_refused(value, expected, to, rule)) return expected;
  return {0, Freedom::kNone, expected.reason, 0, true};
}

CASTCHECK_PORTABLE Expected expect(const Format& from, std::uint64_t input, const Format& to,
                                   const Rule& rule) {
  return expect(decode(from, input), to, rule);
}

}  // namespace castcheck
