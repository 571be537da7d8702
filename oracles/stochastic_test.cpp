#include "oracles/stochastic.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "oracles/named_rules.hpp"
#include "oracles/numbers.hpp"

namespace castcheck::stochastic {
namespace {

// "INNER OUTER", or "INNER" where both are one.
std::string neighbours(const char* input, const char* target, const char* rule, Parts parts = {}) {
  const Format to = parse_format(target);
  parts["round"] = "stochastic";
  const Neighbours both = neighbours_of(decode(kF32, parse_input(input, kF32).code), to,
                                        resolve_with_chance({rule, parts}, kF32, to).front().rule);
  EXPECT_EQ(both.is_by_chance, both.inner.code != both.outer.code) << input;
  return both.is_by_chance ? fmt::format("{:x} {:x}", both.inner.code, both.outer.code)
                           : fmt::format("{:x}", both.inner.code);
}

TEST(Stochastic, NeighboursFollowTheRuleAtTheEndsOfTheRange) {
  EXPECT_EQ(neighbours("1", "e5m2", "ieee"), "3c");
  EXPECT_EQ(neighbours("-1.1", "e5m2", "ieee"), "bc bd");
  EXPECT_EQ(neighbours("-1e-30", "e5m2", "ieee"), "80 81");
  EXPECT_EQ(neighbours("-1e-30", "e5m2fnuz", "ieee"), "0 81");
  EXPECT_EQ(neighbours("57345", "e5m2", "ieee"), "7b 7c");
  EXPECT_EQ(neighbours("65536", "e5m2", "ieee"), "7c");
  EXPECT_EQ(neighbours("57345", "e5m2", "saturate"), "7b");
  EXPECT_EQ(neighbours("57345", "e5m2", "hip-nosat"), "7c");
  EXPECT_EQ(neighbours("1e-5", "e5m2", "ieee", {{"flush", "outputs"}}), "0");
  EXPECT_EQ(neighbours("-3", "e8m0fnu", "ieee", {{"negative", "magnitude"}}), "80 81");
  EXPECT_EQ(neighbours("-1e-9", "binary8p4ue", "p3109-satnone"), "0 ff");
  EXPECT_EQ(neighbours("-1", "binary8p4ue", "p3109-satnone"), "ff");
  EXPECT_EQ(neighbours("-2.5", "i8", "saturate"), "fe fd");
  EXPECT_EQ(neighbours("127.5", "i8", "saturate"), "7f");
  EXPECT_EQ(neighbours("2.2", "e5m2", "ieee", {{"scale", "1/2"}}), "3c 3d");
}

// With D discarded bits and N random ones, A is biased by -(2^-N - 2^-D)/2 and B by 2^-(D+1).
TEST(Stochastic, EachVariantHasItsKnownBias) {
  constexpr int kRandomBits = 3;
  for (const Format& to : {kE4m3fn, kE8m0fnu, kI8}) {
    const int discarded = to.last_place(0) - kF16.last_place(0);
    const auto bias = [&](Chance chance) {
      double sum = 0;
      for (std::uint64_t i = 1; i <= low_bits(discarded); ++i) {
        const Value value = decode(kF16, 0xbc00 + i);
        const Rule rule{.random_bits = kRandomBits};
        const Share share = share_of(value, to, rule, chance);
        const Share any = share_of(value, to, rule, Chance::kAny);
        EXPECT_TRUE(any.least <= share.least && share.most <= any.most &&
                    any.most - any.least <= 1);
        sum += std::ldexp(share.least, -kRandomBits) - discarded_part(value, to, rule);
      }
      return std::ldexp(sum, -discarded);
    };
    EXPECT_EQ(bias(Chance::kA), -(std::ldexp(1, -kRandomBits) - std::ldexp(1, -discarded)) / 2);
    EXPECT_EQ(bias(Chance::kB), std::ldexp(1, -discarded - 1));
    EXPECT_EQ(bias(Chance::kC), 0);
    EXPECT_EQ(bias(Chance::kCOdd), 0);
  }
}

// The chance that the test rejects, summed from the binomial distribution.
double rejection(std::uint64_t draws, double chance, double mean, double tolerance) {
  const auto n = static_cast<double>(draws);
  double sum = 0;
  for (std::uint64_t away = 0; away <= draws; ++away) {
    if (implausibility(away, draws, mean, tolerance) == 0) continue;
    const auto k = static_cast<double>(away);
    sum += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) +
                    (k * std::log(chance)) + ((n - k) * std::log1p(-chance)));
  }
  return sum;
}

TEST(Stochastic, ARightSubjectFailsATestAsRarelyAsStated) {
  constexpr double kTolerance = 0x1p-8;
  for (const std::uint64_t draws : {1, 20, 1000, 65536}) {
    for (const double mean : {1e-9, 0.004, 0.1, 0.5, 0.99, 1 - 1e-9}) {
      for (const double chance : {mean - kTolerance, mean, mean + kTolerance}) {
        if (chance <= 0 || chance >= 1) continue;
        EXPECT_LE(rejection(draws, chance, mean, kTolerance) * 0x1p33, kFalseAlarm)
            << draws << " draws at " << chance;
      }
    }
  }
}

TEST(Stochastic, OddsThatAreOffByAThirtySecondFailNearlyAlways) {
  for (const double mean : {0.04, 0.25, 0.5, 0.9}) {
    EXPECT_GT(rejection(65536, mean + 0x1p-5, mean, 0x1p-8), 0.9999);
    EXPECT_GT(rejection(65536, mean - 0x1p-5, mean, 0x1p-8), 0.9999);
  }
  EXPECT_NEAR(rejection(65536, 0.5 + 0x1p-8 + resolution(65536), 0.5, 0x1p-8), 0.5, 0.01);
  EXPECT_EQ(implausibility(0, 65536, 0.5, 0x1p-8), -1);
  EXPECT_EQ(implausibility(65536, 65536, 0.5, 0x1p-8), 1);
}

}  // namespace
}  // namespace castcheck::stochastic
