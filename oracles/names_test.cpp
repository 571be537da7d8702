#include "oracles/names.hpp"

#include <gtest/gtest.h>

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

std::string refusal(std::string_view name) {
  try {
    return "accepted as " + name_of(parse_format(name));
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Names, OtherProjectsSpellingsWork) {
  EXPECT_EQ(parse_format("torch.float8_e4m3fn"), kE4m3fn);
  EXPECT_EQ(parse_format("FLOAT8E5M2FNUZ"), kE5m2fnuz);
  EXPECT_EQ(parse_format("float8_e4m3"), kE4m3ieee);  // As in ml_dtypes.
  EXPECT_EQ(parse_format("FLOAT8E8M0"), kE8m0fnu);
  EXPECT_EQ(parse_format("FLOAT4E2M1"), kE2m1fn);
  EXPECT_EQ(parse_format("float4_e2m1fn_x2"), kE2m1fn);
  EXPECT_EQ(parse_format("BFloat16"), kBf16);
}

TEST(Names, ACustomFormatWithAKnownRecordIsThatFormat) {
  EXPECT_EQ(name_of(parse_format("custom:e8m7")), "bf16");
  EXPECT_EQ(name_of(parse_format("custom:e4m3,specials=fnuz")), "e4m3fnuz");
  EXPECT_EQ(name_of(parse_format("custom:e8m0,specials=fn,unsigned,nozero")), "e8m0fnu");
  const std::string own = "custom:e3m2,bias=-4,specials=fn,unsigned";
  EXPECT_EQ(name_of(parse_format(own)), own);
}

TEST(Names, P3109FormatsHaveTheDraftsLimits) {
  EXPECT_EQ(parse_format("Binary8p4sf"), kE4m3fnuz);
  EXPECT_EQ(parse_format("binary8p3sf"), kE5m2fnuz);
  for (const auto& [name, largest, least] : {std::tuple("binary8p4se", 224.0, 0x1p-10),
                                             {"binary8p3se", 49152, 0x1p-17},
                                             {"binary4p2sf", 3, 0.25},
                                             {"binary8p4ue", 53248, 0x1p-18},
                                             {"binary8p1uf", 0x1p126, 0x1p-127}}) {
    const Format format = parse_format(name);
    EXPECT_EQ(name_of(format), name);
    EXPECT_EQ(to_double(format, format.max_finite()), largest);
    EXPECT_EQ(to_double(format, 1), least);
  }
}

TEST(Names, RefusalsNameTheCause) {
  for (const auto& [name, cause] : {std::pair("fp8", "ambiguous; choose from e5m2, e4m3fn"),
                                    {"E4M3", "ambiguous"},
                                    {"f17", "unknown format 'f17'; choose from f64"},
                                    {"", "unknown format"},
                                    {"binary8p4", "signed or unsigned"},
                                    {"binary8p8se", "1 to 11 exponent bits"},
                                    {"binary2p1se", "3 bits or more"},
                                    {"custom:", "start with"},
                                    {"custom:e12m3", "1 to 11"},
                                    {"custom:e4m0", "a fraction bit"},
                                    {"custom:e4m3,bias=2000", "range of f64"},
                                    {"custom:e4m3,bias=x", "cannot read 'bias=x'"},
                                    {"custom:e4m3,bias=1,bias=2", "twice"},
                                    {"custom:e4m3,specials=fnuz,unsigned", "a sign"},
                                    {"custom:e4m3,specials=odd", "ieee, fn, fnuz, none"}}) {
    EXPECT_NE(refusal(name).find(cause), std::string::npos) << refusal(name);
  }
}

}  // namespace
}  // namespace castcheck
