// The oracle against MPFR. Only the format records are shared: decoding and the rules are restated.
#include <gtest/gtest.h>
#include <mpfr.h>

#include <bit>
#include <cmath>

#include "oracles/hash.hpp"
#include "oracles/named_rules.hpp"
#include "oracles/oracle.hpp"

namespace castcheck {
namespace {

// Long double, because the value after f64's largest is needed too.
using Real = long double;

// As if every magnitude were a number.
Real magnitude_value(const Format& format, std::uint64_t magnitude) {
  const int field = static_cast<int>(magnitude >> format.fraction_bits);
  const Real fraction = std::ldexp(static_cast<Real>(magnitude & low_bits(format.fraction_bits)),
                                   -format.fraction_bits);
  if (field == 0 && format.has_zero) return std::ldexp(fraction, 1 - format.bias);
  return std::ldexp(1 + fraction, field - format.bias);
}

Real code_value(const Format& format, std::uint64_t code) {
  const std::uint64_t magnitude = code & format.magnitude_mask();
  const bool negative = magnitude != code;
  Real value = magnitude_value(format, magnitude);
  if (format.specials == Specials::kIeee &&
      magnitude >> format.fraction_bits == low_bits(format.exponent_bits)) {
    value = (magnitude & low_bits(format.fraction_bits)) == 0 ? INFINITY : NAN;
  }
  if (format.specials == Specials::kNanOnly && magnitude == format.magnitude_mask()) return NAN;
  if (format.specials == Specials::kNanAtNegativeZero && negative && magnitude == 0) return NAN;
  return negative ? -value : value;
}

// MPFR's emulation of a format with subnormals and no upper limit.
Real mpfr_round_to(const Format& to, Real x, mpfr_rnd_t direction) {
  mpfr_t rounded;
  mpfr_init2(rounded, to.fraction_bits + 1);
  int inexact = mpfr_set_ld(rounded, x, direction);
  const mpfr_exp_t usual = mpfr_get_emin();
  if (to.has_zero) {
    mpfr_set_emin(2 - to.bias - to.fraction_bits);
    inexact = mpfr_check_range(rounded, inexact, direction);
    mpfr_subnormalize(rounded, inexact, direction);
  }
  mpfr_set_emin(usual);
  const Real result = mpfr_get_ld(rounded, MPFR_RNDN);
  mpfr_clear(rounded);
  return result;
}

bool has_odd_code(const Format& to, Real value) {
  if (value == 0) return false;
  if (to.fraction_bits == 0) return (std::ilogb(value) + to.bias) % 2 != 0;
  const int exponent = std::max(std::ilogb(value), (to.has_zero ? 1 : 0) - to.bias);
  return std::fmod(std::ldexp(value, to.fraction_bits - exponent), 2) != 0;
}

// The rules and directions of one input ask for the same few roundings.
Real remembered(const Format& to, Real x, mpfr_rnd_t direction) {
  static std::array<std::tuple<Format, Real, Real>, MPFR_RNDA + 1> latest;
  auto& [format, input, result] = latest.at(direction);
  if (format != to || input != x || x == 0)
    std::tie(format, input, result) = std::tuple(to, x, mpfr_round_to(to, x, direction));
  return result;
}

Real rounded(const Format& to, Real x, Rounding rounding) {
  if (rounding == Rounding::kUp) return remembered(to, x, MPFR_RNDU);
  if (rounding == Rounding::kDown) return remembered(to, x, MPFR_RNDD);
  const Real inner = remembered(to, x, MPFR_RNDZ);
  if (rounding == Rounding::kTowardZero) return inner;
  const Real outer = remembered(to, x, MPFR_RNDA);
  if (rounding == Rounding::kOdd) return has_odd_code(to, inner) ? inner : outer;
  const bool is_tie = inner + outer == 2 * x;
  if (is_tie && rounding == Rounding::kNearestAway) return outer;
  if (is_tie && rounding == Rounding::kNearestZero) return inner;
  if (is_tie && rounding == Rounding::kNearestOdd) return has_odd_code(to, inner) ? inner : outer;
  // With one bit of precision every significand is odd, and the code's parity decides.
  if (is_tie && to.fraction_bits == 0) return has_odd_code(to, inner) ? outer : inner;
  return remembered(to, x, MPFR_RNDN);
}

Real reference(const Format& to, Real x, const Rule& rule) {
  const Real max = magnitude_value(to, to.max_finite());
  if (std::isnan(x)) return x;
  bool clamps = rule.infinity == Beyond::kSaturate;
  if (!std::isinf(x)) {
    if (!to.has_zero && x < magnitude_value(to, 0)) return magnitude_value(to, 0);
    const Real result = rounded(to, x, rule.rounding);
    if (result == 0 && to.specials == Specials::kNanAtNegativeZero) return 0;
    if (std::fabs(result) <= max) return result;
    clamps = rule.overflow != Beyond::kIeee || rule.rounding == Rounding::kTowardZero ||
             rule.rounding == Rounding::kOdd ||
             rule.rounding == (x < 0 ? Rounding::kUp : Rounding::kDown);
  }
  if (clamps || to.specials == Specials::kNone) return std::copysign(max, x);
  return to.specials == Specials::kIeee ? std::copysign(INFINITY, x) : NAN;
}

::testing::AssertionResult agrees(const Format& from, std::uint64_t input, const Format& to) {
  const Real x = code_value(from, input);
  const bool is_open = std::isnan(x)
                           ? to.specials == Specials::kNone
                           : (std::signbit(x) && !to.is_signed) || (x == 0 && !to.has_zero);
  // The three rules part only beyond the largest value.
  const int rules = std::fabs(x) > magnitude_value(to, to.max_finite()) ? 3 : 1;
  for (int k = 0; k < 8 * rules; ++k) {
    const Rule rule = with_rounding(std::array{Rule{}, kSaturate, kSaturateFinite}.at(k / 8),
                                    static_cast<Rounding>(k % 8));
    const Expected expected = expect(from, input, to, rule);
    const Real got = code_value(to, expected.code);
    const Real want = is_open ? got : reference(to, x, rule);
    const bool same = std::isnan(want) ? std::isnan(got) && expected.freedom == Freedom::kWhichNan
                                       : got == want && std::signbit(got) == std::signbit(want) &&
                                             (expected.freedom != Freedom::kNone) == is_open;
    if (same) continue;
    return ::testing::AssertionFailure() << fmt::format(
               "{} {:#x} to {}, {}, {}: {} but MPFR has {}", name_of(from), input, name_of(to),
               simplest_name(rule, to).name, kRoundingNames[rule.rounding], got, want);
  }
  return ::testing::AssertionSuccess();
}

std::vector<Format> formats() {
  std::vector<Format> all;
  for (const NamedFormat& named : float_formats()) all.push_back(named.format);
  for (const char* custom :
       {"custom:e3m6,bias=-2,specials=none", "custom:e1m3", "custom:e5m0,specials=fnuz",
        "custom:e4m2,unsigned,nozero", "custom:e9m2,bias=300,specials=fn"}) {
    all.push_back(parse_format(custom));
  }
  return all;
}

TEST(Mpfr, EveryCodeOfUpTo16BitsToEveryFormat) {
  for (const Format& from : formats()) {
    if (from.bits() > 16) continue;
    for (const Format& to : formats()) {
      for (std::uint64_t code = 0; code <= low_bits(from.bits()); ++code) {
        ASSERT_TRUE(agrees(from, code, to));
      }
    }
  }
}

// Targets over 16 bits get seeded values, and their least and largest.
TEST(Mpfr, AroundEveryValueAndMidpoint) {
  for (const Format& to : formats()) {
    const std::uint64_t count = std::min<std::uint64_t>(to.max_finite() + 1, 1 << 15);
    for (std::uint64_t k = 0; k < count; ++k) {
      std::uint64_t magnitude = k;
      if (to.bits() > 16 && k > 8)
        magnitude = k < 16 ? to.max_finite() - (k - 9) : mix(k) % to.max_finite();
      const Real value = magnitude_value(to, magnitude);
      for (const Real x : {value, (value + magnitude_value(to, magnitude + 1)) / 2}) {
        const std::uint64_t as_f32 = std::bit_cast<std::uint32_t>(static_cast<float>(x));
        const auto as_f64 = std::bit_cast<std::uint64_t>(static_cast<double>(x));
        for (const auto& [from, code] : {std::pair(kF32, as_f32), std::pair(kF64, as_f64)}) {
          for (const std::uint64_t near : {code - 1, code, code + 1}) {
            ASSERT_TRUE(agrees(from, near & from.magnitude_mask(), to));
            ASSERT_TRUE(agrees(from, (near & from.magnitude_mask()) | from.sign_bit(), to));
          }
        }
      }
    }
  }
}

TEST(Mpfr, SeededCodesOfWideSources) {
  for (const Format& from : {kTf32, kF32, kF64}) {
    for (const Format& to : formats()) {
      for (std::uint64_t k = 0; k < 5000; ++k) {
        ASSERT_TRUE(agrees(from, mix(k) & low_bits(from.bits()), to));
      }
    }
  }
}

}  // namespace
}  // namespace castcheck
