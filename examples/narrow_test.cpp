#include "narrow.hpp"

#include <castcheck/gtest.hpp>
#include <castcheck/oracle.hpp>

TEST(Narrow, Bf16IsRightForEveryFloat) {
  EXPECT_TRUE(castcheck::conforms([](float x) { return narrow::to_bf16(x); }, "f32", "bf16"));
}

TEST(Narrow, E4m3IsRightForEveryFloat) {
  EXPECT_TRUE(castcheck::conforms([](float x) { return narrow::to_e4m3(x); }, "f32", "e4m3fn",
                                  {.rule = "saturate"}));
}

TEST(Narrow, E4m3Saturates) {
  constexpr auto kCode = castcheck::encode(1000.0F, castcheck::kE4m3fn, castcheck::kSaturate);
  static_assert(castcheck::value_of<float>(castcheck::kE4m3fn, kCode) == 448);
  EXPECT_EQ(narrow::to_e4m3(1000.0F), kCode);
}
