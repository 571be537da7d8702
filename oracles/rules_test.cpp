// Known answers for the parts of a rule and for each authority, from their own documents.
#include <gtest/gtest.h>

#include "oracles/named_rules.hpp"
#include "oracles/numbers.hpp"
#include "oracles/output.hpp"

namespace castcheck {
namespace {

// "RULE [PART=VALUE...]"
Rule rule_for(const std::string& text, const Format& to) {
  Declaration declaration;
  for (const std::string& word : split(text, ' ')) {
    const std::vector<std::string> sides = split(word, '=');
    if (sides.size() == 1) declaration.rule = word;
    if (sides.size() == 2) declaration.parts[sides[0]] = sides[1];
  }
  return resolve(declaration, kF32, to).front().rule;
}

// Every code that is right, or "any".
std::string right_codes(const std::string& rule, const char* target, const char* input) {
  const Format to = parse_format(target);
  const Expected expected = expect(kF32, parse_input(input, kF32).code, to, rule_for(rule, to));
  std::vector<std::uint64_t> codes;
  for (std::uint64_t code = 0; code <= low_bits(to.bits()); ++code) {
    if (accepts(expected, {code}, to)) codes.push_back(code);
  }
  return codes.size() > low_bits(to.bits()) ? "any" : fmt::format("{:x}", fmt::join(codes, " "));
}

struct Known {
  const char* rule;
  const char* to;
  const char* input;
  const char* codes;
};

void expect_all(std::initializer_list<Known> cases) {
  for (const auto& [rule, to, input, codes] : cases) {
    EXPECT_EQ(right_codes(rule, to, input), codes) << rule << ", " << input << " to " << to;
  }
}

TEST(Rules, EachPartOnItsOwn) {
  expect_all({{"ieee overflow=saturate", "e5m2", "1e9", "7b"},
              {"ieee overflow=saturate", "e5m2", "inf", "7c"},
              {"ieee overflow=nan", "e5m2", "1e9", "7d 7e 7f fd fe ff"},
              {"ieee overflow=infinity round=toward-zero", "e5m2", "-65536", "fc"},
              {"ieee infinity=saturate", "e5m2", "-inf", "fb"},
              {"ieee infinity=saturate", "e5m2", "1e9", "7c"},
              {"ieee threshold=exact", "e5m2", "57344", "7b"},
              {"ieee threshold=exact", "e5m2", "57345", "7c"},
              {"ieee clamp=224", "e4m3fnuz", "-233", "fe"},
              {"ieee clamp=224", "e4m3fnuz", "inf", "80"},
              {"saturate clamp=224", "e4m3fnuz", "inf", "7e"},
              {"ieee clamp=224 overflow=nan", "e4m3fnuz", "233", "80"},
              {"ieee nan=sign", "e5m2", "-nan", "fd fe ff"},
              {"ieee nan=0x7d", "e5m2", "-nan", "7d"},
              {"ieee nan=max", "e2m1fn", "-nan", "7"},
              {"ieee nan=signed-max", "e2m1fn", "-nan", "f"},
              {"ieee nan=zero", "e5m2", "-nan", "0"},
              {"ieee nan=any", "e5m2", "nan", "any"},
              {"ieee flush=inputs", "bf16", "0x807fffff", "8000"},
              {"ieee flush=inputs", "f16", "1e-6", "11"},
              {"ieee flush=outputs", "f16", "-1e-6", "8000"},
              {"ieee flush=outputs", "f16", "0x1.fffffep-15", "0 400"},
              {"ieee flush=outputs", "f16", "0x1p-14", "400"},
              {"ieee flush=both round=up", "f16", "0x00000001", "0"},
              {"ieee zero=positive", "f16", "-1e-9", "0"},
              {"ieee zero=any", "f16", "0", "0 8000"},
              {"ieee negative=zero", "f16", "-inf", "0"},
              {"ieee negative=magnitude round=up", "f16", "-1.0001", "3c01"},
              {"ieee negative=nan", "e8m0fnu", "-0", "ff"},
              {"ieee underflow=least", "e8m0fnu", "0", "0"},
              {"ieee underflow=nan", "e8m0fnu", "0x1p-128", "ff"}});
}

TEST(Rules, OcpAndOnnx) {
  expect_all({{"ocp-saturate", "e5m2", "-inf", "fb"},
              {"ocp-saturate", "e2m1fn", "nan", "any"},
              {"ocp-nosat", "e4m3fn", "464", "7e"},
              {"ocp-nosat", "e4m3fn", "465", "7f ff"},
              {"onnx-23", "e4m3fnuz", "inf", "80"},
              {"onnx-23", "e4m3fnuz", "1e9", "7f"},
              {"onnx-24", "e4m3fnuz", "inf", "7f"},
              {"onnx-19-nosat", "e4m3fn", "-inf", "ff"},
              {"onnx-19-nosat", "e4m3fn", "-1e9", "7f ff"},
              {"onnx-19-nosat", "e5m2", "nan", "7d 7e 7f"},
              {"onnx-25-nosat", "e2m1fn", "-nan", "7"},
              {"onnx-24", "e8m0fnu", "1.125", "80"},
              {"onnx-24", "e8m0fnu", "0", "0"},
              {"onnx-24", "e8m0fnu", "inf", "fe"},
              {"onnx-24", "e8m0fnu", "-1", "any"},
              {"onnx-24-nosat", "e8m0fnu", "3", "81"},
              {"onnx-24-nosat", "e8m0fnu", "0", "ff"},
              {"onnx-24-nosat", "e8m0fnu", "0x1.1p-127", "0"},
              {"onnx-24-nosat", "e8m0fnu", "0x1.1p127", "ff"}});
}

// What each converter to e8m0 is known to do, with - where the code is left open. torch and
// ml_dtypes also round 0x1.4p-127 up, away from the nearer value, which no rule allows.
TEST(Rules, EachWayToMakeAScale) {
  const std::array inputs{"0",   "-0", "-1",        "0x1p-130",  "0x1.4p-127", "1.125",
                          "1.5", "3",  "0x1.4p127", "0x1.8p127", "inf",        "nan"};
  const std::map<std::string, std::string> ways{
      {"ieee negative=magnitude underflow=least", "0 0 7f 0 0 7f 80 81 fe ff ff ff"},  // torch
      {"ieee negative=nan", "- ff ff 0 0 7f 80 81 fe ff ff ff"},                       // ml_dtypes
      {"cuda-satfinite", "0 0 7f 0 1 80 80 81 fe fe fe ff"},
      {"cuda-nosat", "0 0 7f 0 1 80 80 81 ff ff ff ff"},
      {"cuda-satfinite round=toward-zero", "0 0 7f 0 0 7f 7f 80 fe fe fe ff"},
      {"cuda-nosat round=toward-zero", "0 0 7f 0 0 7f 7f 80 fe fe ff ff"},
      {"onnx-24", "0 - - 0 1 80 80 81 fe fe fe ff"},
      {"onnx-24 round=down", "0 - - 0 0 7f 7f 80 fe fe fe ff"},
      {"onnx-24 round=nearest-away", "0 - - 0 0 7f 80 81 fe fe fe ff"},
      {"onnx-24-nosat", "ff - - ff 0 7f 80 81 ff ff ff ff"},
      {"onnx-24-nosat round=up", "ff - - ff 1 80 80 81 ff ff ff ff"},
      {"onnx-24-nosat round=down", "ff - - ff 0 7f 7f 80 fe fe ff ff"}};
  for (const auto& [rule, codes] : ways) {
    std::vector<std::string> got;
    for (const char* input : inputs) {
      if (got.emplace_back(right_codes(rule, "e8m0fnu", input)) == "any") got.back() = "-";
    }
    EXPECT_EQ(got, split(codes, ' ')) << rule;
  }
  expect_all({{"saturate", "ue4m3", "464", "7e"},
              {"saturate", "ue4m3", "inf", "7e"},
              {"ieee", "ue4m3", "464", "7e"},
              {"ieee", "ue4m3", "465", "7f"},
              {"ieee", "ue4m3", "0x1p-10", "0"},
              {"ieee", "ue4m3", "0x1.1p-10", "1"},
              {"ieee", "ue4m3", "-1", "any"},
              {"saturate negative=magnitude", "ue4m3", "-1", "38"}});
}

TEST(Rules, Gpus) {
  expect_all({{"cuda", "bf16", "-nan", "7fff"},
              {"cuda-satfinite", "e3m2fn", "-nan", "1f"},
              {"cuda-satfinite", "e8m0fnu", "-1.125", "80"},
              {"cuda-nosat", "e8m0fnu", "0x1.1p127", "ff"},
              {"cuda-nosat round=toward-zero", "e8m0fnu", "0x1.8p127", "fe"},
              {"cuda-nosat round=toward-zero", "e8m0fnu", "inf", "ff"},
              {"ptx round=nearest-away", "tf32", "0x1.002p0", "1fc01"},
              {"ptx-satfinite", "f16", "inf", "7bff"},
              {"ptx-relu", "f16", "-1", "0"},
              {"ptx-relu", "f16", "-0", "0 8000"},
              {"ptx-relu", "f16", "1e-9", "0"},
              {"hip-satfinite", "e5m2", "inf", "7c"},
              {"hip-satfinite", "e4m3fnuz", "1e9", "7f"},
              {"hip-nosat", "e4m3fn", "449", "7f ff"}});
}

TEST(Rules, Cpus) {
  expect_all({{"x86", "f16", "0xff802001", "fe01"},
              {"x86", "bf16", "0x7f810000", "7fc1"},
              {"x86", "bf16", "0x007fffff", "0"},
              {"arm", "bf16", "0x007fffff", "80"},
              {"arm-dn", "f16", "-nan", "7e00"},
              {"arm-ahp", "custom:e5m10,specials=none", "-nan", "8000"},
              {"arm-ahp", "custom:e5m10,specials=none", "inf", "7fff"},
              {"arm-saturate", "e5m2", "inf", "7b"},
              {"riscv", "bf16", "-nan", "7fc0"},
              {"riscv", "e4m3fn", "-1e9", "7f"},
              {"riscv", "e5m2", "-inf", "fc"},
              {"riscv-saturate", "e5m2", "-nan", "7f"}});
}

TEST(Rules, P3109) {
  expect_all({{"p3109-satnone", "binary8p4se", "232", "7e"},
              {"p3109-satnone", "binary8p4se", "-233", "ff"},
              {"p3109-satnone", "binary8p4se", "-1e-9", "0"},
              {"p3109-satnone", "binary8p4se", "nan", "80"},
              {"p3109-satnone round=odd", "binary8p4se", "225", "7f"},
              {"p3109-satnone round=odd", "binary8p4ue", "1e9", "fd"},
              {"p3109-satnone", "binary8p4sf", "inf", "7f"},
              {"p3109-satnone", "binary8p4ue", "-1", "ff"},
              {"p3109-satnone", "binary8p4ue", "-1e-9", "0"},
              {"p3109-satnone round=up", "binary8p4ue", "-1", "0"},
              {"p3109-satnone round=up", "binary8p4ue", "-inf", "ff"},
              {"p3109-satpropagate", "binary8p4se", "1e9", "7e"},
              {"p3109-satpropagate", "binary8p4ue", "inf", "fe"},
              {"p3109-satpropagate", "binary8p4ue", "-inf", "0"},
              {"p3109-satfinite", "binary8p4se", "-inf", "fe"}});
}

TEST(Rules, RefusalsNameTheCause) {
  for (const auto& [rule, to, cause] :
       {std::tuple("onyx", kE5m2, "unknown rule 'onyx'; for e5m2, choose from ieee, saturate"),
        {"onnx-24", kF16, "says nothing of this target"},
        {"onnx-22", kE2m1fn, "says nothing of this target"},
        {"x86 round=up", kBf16, "does not round up to bf16; choose from nearest-even"},
        {"clamp=225", kE4m3fnuz, "not a value of e4m3fnuz; the nearest is 224"},
        {"clamp=448", kE4m3fnuz, "the nearest is 240"},
        {"clamp=-1", kF16, "above 0"},
        {"overflow=nan", kE2m1fn, "has no NaN"},
        {"overflow=infinity", kE4m3fn, "has no infinity"},
        {"flush=outputs", kE8m0fnu, "has no zero"},
        {"nan=payload", kE4m3fn, "payload"},
        {"nan=0x100", kE5m2, "does not fit"},
        {"flush=yes", kE5m2, "choose from none, inputs"}}) {
    try {
      rule_for(rule, to);
      ADD_FAILURE() << rule;
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
}

TEST(Rules, EveryNameIsListedAndItsOptionsDeclareItAgain) {
  std::string listed;
  for (const RuleFamily& family : rule_families()) listed += fmt::format(" {},", family.names);
  for (const NamedFormat& target : float_formats()) {
    for (const NamedRule& rule : rules_covering(kF32, target.format)) {
      if (!rule.name.starts_with("onnx-")) {
        EXPECT_NE(listed.find(fmt::format(" {},", rule.name)), std::string::npos) << rule.name;
      }
      const NamedRule general = simplest_name(rule.rule, target.format);
      EXPECT_EQ(resolve({general.name, general.overrides}, kF32, target.format).front().rule,
                rule.rule);
    }
  }
}

}  // namespace
}  // namespace castcheck
