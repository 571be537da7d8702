#include "oracles/numbers.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "oracles/domain.hpp"
#include "oracles/names.hpp"

namespace castcheck {
namespace {

TEST(Numbers, ADecimalIsRoundedOnce) {
  // Through a double, the first would become a tie and go down.
  EXPECT_EQ(parse_input("1.00000005960464477539062500000001", kF32).code, 0x3f800001);
  EXPECT_EQ(parse_input("1.000000059604644775390625", kF32).code, 0x3f800000);
  EXPECT_EQ(parse_input("0.1", kF64).code, 0x3fb999999999999a);
  EXPECT_TRUE(parse_input("0.1", kF64).was_rounded);
  EXPECT_FALSE(parse_input("464.5", kF32).was_rounded);
}

TEST(Numbers, EachSpellingIsRead) {
  for (const auto& [text, code] : {std::pair("0x1.dP8", 0x5f40U),
                                   {"-0", 0x8000},
                                   {"+1E0", 0x3c00},
                                   {"0X3C00", 0x3c00},
                                   {"0b11", 3},
                                   {"-Inf", 0xfc00},
                                   {"-nan", 0xfe00}}) {
    EXPECT_EQ(parse_input(text, kF16).code, code) << text;
  }
  EXPECT_EQ(parse_input("0x3f802000", kTf32).code, 0x1fc01);
}

TEST(Numbers, WhatTheSourceCannotHoldIsRefused) {
  for (const auto& [text, format] : {std::pair("", kF32),
                                     {"1,5", kF32},
                                     {"1.5x", kF32},
                                     {"nan(1)", kF32},
                                     {"-0x10", kF32},
                                     {"0x", kF32},
                                     {"1e40", kF32},
                                     {"1e-60", kF32},
                                     {"1e999", kF64},
                                     {"1e-999", kF64},
                                     {"1e-999", kF32},
                                     {"0x10000", kF16},
                                     {"0x1ffffffffffffffff", kF64},
                                     {"0x3f800001", kTf32},
                                     {"inf", kE4m3fn},
                                     {"nan", kE2m1fn},
                                     {"7", kE2m1fn},
                                     {"-0", kE4m3fnuz},
                                     {"-1", kUe4m3},
                                     {"0", kE8m0fnu}}) {
    EXPECT_THROW(parse_input(text, format), Error) << text;
  }
}

bool holds(const Domain& domain, std::uint64_t code) {
  return !intersection(domain, {{code, code}}).empty();
}

TEST(Domain, HoldsTheCodesWhoseValuesLieInIt) {
  const std::vector<double> bounds{-INFINITY, -1e30, -2.2, -1,  -1e-40, -0.0,
                                   0,         1e-40, 1,    2.2, 1e30,   INFINITY};
  for (const char* name : {"bf16", "e5m2", "e4m3fnuz", "e8m0fnu", "e2m1fn", "binary8p4ue"}) {
    const Format format = parse_format(name);
    for (const double low : bounds) {
      for (const double high : bounds) {
        Domain domain;
        try {
          domain = parse_domain(fmt::format("{} .. {}", low, high), format);
        } catch (const Error& error) {
          EXPECT_NE(std::string(error.what()).find("no "), std::string::npos);
        }
        for (std::uint64_t code = 0; code <= low_bits(format.bits()); ++code) {
          const double value = to_double(format, code);
          ASSERT_EQ(holds(domain, code), low <= value && value <= high)
              << name << " " << low << " " << high << " " << value;
        }
      }
    }
  }
}

TEST(Domain, NamedConditions) {
  EXPECT_EQ(parse_domain("finite", kF16), (Domain{{0, 0x7bff}, {0x8000, 0xfbff}}));
  EXPECT_EQ(parse_domain("Non-Negative, finite", kF16), (Domain{{0, 0x7bff}, {0x8000, 0x8000}}));
  EXPECT_EQ(parse_domain("+0..inf", kF16), (Domain{{0, 0x7c00}}));
  for (const char* bad : {"", "positive", "1..", "1...2", "nan..1", "2..1", "0x10..0x20"}) {
    EXPECT_THROW(parse_domain(bad, kF16), Error) << bad;
  }
}

}  // namespace
}  // namespace castcheck
