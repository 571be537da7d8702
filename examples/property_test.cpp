#include <castcheck/rapidcheck.hpp>

#include "narrow.hpp"

RC_GTEST_PROP(Narrow, E4m3IsRightOnHardCases, ()) {
  castcheck::assert_conforms(narrow::to_e4m3, "f32", "e4m3fn", {.rule = "saturate"});
}

RC_GTEST_PROP(Narrow, E4m3IsSymmetric, ()) {
  const float x = *castcheck::gen::value<float>(castcheck::kE4m3fn);
  RC_ASSERT((narrow::to_e4m3(x) ^ narrow::to_e4m3(-x)) == 0x80);
}
