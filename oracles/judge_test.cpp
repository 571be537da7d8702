#include "oracles/judge.hpp"

#include <gtest/gtest.h>

#include "oracles/rule_parts.hpp"
#include "oracles/trace.hpp"

namespace castcheck {
namespace {

struct Codes {
  std::uint64_t count;

  std::uint64_t size() const { return count; }
  static std::uint64_t at(std::uint64_t position) { return position; }
  static std::uint64_t count_through(std::uint64_t code) { return code + 1; }
};

// Judges a subject in runs of equal outputs, cut at every multiple of `cut` as well.
template <class Subject>
Tally judged(const Conversion& conversion, std::uint64_t cut, Subject subject) {
  const Codes codes{std::uint64_t{1} << conversion.from.bits()};
  Tallies tallies;
  Judge judge(conversion, codes, tallies);
  std::uint64_t begin = 0;
  for (std::uint64_t end = 1; end <= codes.size(); ++end) {
    if (end < codes.size() && end % cut != 0 && subject(end) == subject(begin)) continue;
    judge.add(begin, end, subject(begin));
    begin = end;
  }
  return tallies[0];
}

TEST(Judge, SkippingAheadCountsWhatEachInputWould) {
  for (const char* source :
       {"f16", "bf16", "e4m3fn", "e5m2fnuz", "e8m0fnu", "custom:e4m9,specials=fn"}) {
    for (const NamedFormat& target : float_formats()) {
      for (std::size_t direction = 0; direction < kRoundingNames.all.size(); ++direction) {
        const Format from = parse_format(source);
        const Format& to = target.format;
        const Conversion conversion{from, to, {{.rounding = static_cast<Rounding>(direction)}}};
        // Long runs that are right only in part.
        const auto subject = [&](std::uint64_t input) {
          return Output{
              expect(from, input, to, with_rounding(kSaturate, Rounding::kTowardZero)).code};
        };
        Tally want;
        for (std::uint64_t input = 0; input <= low_bits(from.bits()); ++input) {
          ClassTally& counts = want[conversion.classify(input)];
          ++counts.inputs;
          if (!accepts(expect(from, input, to, conversion.rules[0]), subject(input), to))
            ++counts.mismatches;
        }
        const Tally got = judged(conversion, 1 << 20, subject);
        for (std::size_t i = 0; i < want.classes.size(); ++i) {
          ASSERT_EQ(got.classes[i].inputs, want.classes[i].inputs) << source << " " << target.name;
          ASSERT_EQ(got.classes[i].mismatches, want.classes[i].mismatches)
              << source << " " << target.name;
        }
      }
    }
  }
}

Output right_e5m2(std::uint64_t input) { return {expect(kF16, input, kE5m2, {}).code}; }

template <class Subject>
std::uint64_t digest(Subject subject, std::uint64_t cut = 1 << 20) {
  return judged({kF16, kE5m2, {Rule{}}}, cut, subject).digest;
}

TEST(Digest, DoesNotDependOnCutsOrOnWhichNan) {
  EXPECT_EQ(digest(right_e5m2, 1), digest(right_e5m2));
  EXPECT_EQ(digest(right_e5m2, 777), digest(right_e5m2));
  EXPECT_EQ(digest([](std::uint64_t x) { return kF16.is_nan(x) ? Output{0xfd} : right_e5m2(x); }),
            digest(right_e5m2));
}

TEST(Digest, TellsWhichInputIsWrongAndHow) {
  const auto wrong_at = [](std::uint64_t input, std::uint64_t code) {
    return digest([=](std::uint64_t x) { return x == input ? Output{code} : right_e5m2(x); });
  };
  EXPECT_NE(wrong_at(0x3c01, 7), digest(right_e5m2));
  EXPECT_NE(wrong_at(0x3c01, 7), wrong_at(0x3c02, 7));
  EXPECT_NE(wrong_at(0x3c01, 7), wrong_at(0x3c01, 8));
}

TEST(Lowest, KeepsTheLowestDistinctItems) {
  Lowest<Output, 3> lowest;
  for (const std::uint64_t code : {9, 4, 4, 7, 8, 1, 7}) lowest.offer({code});
  EXPECT_TRUE(std::ranges::equal(lowest.items(), std::array{Output{1}, Output{4}, Output{7}}));
}

TEST(Trace, RampsHoldEveryStep) {
  std::vector<Step> steps;
  std::vector<Ramp> trace;
  for (std::uint64_t input = 0; input <= 0xffff; ++input) {
    const Step step{input,
                    input == 0x1234 ? Output{0, Output::Kind::kUnwritten} : right_e5m2(input)};
    append(trace, step);
    if (steps.empty() || steps.back().output != step.output) steps.push_back(step);
  }
  std::vector<Step> unpacked;
  for (const Ramp& ramp : trace) {
    for (std::uint64_t k = 0; k < ramp.steps; ++k) unpacked.push_back(ramp.at(k));
  }
  EXPECT_EQ(unpacked, steps);
  EXPECT_LT(trace.size(), 16);
}

}  // namespace
}  // namespace castcheck
