#include "reports/reason_text.hpp"

#include "reports/text.hpp"

namespace castcheck {
namespace {

std::string rounding_reason(const Value& value, const Format& to, Rounding rounding) {
  const auto rounded = [&](Rounding direction) {
    return to.is_integer() ? round_to_integer(value, direction)
                           : round_magnitude(value, to, direction);
  };
  if (rounded(Rounding::kUp) == rounded(Rounding::kDown)) return "the value is exact";
  const bool is_tie = rounded(Rounding::kNearestAway) != rounded(Rounding::kNearestZero);
  const auto nearest = [&](const char* way) {
    return is_tie ? fmt::format("it lies halfway, and ties go {}", way)
                  : "that is the nearer neighbour";
  };
  switch (rounding) {
    case Rounding::kNearestEven: return nearest("to the even code");
    case Rounding::kNearestOdd: return nearest("to the odd code");
    case Rounding::kNearestAway: return nearest("away from zero");
    case Rounding::kNearestZero: return nearest("toward zero");
    case Rounding::kTowardZero: return "that is the neighbour toward zero";
    case Rounding::kUp: return "that is the neighbour above";
    case Rounding::kDown: return "that is the neighbour below";
    case Rounding::kOdd: break;
  }
  return "that is the neighbour with the odd code";
}

std::string zero_sign_reason(const Format& to, const Rule& rule) {
  if (!to.has_negative_zero()) return "the target has no -0";
  if (rule.zero == ZeroSign::kSigned) return "zero keeps its sign";
  return rule.zero == ZeroSign::kPositive ? "the rule has only +0" : "either zero will do";
}

std::string beyond_reason(const Expected& expected, const Format& to, const Rule& rule,
                          Beyond part) {
  if (to.is_integer()) {
    if (part == Beyond::kAsNan) return "gives what NaN does";
    return part == Beyond::kSaturate ? "saturates" : "is left open";
  }
  if (to.is_nan(expected.code)) {
    return to.has_infinity() || part != Beyond::kIeee ? "gives NaN"
                                                      : "gives NaN, for want of an infinity";
  }
  const std::uint64_t magnitude = expected.code & to.magnitude_mask();
  if (magnitude > to.max_finite()) return "gives infinity";
  if (part == Beyond::kAsNan || magnitude != rule.largest(to)) return "gives what NaN does";
  if (part == Beyond::kSaturate) return "saturates";
  return to.has_nan() ? "stops there in this direction" : "saturates, for want of infinity and NaN";
}

std::string nan_reason(const Format& to, const Rule& rule) {
  switch (rule.nan) {
    case NanResult::kNan: return to.has_nan() ? "NaN stays NaN" : "the target has no NaN";
    case NanResult::kSign: return "NaN stays NaN, with its sign";
    case NanResult::kPayload: return "NaN is quieted, and keeps its sign and top payload bits";
    case NanResult::kAny: return "the rule leaves NaN open";
    default: return "the rule gives this for NaN";
  }
}

// "it lies beyond 448".
std::string beyond_text(const Value& value, const Format& to, const Rule& rule) {
  const bool is_low = value.negative && to.is_integer();
  return fmt::format("it {} {} {}", rule.threshold == Threshold::kExact ? "lies" : "rounds",
                     is_low ? "below" : "beyond", short_value(to, saturated(is_low, to, rule)));
}

std::string refusal_reason(const Value& value, Reason reason, const Format& to, const Rule& rule) {
  switch (reason) {
    case Reason::kNan: return "the target has no NaN";
    case Reason::kInfinity: return "the target has no infinity";
    case Reason::kOverflow: return beyond_text(value, to, rule);
    case Reason::kNegative: return "the target has no sign";
    case Reason::kUnderflow: return "it lies below the target's least value";
    default: return "the target does not hold it exactly";
  }
}

std::string unscaled_reason(Value value, const Format& to, const Rule& rule) {
  const Expected expected = expect(value, to, rule);
  if (expected.refused) return refusal_reason(value, expected.reason, to, rule);
  if (to.is_bool() && expected.reason != Reason::kFlushedInput)
    return "zero is false, and all else is true";
  switch (expected.reason) {
    case Reason::kNan: return nan_reason(to, rule);
    case Reason::kInfinity:
      return fmt::format("infinity {}", beyond_reason(expected, to, rule, rule.infinity));
    case Reason::kOverflow:
      return fmt::format("{}, and overflow {}", beyond_text(value, to, rule),
                         beyond_reason(expected, to, rule, rule.overflow));
    case Reason::kWrap:
      return fmt::format("{}, and wraps modulo 2^{}", beyond_text(value, to, rule), to.bits());
    case Reason::kBits: return "every bit pattern survives";
    case Reason::kFlushedInput: return "the rule reads a subnormal input as zero";
    case Reason::kFlushedOutput: return "the rule flushes a subnormal result";
    case Reason::kNegative:
      return rule.negative == Negative::kSigned ? "the target has no sign"
                                                : "the rule gives this for a negative input";
    case Reason::kUnderflow: return "the target has no zero, and nothing below its least value";
    case Reason::kRounding: break;
  }
  const bool drops_sign = value.negative && rule.negative == Negative::kMagnitude;
  if (drops_sign) value.negative = false;
  const bool is_zero = decode(to, expected.code).kind == Value::Kind::kZero && !to.is_integer();
  std::string text =
      value.kind == Value::Kind::kZero ? "it is zero" : rounding_reason(value, to, rule.rounding);
  if (drops_sign) return text + "; the rule drops the sign";
  return is_zero && value.negative ? fmt::format("{}; {}", text, zero_sign_reason(to, rule)) : text;
}

}  // namespace

std::string reason_text(const Format& from, std::uint64_t input, const Format& to,
                        const Rule& rule) {
  const Claim claim = Claim{from, to, rule}.unscaled();
  const Value value = decode(claim.from, input);
  const std::string reason = unscaled_reason(value, to, claim.rule);
  return rule.scale == 0 || value.kind != Value::Kind::kNumber ? reason : "once scaled, " + reason;
}

}  // namespace castcheck
