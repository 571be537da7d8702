#include "oracles/limits.hpp"

#include <algorithm>
#include <cmath>

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

using Answers = std::vector<std::uint64_t>;

Answers only_if(bool applies, std::uint64_t answer) {
  return applies ? Answers{answer} : Answers{};
}

// Empty if the format lacks that value.
Answers power_of_two(const Format& format, int exponent) {
  const Value value{Value::Kind::kNumber, false, false, exponent, std::uint64_t{1} << 63};
  const std::uint64_t code = round_magnitude(value, format, Rounding::kTowardZero);
  if (code > format.max_finite()) return {};
  const Value held = decode(format, code);
  return only_if(held.kind == value.kind && held.exponent == exponent, code);
}

// Not through a double, whose range a format may exceed.
double decimal_exponent(const Format& format, std::uint64_t code) {
  const Value value = decode(format, code);
  const long double significand = value.significand;
  return static_cast<double>(std::log10(std::ldexp(significand, value.exponent - 63)));
}

Limit flag(std::string_view member, Answers right, std::string_view meaning) {
  return {member, Limit::Kind::kFlag, std::move(right), meaning};
}

Limit number(std::string_view member, double right, std::string_view meaning) {
  const auto whole = static_cast<std::int64_t>(right);
  return {member, Limit::Kind::kNumber, {static_cast<std::uint64_t>(whole)}, meaning};
}

Limit code(std::string_view member, Answers right, std::string_view meaning) {
  return {member, Limit::Kind::kCode, std::move(right), meaning};
}

}  // namespace

bool Limit::accepts(const Format& format, std::uint64_t got) const {
  return std::ranges::any_of(right, [&](std::uint64_t one) {
    if (kind != Kind::kCode || !format.is_nan(one)) return got == one;
    return got <= low_bits(format.bits()) && format.is_nan(got) &&
           format.is_signalling(got) == format.is_signalling(one);
  });
}

std::vector<Limit> limits_of(const Format& format) {
  const auto is = [](bool fact) { return Answers{fact ? 1U : 0U}; };
  const int digits = format.fraction_bits + 1;
  const double log2 = std::log10(2.0);
  const bool is_ieee = format.specials == Specials::kIeee;
  const bool can_signal = is_ieee && format.is_signalling(format.infinity() + 1);
  const bool has_subnormals = format.has_zero && format.fraction_bits > 0;
  const std::uint64_t max = format.max_finite();
  const std::uint64_t min = format.has_zero ? std::uint64_t{1} << format.fraction_bits : 0;
  Answers round_errors = power_of_two(format, -1);
  std::ranges::copy(power_of_two(format, 0), std::back_inserter(round_errors));
  return {
      flag("is_specialized", is(true), "the class describes the type"),
      flag("is_signed", is(format.is_signed), "whether the format has a sign"),
      flag("is_integer", is(false), "it is a floating type"),
      flag("is_exact", is(false), "it is a floating type"),
      flag("is_bounded", is(true), "it has finitely many values"),
      flag("is_iec559", only_if(!is_ieee, 0), "its special values are not IEEE 754's"),
      flag("has_infinity", is(format.has_infinity()), "whether the format has infinity"),
      flag("has_quiet_NaN", is(format.has_nan()), "whether the format has a NaN"),
      // 8-bit formats with several NaNs may call some of them signalling.
      flag("has_signaling_NaN", is_ieee && !can_signal ? Answers{} : is(can_signal),
           "whether the format has a signalling NaN"),
      number("has_denorm", has_subnormals ? 1 : 0, "1 if the format has subnormals, else 0"),
      number("radix", 2, "the format is binary"),
      number("digits", digits, "the fraction bits and the leading one"),
      number("digits10", std::floor((digits - 1) * log2), "floor((digits - 1) * log10(2))"),
      number("max_digits10", std::ceil(1 + (digits * log2)), "ceil(1 + digits * log10(2))"),
      number("min_exponent", format.min_exponent() + 1,
             "one more than the exponent of the least normal value"),
      number("max_exponent", format.max_exponent() + 1,
             "one more than the exponent of the largest value"),
      number("min_exponent10", std::ceil(decimal_exponent(format, min)), "ceil(log10(min()))"),
      number("max_exponent10", std::floor(decimal_exponent(format, max)), "floor(log10(max()))"),
      code("min()", only_if(min <= max, min), "the least positive normal value"),
      code("max()", {max}, "the largest finite value"),
      code("lowest()", {format.is_signed ? format.sign_bit() | max : 0}, "the least finite value"),
      code("denorm_min()", {format.has_zero ? 1U : 0U}, "the least positive value"),
      code("epsilon()", power_of_two(format, -format.fraction_bits),
           "the step from 1 to the next value"),
      code("round_error()", round_errors, "half a step when rounding to nearest, else a whole one"),
      code("infinity()", format.has_infinity() ? Answers{format.infinity()} : Answers{},
           "positive infinity"),
      code("quiet_NaN()", format.has_nan() ? Answers{format.nan()} : Answers{}, "any quiet NaN"),
      code("signaling_NaN()", can_signal ? Answers{format.infinity() + 1} : Answers{},
           "any NaN whose top fraction bit is clear"),
  };
}

}  // namespace castcheck
