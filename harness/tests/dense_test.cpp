#include "harness/engine/dense.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstring>

#include "harness/engine/words.hpp"
#include "oracles/named_rules.hpp"

namespace castcheck {
namespace {

using Kind = Layout::Kind;

struct Trial {
  Format from;
  Format to;
  Layout layout;
  std::optional<std::string> rule;
};

std::vector<Trial> trials() {
  return {
      {kF32, kBf16, {Kind::kCode, 2}},
      {kF32, kBf16, {Kind::kCode, 8}},
      {kF32, kBf16, {Kind::kValue, 4}},
      {kF32, kTf32, {Kind::kCode, 4}},
      {kF32, kF16, {Kind::kValue, 8}},
      {kF32, kE4m3fn, {Kind::kCode, 1}},
      {kF32, kE5m2fnuz, {Kind::kCode, 1}},
      {kF32, kE2m1fn, {Kind::kValue, 4}},
      {kF32, kE8m0fnu, {Kind::kCode, 1}},
      {kF32, {8, 15, 127}, {Kind::kCode, 4}},
      {kF32, kF64, {Kind::kValue, 8}},
      {kF32, kF64, {Kind::kValue, 4}},
      {kF32, kI32, {Kind::kSigned, 4}},
      {kF32, kI32, {Kind::kValue, 4}},
      {kF32, kI8, {Kind::kSigned, 4}, "saturate"},
      {kF32, kU32, {Kind::kSigned, 8}},
      {kF32, kI64, {Kind::kValue, 8}},
      {kF32, kBool, {Kind::kCode, 1}},
      {kI32, kF32, {Kind::kValue, 4}},
      {kI32, kI8, {Kind::kCode, 1}},
      {kU32, kI64, {Kind::kCode, 8}},
      {kI32, kI16, {Kind::kSigned, 2}, "checked"},
  };
}

// Right outputs, some of them spoiled: one in `rarity` is noise, or is off in one bit.
std::vector<std::byte> outputs_for(const Conversion& conversion, const Layout& layout,
                                   const AllInputs& inputs, std::uint64_t rarity) {
  const auto& [from, to, rules] = conversion;
  const Format carrier = layout.carrier(to);
  std::vector<std::byte> raws(inputs.size() * layout.bytes);
  for (std::uint64_t at = 0; at < inputs.size(); ++at) {
    const std::uint64_t code = expect(from, inputs.at(at), to, rules.front()).code;
    std::uint64_t raw = carrier == to ? to.word(code) : expect(to, code, carrier, {}).code;
    const std::uint64_t draw = mix(inputs.at(at));
    if (draw % rarity == 0)
      raw = draw >> 63 == 0 ? mix(draw) : raw ^ (std::uint64_t{1} << (mix(draw) % 64));
    std::memcpy(&raws[at * layout.bytes], &raw, layout.bytes);
  }
  return raws;
}

std::vector<std::uint64_t> numbers_in(const Tallies& tallies) {
  std::vector<std::uint64_t> numbers;
  for (const Tally& tally : tallies) {
    numbers.push_back(tally.digest);
    for (const ClassTally& one : tally.classes) {
      numbers.insert(numbers.end(), {one.inputs, one.mismatches});
      for (const Mismatch& example : one.examples.items())
        numbers.insert(numbers.end(), {example.input, key_of(example.got)});
    }
    for (const Choice& choice : tally.choices) {
      numbers.insert(numbers.end(), {choice.inputs, choice.signalling});
      for (const Output& output : choice.outputs.items()) numbers.push_back(key_of(output));
    }
  }
  return numbers;
}

void expect_equal_tallies(const Conversion& conversion, const Layout& layout, std::uint64_t middle,
                          std::uint64_t rarity) {
  constexpr std::uint64_t kReach = 2500;
  const AllInputs inputs(conversion.from, {{middle - std::min(middle, kReach),
                                            std::min(middle + kReach, low_bits(32))}});
  const std::vector<std::byte> raws = outputs_for(conversion, layout, inputs, rarity);
  Tallies want;
  Judge judge(conversion, inputs, want);
  for (std::uint64_t at = 0; at < inputs.size(); ++at) {
    const std::uint64_t raw = load_word(raws.data(), at, layout.bytes);
    judge.add(at, at + 1, read_output(layout, raw, conversion.to));
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    Tallies got;
    DenseJudge dense(conversion, inputs, layout, got);
    const std::size_t cut = 1 + (mix(middle) % 1500);
    dense.add(0, raws.data(), cut);
    dense.add(cut, &raws[cut * layout.bytes], inputs.size() - cut);
    hwy::SetSupportedTargetsForTest(0);
    ASSERT_EQ(numbers_in(got), numbers_in(want))
        << name_of(conversion.from) << " to " << name_of(conversion.to) << " around " << middle
        << " with " << hwy::TargetName(target);
  }
}

TEST(DenseJudge, LeavesTheJudgesTalliesWithEveryInstructionSet) {
  for (const auto& [from, to, layout, rule] : trials()) {
    Conversion conversion{from, to, {}};
    for (const NamedRule& one : resolve({rule, {}}, from, to)) conversion.rules.push_back(one.rule);
    std::vector<std::uint64_t> middles{0,          0x00800000, 0x3f808000, 0x4b000000,
                                       0x7f800000, 0x80000000, 0xcb123456, 0xffffffff};
    for (const bool negative : {false, to.is_signed})
      middles.push_back(expect(to, to.extreme(negative), from, {}).code);
    for (const std::uint64_t middle : middles) {
      for (const std::uint64_t rarity : {1, 50, 1 << 30})
        expect_equal_tallies(conversion, layout, middle, rarity);
    }
  }
}

}  // namespace
}  // namespace castcheck
