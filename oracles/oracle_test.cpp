#include "oracles/oracle.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <cmath>

#include "oracles/names.hpp"
#include "oracles/output.hpp"
#include "oracles/stretch.hpp"

namespace castcheck {
namespace {

constexpr Expected cast(double x, const Format& to, Rule rule = {}) {
  return expect(kF64, std::bit_cast<std::uint64_t>(x), to, rule);
}

constexpr Rule rounding(Rounding direction) { return {.rounding = direction}; }

double value_of(const Format& format, std::uint64_t code) {
  return std::bit_cast<double>(expect(format, code, kF64, {}).code);
}

static_assert(cast(464, kE4m3fn).code == 0x7e, "the oracle runs at compile time");

TEST(Oracle, LimitsAreThoseOfTheSpecifications) {
  struct Row {
    Format format;
    double max;
    double least;
    double overflow_tie;
  };
  for (const auto& [format, max, least, tie] :
       {Row{kF16, 65504, 0x1p-24, 65520}, Row{kBf16, 0x1.fep127, 0x1p-133, 0x1.ffp127},
        Row{kTf32, 0x1.ffcp127, 0x1p-136, 0x1.ffep127}, Row{kE5m2, 57344, 0x1p-16, 61440},
        Row{kE4m3fn, 448, 0x1p-9, 464}, Row{kE4m3fnuz, 240, 0x1p-10, 248},
        Row{kE5m2fnuz, 57344, 0x1p-17, 61440}, Row{kE4m3b11fnuz, 30, 0x1p-13, 31},
        Row{kE4m3ieee, 240, 0x1p-9, 248}, Row{kE3m4, 15.5, 0x1p-6, 15.75},
        Row{kUe4m3, 448, 0x1p-9, 464}, Row{kE2m3fn, 7.5, 0.125, 7.75}, Row{kE3m2fn, 28, 0.0625, 30},
        Row{kE2m1fn, 6, 0.5, 7}}) {
    SCOPED_TRACE(name_of(format));
    EXPECT_EQ(value_of(format, format.max_finite()), max);
    EXPECT_EQ(value_of(format, 1), least);
    const auto overflows = [&](double x) {
      return round_magnitude(decode(kF64, std::bit_cast<std::uint64_t>(x)), format,
                             Rounding::kNearestEven) > format.max_finite();
    };
    EXPECT_FALSE(overflows(std::nextafter(tie, 0)));
    EXPECT_EQ(overflows(tie), max != 448);  // Only 448 has an even code.
    EXPECT_TRUE(overflows(std::nextafter(tie, INFINITY)));
  }
}

TEST(Oracle, RulesDifferBeyondTheLargestValue) {
  const Rule saturate = kSaturate;
  const Rule saturate_finite = kSaturateFinite;
  EXPECT_EQ(cast(-1e9, kE5m2), Expected{0xfc});
  EXPECT_EQ(cast(-1e9, kE5m2, saturate_finite), Expected{0xfb});
  EXPECT_EQ(cast(-INFINITY, kE5m2, saturate_finite), Expected{0xfc});
  EXPECT_EQ(cast(-INFINITY, kE5m2, saturate), Expected{0xfb});
  EXPECT_EQ(cast(1e9, kE4m3fn).freedom, Freedom::kWhichNan);
  EXPECT_EQ(cast(INFINITY, kE4m3fnuz, saturate_finite), (Expected{0x80, Freedom::kWhichNan}));
  EXPECT_EQ(cast(-INFINITY, kE2m1fn), Expected{0xf});
  EXPECT_EQ(cast(1e9, kE4m3fn, rounding(Rounding::kTowardZero)), Expected{0x7e});
  EXPECT_EQ(cast(INFINITY, kF16, rounding(Rounding::kTowardZero)), Expected{0x7c00});
  EXPECT_EQ(cast(-1e9, kF16, rounding(Rounding::kUp)), Expected{0xfbff});
  EXPECT_EQ(cast(-65504.5, kF16, rounding(Rounding::kDown)), Expected{0xfc00});
  EXPECT_EQ(cast(1e9, kF16, rounding(Rounding::kOdd)), Expected{0x7bff});
  EXPECT_EQ(cast(449, kE4m3fn, rounding(Rounding::kOdd)), Expected{0x7e});
}

TEST(Oracle, ZerosAndWhatIsLeftOpen) {
  EXPECT_EQ(cast(-1e-30, kE4m3fn), Expected{0x80});
  EXPECT_EQ(cast(-1e-30, kE4m3fnuz), Expected{0});
  EXPECT_EQ(cast(NAN, kE2m1fn).freedom, Freedom::kNanWithoutNan);
  EXPECT_EQ(cast(-1, kUe4m3).freedom, Freedom::kNegativeWithoutSign);
  EXPECT_EQ(cast(-NAN, kUe4m3).freedom, Freedom::kWhichNan);
  EXPECT_EQ(cast(0, kE8m0fnu).freedom, Freedom::kZeroWithoutZero);
  EXPECT_EQ(cast(0x1p-140, kE8m0fnu, rounding(Rounding::kUp)), Expected{0});
  EXPECT_EQ(cast(3, kE8m0fnu, rounding(default_rounding(kE8m0fnu))), Expected{0x81});
  EXPECT_EQ(cast(3, kE8m0fnu), Expected{0x80});
}

TEST(Output, AValueIsNeverRoundedAgain) {
  const auto read = [](float x, const Format& to) {
    return read_output({Layout::Kind::kValue, 4}, std::bit_cast<std::uint32_t>(x), to);
  };
  EXPECT_EQ(read(448, kE4m3fn), Output{0x7e});
  EXPECT_EQ(read(-0.0F, kE4m3fn), Output{0x80});
  for (const float foreign : {449.0F, 480.0F, 1e-9F, INFINITY}) {
    EXPECT_EQ(read(foreign, kE4m3fn).kind, Output::Kind::kForeignValue) << foreign;
  }
  EXPECT_EQ(read(-0.0F, kE4m3fnuz).kind, Output::Kind::kForeignValue);
  EXPECT_EQ(read(0, kE8m0fnu).kind, Output::Kind::kForeignValue);
  EXPECT_FALSE(accepts(cast(0, kE2m1fn), read(NAN, kE2m1fn), kE2m1fn));
  EXPECT_TRUE(accepts(cast(NAN, kE2m1fn), read(NAN, kE2m1fn), kE2m1fn));
}

TEST(Output, StrayBitsAreWrongEvenWhereAnyCodeIsRight) {
  const Output stray = read_output({Layout::Kind::kCode, 1}, 0x17, kE2m1fn);
  EXPECT_FALSE(accepts(cast(6, kE2m1fn), stray, kE2m1fn));
  EXPECT_FALSE(accepts(cast(NAN, kE2m1fn), stray, kE2m1fn));
}

// The properties draw from the named formats and from made-up ones.
std::uint64_t any_bits() { return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()); }
int below(int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); }

Format any_format() {
  if (below(2) == 0) return float_formats()[below(static_cast<int>(float_formats().size()))].format;
  return {.exponent_bits = 1 + below(9),
          .fraction_bits = 1 + below(24),
          .bias = below(160) - 20,
          .specials = static_cast<Specials>(below(4))};
}

Rule any_rule() {
  return with_rounding(std::array{Rule{}, kSaturate, kSaturateFinite}.at(below(3)),
                       static_cast<Rounding>(below(8)));
}

// At or near a value of the format, and sometimes beyond its range, with few or many low bits.
double near_a_value(const Format& format) {
  const double value = value_of(format, any_bits() % (format.max_finite() + 1));
  const auto offset = static_cast<double>(any_bits() >> below(64));
  return std::ldexp(value, below(3) - 1) * (1 + std::ldexp(offset, -below(80)));
}

RC_GTEST_PROP(OracleProperty, IsMonotone, ()) {
  const Format to = any_format();
  const Rule rule = with_rounding(kSaturate, any_rule().rounding);
  const double low = near_a_value(to);
  const double high = std::nextafter(low, INFINITY) * (1 + std::ldexp(1, -below(60)));
  RC_PRE(!std::isnan(low) && low > 0);
  RC_ASSERT(cast(low, to, rule).code <= cast(high, to, rule).code);
}

RC_GTEST_PROP(OracleProperty, IsOdd, ()) {
  const Format to = any_format();
  const Rule rule = any_rule();
  Rule mirrored = rule;
  if (rule.rounding == Rounding::kUp) mirrored.rounding = Rounding::kDown;
  if (rule.rounding == Rounding::kDown) mirrored.rounding = Rounding::kUp;
  const double x = near_a_value(to);
  RC_PRE(to.is_signed);
  const double positive = value_of(to, cast(x, to, rule).code);
  const double negative = value_of(to, cast(-x, to, mirrored).code);
  RC_ASSERT(negative == -positive || (std::isnan(negative) && std::isnan(positive)));
}

RC_GTEST_PROP(OracleProperty, RoundTrips, ()) {
  const Format format = any_format();
  const std::uint64_t code = any_bits() & low_bits(format.bits());
  const Rule rule = with_rounding(kSaturateFinite, any_rule().rounding);
  RC_ASSERT(accepts(cast(value_of(format, code), format, rule), {code}, format));
}

RC_GTEST_PROP(OracleProperty, NoNeighbourIsNearer, ()) {
  const Format to = any_format();
  const double x = near_a_value(to);
  RC_PRE(std::isfinite(x));
  const std::uint64_t code = cast(x, to, kSaturate).code;
  const auto distance = [&](std::uint64_t other) { return std::fabs(value_of(to, other) - x); };
  if (code > 0) RC_ASSERT(distance(code) <= distance(code - 1));
  if (code < to.max_finite()) RC_ASSERT(distance(code) <= distance(code + 1));
}

RC_GTEST_PROP(OracleProperty, AStretchHasOneAnswerAndOneClass, ()) {
  const Format from = any_format();
  const Format to = any_format();
  const Rule rule = any_rule();
  const std::uint64_t first =
      (cast(near_a_value(to), from).code + below(3)) & low_bits(from.bits());
  const std::uint64_t last = stretch_last(from, first, decode(from, first), to, rule);
  const auto verdict = [&](std::uint64_t input) {
    const Expected expected = expect(from, input, to, rule);
    return std::tuple(expected.code, static_cast<int>(expected.freedom),
                      static_cast<int>(classify(decode(from, input), to, rule, expected)));
  };
  RC_ASSERT(verdict(last) == verdict(first));
  RC_ASSERT(verdict(first + (any_bits() % (last - first + 1))) == verdict(first));
}

}  // namespace
}  // namespace castcheck
