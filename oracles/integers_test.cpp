// Integers, refusals, scales and bit casts, against long double arithmetic and MPFR.
#include <gtest/gtest.h>
#include <mpfr.h>

#include <cmath>
#include <limits>

#include "oracles/domain.hpp"
#include "oracles/floats.hpp"
#include "oracles/hash.hpp"
#include "oracles/named_rules.hpp"
#include "oracles/numbers.hpp"
#include "oracles/period.hpp"

namespace castcheck {
namespace {

using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);

constexpr std::array kIntegers{kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64};

Real lowest(const Format& format) {
  return format.is_signed ? -std::ldexp(1.0L, format.bits() - 1) : 0;
}
Real highest(const Format& format) {
  return lowest(format) + (std::ldexp(1.0L, format.bits()) - 1);
}
Real integer_value(const Format& format, std::uint64_t code) {
  const auto value = static_cast<Real>(code);
  return value > highest(format) ? value - std::ldexp(1.0L, format.bits()) : value;
}

Real rounded(Real x, Rounding rounding) {
  const Real inner = std::trunc(x);
  const Real outer = inner + std::copysign(1.0L, x);
  if (inner == x) return x;
  const Real odd = std::fmod(inner, 2) == 0 ? outer : inner;
  const bool is_tie = std::fabs(x - inner) == 0.5L;
  switch (rounding) {
    case Rounding::kNearestEven: return std::nearbyint(x);
    case Rounding::kNearestAway: return std::round(x);
    case Rounding::kTowardZero: return inner;
    case Rounding::kUp: return std::ceil(x);
    case Rounding::kDown: return std::floor(x);
    case Rounding::kOdd: return odd;
    case Rounding::kNearestZero: return is_tie ? inner : std::round(x);
    case Rounding::kNearestOdd: break;
  }
  return is_tie ? odd : std::round(x);
}

Real wrapped(Real whole, const Format& to) {
  const Real modulus = std::ldexp(1.0L, to.bits());
  Real rest = std::fmod(whole, modulus);
  if (rest < lowest(to)) rest += modulus;
  return rest > highest(to) ? rest - modulus : rest;
}

// Around each power of two, and seeded.
std::vector<std::uint64_t> integer_codes(const Format& format) {
  std::vector<std::uint64_t> codes;
  for (int bit = 0; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    for (const std::uint64_t magnitude :
         {power - 1, power, power + 1, mix(bit) >> bit, power + (power >> 8),
          power + (power >> 8) + 1, power + (power >> 24) + 1}) {
      codes.insert(codes.end(), {magnitude & low_bits(format.bits()),
                                 (0 - magnitude) & low_bits(format.bits())});
    }
  }
  return codes;
}

std::vector<std::pair<Value, Real>> numbers() {
  std::vector<std::pair<Value, Real>> all;
  for (const Format& from : {kI64, kU64, kI8}) {
    for (const std::uint64_t code : integer_codes(from))
      all.emplace_back(decode(from, code), integer_value(from, code));
  }
  for (int exponent = -3; exponent < 135; ++exponent) {
    for (const double offset : {-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5}) {
      const double x = std::ldexp(1.0, exponent) + offset;
      for (const double near : {x, std::nextafter(x, 0), std::nextafter(x, INFINITY), x * 1.3}) {
        all.insert(all.end(), {{decode(near), near}, {decode(-near), -near}});
      }
    }
  }
  return all;
}

Rule rule_named(const std::string& name, const Format& from, const Format& to,
                const Parts& parts = {}) {
  return resolve({name, parts}, from, to).front().rule;
}

// In words, so that a failure reads well.
std::string outcome(const Value& value, const Format& to, const Rule& rule) {
  const Expected expected = expect(value, to, rule);
  if (expected.refused) return "refused";
  return accepts_any_code(expected) ? "open" : value_text(to, expected.code);
}
std::string words(Real whole) { return fmt::format("{:.0f}", whole + 0.0L); }

void expect_rules_hold(const Value& value, Real x, const Format& to, Rounding rounding) {
  const Real whole = rounded(x, rounding);
  const auto holds = [](Real number, const Format& format) {
    return number >= lowest(format) && number <= highest(format);
  };
  const auto only_if = [&](bool condition, const char* otherwise) {
    return condition ? words(wrapped(whole, to)) : otherwise;
  };
  const std::array<std::pair<Rule, std::string>, 7> cases{{
      {{}, only_if(holds(whole, to), "open")},
      {kSaturate, words(std::clamp(whole, lowest(to), highest(to)))},
      {{.overflow = Beyond::kWrap}, only_if(true, "")},
      {{.via = Via::kInt64}, only_if(holds(whole, to) || holds(whole, kI64), "open")},
      {{.refuse = Refuse::kOutOfRange}, only_if(holds(whole, to), "refused")},
      {{.threshold = Threshold::kExact, .refuse = Refuse::kOutOfRange},
       only_if(holds(x, to), "refused")},
      {{.refuse = Refuse::kInexact}, only_if(whole == x && holds(x, to), "refused")},
  }};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    ASSERT_EQ(outcome(value, to, with_rounding(cases[i].first, rounding)), cases[i].second)
        << fmt::format("{:a} to {}, {}, case {}", x, name_of(to), kRoundingNames[rounding], i);
  }
}

TEST(Integers, EveryRuleAndDirectionAgreesWithLongDouble) {
  for (const auto& [value, x] : numbers()) {
    ASSERT_EQ(expect(value, kBool, {}).code, x != 0 ? 1U : 0U);
    for (const Format& to : kIntegers) {
      for (std::size_t direction = 0; direction < kRoundingNames.all.size(); ++direction) {
        ASSERT_NO_FATAL_FAILURE(expect_rules_hold(value, x, to, static_cast<Rounding>(direction)));
      }
    }
  }
}

TEST(Integers, RoundToFloatsAsMpfrDoes) {
  constexpr std::array<std::pair<Rounding, mpfr_rnd_t>, 4> kDirections{
      {{Rounding::kNearestEven, MPFR_RNDN},
       {Rounding::kTowardZero, MPFR_RNDZ},
       {Rounding::kUp, MPFR_RNDU},
       {Rounding::kDown, MPFR_RNDD}}};
  for (const Format& to : {kF64, kF32, kTf32, kBf16}) {
    mpfr_t want;
    mpfr_init2(want, to.fraction_bits + 1);
    for (const Format& from : kIntegers) {
      for (const std::uint64_t code : integer_codes(from)) {
        for (const auto& [rounding, direction] : kDirections) {
          mpfr_set_ld(want, integer_value(from, code), direction);
          EXPECT_EQ(to_double(to, expect(from, code, to, {rounding}).code),
                    mpfr_get_d(want, MPFR_RNDN));
        }
      }
    }
    mpfr_clear(want);
  }
}

TEST(Integers, EachAuthorityGivesItsKnownAnswers) {
  const auto answers = [](const char* name, const Format& from, const Format& to) {
    std::vector<std::string> all;
    for (const double x : {double{NAN}, 1e30, -1e30, -1.5, 300.0}) {
      all.push_back(outcome(decode(x), to, rule_named(name, from, to)));
    }
    return fmt::format("{}", fmt::join(all, " "));
  };
  EXPECT_EQ(answers("c++", kF32, kU8), "open open open open open");
  EXPECT_EQ(answers("saturate", kF32, kI8), "open 127 -128 -1 127");
  EXPECT_EQ(answers("x86", kF32, kI32), "-2147483648 -2147483648 -2147483648 -1 300");
  EXPECT_EQ(answers("x86", kF32, kU32), "4294967295 4294967295 4294967295 4294967295 300");
  EXPECT_EQ(answers("x86", kF32, kI8), "0 0 0 -1 44");
  EXPECT_EQ(answers("arm", kF32, kU32), "0 4294967295 0 0 300");
  EXPECT_EQ(answers("riscv", kF32, kI32), "2147483647 2147483647 -2147483648 -1 300");
  EXPECT_EQ(answers("ptx", kF32, kI16), "0 32767 -32768 -1 300");
  EXPECT_EQ(answers("ptx", kF64, kU16), "32768 65535 0 0 300");
  EXPECT_EQ(answers("c10", kF32, kU8), "open open open 255 44");
  EXPECT_EQ(answers("c10", kF32, kBool), "1 1 1 1 1");
  EXPECT_EQ(answers("checked", kF32, kI8), "refused refused refused -1 refused");
}

TEST(Refusals, C10ComparesBeforeItRounds) {
  const auto checked = [](auto x, const Format& to) {
    return outcome(decode(x), to, rule_named("c10-checked", kF64, to));
  };
  for (const auto& [x, to] : {std::pair{255.5, kU8},
                              {-0.5, kU8},
                              {450.0, kE4m3fn},
                              {65505.0, kF16},
                              {0x1p63, kI64},
                              {INFINITY, kE4m3fn},
                              {NAN, kE2m1fn}}) {
    EXPECT_EQ(checked(x, to), "refused") << x;
  }
  EXPECT_EQ(checked(INFINITY, kF16), "inf");
  EXPECT_EQ(checked(NAN, kF16), "nan");
  EXPECT_EQ(checked(-0x1p63, kI64), "-9223372036854775808");
  const Rule from_integer = rule_named("c10-checked", kI64, kU8);
  EXPECT_EQ(outcome(whole_number(true, 255), kU8, from_integer), "1");
  EXPECT_EQ(outcome(whole_number(true, 256), kU8, from_integer), "refused");
}

TEST(Scales, TheFnuzWeightIsHalfTheValueAndKeepsAllButThreeCodes) {
  static_assert(e4m3fn_to_e4m3fnuz_halved(0x80) == 0);
  static_assert(e4m3fn_to_e4m3fnuz_halved(0x7f) == 0x80 && e4m3fn_to_e4m3fnuz_halved(0xff) == 0x80);
  for (unsigned code = 0; code < 256; ++code) {
    if (code == 0x7f || code == 0x80 || code == 0xff) continue;
    EXPECT_EQ(e4m3fn_to_e4m3fnuz_halved(code), code);
    EXPECT_EQ(2 * value_of<double>(kE4m3fnuz, code), value_of<double>(kE4m3fn, code));
  }
}

TEST(Integers, ADomainHoldsTheValuesBetweenItsBounds) {
  EXPECT_EQ(parse_domain("-2.5..3.5", kI8), (Domain{{0, 3}, {0xfe, 0xff}}));
  EXPECT_EQ(parse_domain("-inf..-100", kI8), (Domain{{0x80, 0x9c}}));
  EXPECT_EQ(parse_domain("-5..1e9", kU8), whole_domain(kU8));
  EXPECT_EQ(parse_domain("0.5..7", kBool), (Domain{{1, 1}}));
  EXPECT_EQ(parse_domain("18446744073709551614..inf", kU64),
            (Domain{{low_bits(64) - 1, low_bits(64)}}));
  for (const char* empty : {"127.5..inf", "-inf..-128.5", "1.2..1.8", "3..-3"}) {
    EXPECT_THROW(parse_domain(empty, kI8), Error) << empty;
  }
  EXPECT_EQ(parse_input("-9223372036854775807", kI64).code, kI64.sign_bit() + 1);
  for (const char* other : {"128", "1.5", "nan", "inf"})
    EXPECT_THROW(parse_input(other, kI8), Error) << other;
}

// Each rule that covers the cast, plain and with each further part that suits it.
std::vector<Rule> varied_rules(const Format& from, const Format& to) {
  std::vector<Rule> rules;
  for (const NamedRule& named : rules_covering(from, to)) {
    for (const Parts& parts : std::vector<Parts>{{},
                                                 {{"round", "nearest-even"}},
                                                 {{"scale", "1/8"}, {"round", "up"}},
                                                 {{"scale", "64"}},
                                                 {{"clamp", "96"}},
                                                 {{"refuse", "inexact"}}}) {
      if (to.is_bool() && parts.contains("clamp")) continue;
      const Rule rule = with_parts(named.rule, parts, to);
      if (obstacle(rule, from, to).empty() && std::ranges::count(rules, rule) == 0)
        rules.push_back(rule);
    }
  }
  return rules;
}

std::pair<Expected, InputClass> verdict(const Format& from, std::uint64_t input, const Format& to,
                                        const Rule& rule) {
  const Expected expected = expect(from, input, to, rule);
  return {expected, classify(decode(from, input), to, rule, expected)};
}

TEST(Stretches, HaveOneAnswerAndOneClassUnderEveryRule) {
  const Format eleven_bits{.exponent_bits = 5, .fraction_bits = 5, .bias = 15};
  for (const Format& from :
       {integer_format(11, true), integer_format(10, false), eleven_bits, kE4m3fnuz}) {
    for (const Format& to : {kI8, kU8, kBool, kE4m3fn}) {
      for (const Rule& rule : varied_rules(from, to)) {
        for (std::uint64_t first = 0, input = 0, last = 0; input <= low_bits(from.bits());
             ++input) {
          if (input > last) last = stretch_last(from, first = input, decode(from, input), to, rule);
          ASSERT_TRUE(verdict(from, input, to, rule) == verdict(from, first, to, rule))
              << name_of(from) << ' ' << input << " to " << name_of(to);
        }
      }
    }
  }
}

// How many of some seeded ranges had a period. Each must give the oracle's answer all along it.
int check_periods(const Format& from, const Format& to, const Rule& rule) {
  constexpr std::uint64_t kShort = 2 * Period::kLength;
  int found = 0;
  for (const CodeBinade& binade : binades_of(from)) {
    const int exponent = decode(from, binade.first).exponent;
    if (binade.bits < 12 || exponent < 5 || exponent > 66 || mix(binade.first + to.bits()) % 3 != 0)
      continue;
    for (const std::uint64_t first :
         {binade.first, binade.last() - kShort, binade.first + (mix(exponent) % 999)}) {
      const auto period = period_of(from, first, binade.last(), to, rule);
      found += period ? 1 : 0;
      const InputClass input_class = verdict(from, first, to, rule).second;
      for (std::size_t draw = 0; period && draw < 256; ++draw) {
        const std::uint64_t i = mix(first + draw) % (binade.last() - first + 1);
        if (verdict(from, first + i, to, rule) ==
            std::pair(Expected{period->at(i, to)}, input_class))
          continue;
        ADD_FAILURE() << name_of(from) << ' ' << first + i << " to " << name_of(to);
        return found;
      }
    }
  }
  return found;
}

TEST(Periods, GiveTheOraclesAnswerAllAlongABinade) {
  for (const Format& from : {kF32, kI32, kU32}) {
    for (const Format& to : {kI8, kI32, kU32, kI64, kF32, kF64}) {
      int found = 0;
      for (const Rule& rule : varied_rules(from, to)) found += check_periods(from, to, rule);
      EXPECT_GT(found, 20) << name_of(from) << " to " << name_of(to);
    }
  }
}

}  // namespace
}  // namespace castcheck
