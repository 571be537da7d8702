// The right scales for a block's maximum, the right elements under a scale, and the right values of
// both together. Products and quotients are exact but for a sticky bit, and round_magnitude() does
// all rounding.
#pragma once

#include <algorithm>

#include "oracles/blocks/claim.hpp"
#include "oracles/output.hpp"

namespace castcheck {

__extension__ using WideProduct = unsigned __int128;

// `a` times a finite magnitude.
constexpr Value product(Value a, const Value& b) {
  if (a.kind != Value::Kind::kNumber) return a;
  if (b.kind == Value::Kind::kZero) return {Value::Kind::kZero, a.negative};
  const WideProduct whole = WideProduct{a.significand} * b.significand;
  const int carry = static_cast<int>(whole >> 127);
  a.exponent += b.exponent + carry;
  a.significand = static_cast<std::uint64_t>(whole >> (63 + carry)) |
                  ((whole & low_bits(63 + carry)) != 0 ? 1 : 0);
  return a;
}

constexpr bool is_power_of_two(const Value& number) { return number.significand << 1 == 0; }

// `a` over a positive number.
constexpr Value quotient(Value a, const Value& b) {
  if (a.kind != Value::Kind::kNumber) return a;
  a.exponent -= b.exponent;
  if (is_power_of_two(b)) return a;
  const int borrow = a.significand < b.significand ? 1 : 0;
  const WideProduct dividend = WideProduct{a.significand} << (63 + borrow);
  const auto whole = static_cast<std::uint64_t>(dividend / b.significand);
  a.exponent -= borrow;
  a.significand = whole | (WideProduct{whole} * b.significand != dividend ? 1 : 0);
  return a;
}

constexpr Value nearest_in(const Format& format, const Value& value) {
  return decode(format, expect(value, format, Rule{}).code);
}

constexpr Value largest_of(const Format& format) { return decode(format, format.max_finite()); }

// NVFP4 has no specification, and its recipe takes up to five binary32 operations in any order.
// Together they are off by less than this.
inline constexpr int kSlackBits = 21;
inline constexpr Value kJustBelowOne = whole_number(false, low_bits(kSlackBits), -kSlackBits);
inline constexpr Value kJustAboveOne = whole_number(false, low_bits(kSlackBits) + 2, -kSlackBits);

struct ScaleRange {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const ScaleRange&) const = default;
};

constexpr ScaleRange expect_rceil(const BlockClaim& claim, const Value& maximum) {
  const auto ceiling = [](const Value& value) {
    return value.kind == Value::Kind::kZero ? 0 : round_magnitude(value, kE8m0fnu, Rounding::kUp);
  };
  const Value largest = largest_of(claim.element);
  const Value exact = quotient(maximum, largest);
  if (!claim.has_slack) return {ceiling(exact), ceiling(exact)};
  const Value reciprocal = nearest_in(kF32, quotient(whole_number(false, 1), largest));
  const auto [low, high] = std::minmax({ceiling(exact), ceiling(nearest_in(kF32, exact)),
                                        ceiling(nearest_in(kF32, product(maximum, reciprocal)))});
  return {low, high};
}

constexpr ScaleRange expect_nv_scale(const BlockClaim& claim, const Value& maximum) {
  const Value exact =
      quotient(maximum, product(largest_of(claim.element), decode(kF32, claim.tensor_scale)));
  std::uint64_t least = claim.scale_rule == ScaleRule::kNearestNonzero ? 1 : 0;
  if (claim.scale_rule == ScaleRule::kNearestNormal) least = 1 << kUe4m3.fraction_bits;
  const auto code = [&](const Value& slack) {
    const Value value = claim.has_slack ? product(exact, slack) : exact;
    return std::clamp(round_magnitude(value, kUe4m3, Rounding::kNearestEven), least,
                      kUe4m3.max_finite());
  };
  return {code(kJustBelowOne), code(kJustAboveOne)};
}

// For a finite magnitude. A block of zeros may have any scale but NaN.
constexpr ScaleRange expect_scale(const BlockClaim& claim, std::uint64_t magnitude) {
  Value maximum = decode(claim.wide, magnitude);
  const bool flushes = claim.rule.flush == Flush::kInputs || claim.rule.flush == Flush::kBoth;
  if (maximum.kind == Value::Kind::kZero || (maximum.subnormal && flushes))
    return {0, claim.scale().max_finite()};
  if (claim.blocking == Blocking::kNv) return expect_nv_scale(claim, maximum);
  if (claim.scale_rule == ScaleRule::kRceil) return expect_rceil(claim, maximum);
  if (claim.scale_rule == ScaleRule::kEven)
    maximum = nearest_in({kF64.exponent_bits, claim.element.fraction_bits, kF64.bias}, maximum);
  maximum.exponent -= claim.element.max_exponent();
  const std::uint64_t code = round_magnitude(
      maximum, kE8m0fnu, claim.scale_rule == ScaleRule::kCeil ? Rounding::kUp : Rounding::kDown);
  return {code, code};
}

// What an element of 1 stands for.
constexpr Value unit_of(const BlockClaim& claim, std::uint64_t scale) {
  return product(decode(claim.scale(), scale & claim.scale().magnitude_mask()),
                 decode(kF32, claim.tensor_scale));
}

// Either of two results, or if they have one sign, any that lies between them.
struct Allowed {
  Expected low;
  Expected high;

  bool operator==(const Allowed&) const = default;

  constexpr bool admits(std::uint64_t code, const Format& format) const {
    const bool is_span =
        low.freedom == Freedom::kNone && (low.code ^ high.code) < format.sign_bit();
    return code <= low_bits(format.bits()) &&
           (accepts(low, {code}, format) || accepts(high, {code}, format) ||
            (is_span && low.code < code && code < high.code));
  }
};

// Under a scale of zero or NaN the elements mean nothing. An infinity may saturate or not.
constexpr Allowed expect_element(const BlockClaim& claim, const Value& unit, std::uint64_t input) {
  if (unit.kind != Value::Kind::kNumber) {
    constexpr Expected kAny{0, Freedom::kAnyForNan};
    return {kAny, kAny};
  }
  const Value exact = quotient(decode(claim.wide, input), unit);
  const auto rounded = [&](const Value& value) { return expect(value, claim.element, claim.rule); };
  if (exact.kind == Value::Kind::kInfinity)
    return {rounded(exact), expect(exact, claim.element, Rule{})};
  if (claim.has_slack && !is_power_of_two(unit))
    return {rounded(product(exact, kJustBelowOne)), rounded(product(exact, kJustAboveOne))};
  const Expected only = rounded(exact);
  return {only, only};
}

// A NaN scale makes every value NaN. A value that overflows may saturate or not.
constexpr Allowed expect_value(const BlockClaim& claim, const Value& unit, std::uint64_t element) {
  const Value exact =
      unit.kind == Value::Kind::kNan ? unit : product(decode(claim.element, element), unit);
  const bool is_loose = claim.has_slack && !is_power_of_two(decode(kF32, claim.tensor_scale));
  Rule saturating = claim.rule;
  saturating.overflow = Beyond::kSaturate;
  return {expect(is_loose ? product(exact, kJustBelowOne) : exact, claim.wide, saturating),
          expect(is_loose ? product(exact, kJustAboveOne) : exact, claim.wide, claim.rule)};
}

// For a word of a call.
constexpr Allowed expect_result(const BlockClaim& claim, const Value& unit, std::uint64_t input) {
  return claim.quantises ? expect_element(claim, unit, input)
                         : expect_value(claim, unit, element_in(input));
}

}  // namespace castcheck
