// Judging, diagnosis and differences under seeded rules, against a walk over every input.
#include <gtest/gtest.h>

#include "oracles/diagnosis/diagnoser.hpp"
#include "oracles/difference.hpp"
#include "oracles/named_rules.hpp"
#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

constexpr Format kSource{.exponent_bits = 6, .fraction_bits = 6, .bias = 31};
constexpr std::uint64_t kInputs = 1 << 13;

struct Codes {
  static std::uint64_t size() { return kInputs; }
  static std::uint64_t at(std::uint64_t position) { return position; }
  static std::uint64_t count_through(std::uint64_t code) { return code + 1; }
};
constexpr Codes kCodes;

// Up to three parts away from IEEE's.
Claim seeded_claim(std::uint64_t seed) {
  const auto draw = [&](std::size_t count) { return (seed = mix(seed)) % count; };
  const std::array targets{
      kE5m2, kE4m3fn, kE4m3fnuz, kE2m1fn, kUe4m3, kE8m0fnu, parse_format("binary8p4se")};
  Claim claim{kSource, targets.at(draw(targets.size())), {}};
  // From `via` on, the parts make another kind of cast, which no search offers.
  const std::span parts(rule_parts().begin(),
                        std::ranges::find(rule_parts(), "via", &RulePart::name));
  for (int change = 0; change < 3; ++change) {
    const RulePart& part = parts[draw(parts.size())];
    std::string value = part.choices[draw(part.choices.size())];
    if (part.name == "clamp") value = value_text(claim.to, claim.to.max_finite() - 1 - draw(3));
    const Rule rule = with_parts(claim.rule, {{part.name, value}}, claim.to);
    if (obstacle(rule, claim.from, claim.to).empty() && value != "any" && value != "as-nan" &&
        value != "signed-or-positive")
      claim.rule = rule;
  }
  return claim;
}

Output follow(const Claim& claim, std::uint64_t input) {
  return {claim.expect(decode(kSource, input)).code};
}

std::vector<Ramp> trace_of(const Claim& claim) {
  std::vector<Ramp> trace;
  for (std::uint64_t input = 0; input < kInputs; ++input)
    append(trace, {input, follow(claim, input)});
  return trace;
}

Observed observed(const std::vector<Ramp>& trace, const Format& to) {
  return observe(trace, kSource, to, InputView::of(kCodes));
}

std::uint64_t count_wrong(const Claim& claim, const Claim& subject) {
  std::uint64_t wrong = 0;
  for (std::uint64_t input = 0; input < kInputs; ++input) {
    wrong += claim.accepts(decode(kSource, input), follow(subject, input)) ? 0 : 1;
  }
  return wrong;
}

TEST(Diagnosis, CountsEveryMismatchAndFindsTheRuleThatASubjectFollows) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const Claim subject = seeded_claim(seed);
    const Claim declared{kSource, subject.to, {}};
    SCOPED_TRACE(fmt::format("{} {}", name_of(subject.to),
                             fmt::join(options_for(simplest_name(subject.rule, subject.to)), " ")));
    const std::vector<Ramp> trace = trace_of(subject);
    const Observed all = observed(trace, subject.to);
    const Diagnoser diagnoser(declared, Layout::Kind::kCode, all, &all);
    EXPECT_EQ(diagnoser.attribute(all, 0, kInputs).inputs(), count_wrong(declared, subject));
    const std::optional<Claim>& fit = diagnoser.exact_fit();
    EXPECT_TRUE(fit && fit->to == subject.to && count_wrong(*fit, subject) == 0);
  }
}

TEST(Judge, SkipsAheadRightlyUnderAnyRule) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const Claim claim = seeded_claim(seed);
    const Claim subject{kSource, claim.to, with_rounding(kSaturate, Rounding::kTowardZero)};
    const Conversion conversion{kSource, claim.to, {claim.rule}};
    Tallies tallies;
    Judge judge(conversion, kCodes, tallies);
    observed(trace_of(subject), claim.to).each_run(0, kInputs, [&](const castcheck::Run& run) {
      judge.add(run.begin, run.end, run.output);
      return true;
    });
    EXPECT_EQ(tallies[0].mismatches(), count_wrong(claim, subject)) << seed;
  }
}

TEST(Difference, RangesHoldExactlyTheInputsThatDiffer) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Claim a = seeded_claim(seed);
    const Claim b{kSource, a.to, kSaturate};
    std::vector<bool> covered(kInputs);
    each_difference({kSource, a.to, {a.rule}}, observed(trace_of(a), a.to),
                    observed(trace_of(b), a.to), [&](const Difference& range) {
                      EXPECT_EQ(range.inputs, range.last - range.first + 1);
                      for (std::uint64_t input = range.first; input <= range.last; ++input) {
                        covered[input] =
                            range.a == follow(a, input) && range.b == follow(b, input) &&
                            range.is_open == a.accepts(decode(kSource, input), range.b);
                      }
                    });
    for (std::uint64_t input = 0; input < kInputs; ++input) {
      ASSERT_EQ(covered[input], follow(a, input) != follow(b, input)) << seed << " " << input;
    }
  }
}

TEST(Extent, DoesNotDependOnHowTheInputsWereSharedOut) {
  const auto ranges = [](std::uint64_t rarity, std::uint64_t share) {
    Extent total;
    for (std::uint64_t begin = 0; begin < kInputs; begin += share) {
      Extent part;
      for (std::uint64_t code = begin; code < begin + share; ++code) {
        if (mix(code) % rarity == 0) part.add(kSource, {code, code, 1});
      }
      total.merge(kSource, part);
    }
    std::vector<std::array<std::uint64_t, 3>> all;
    for (const CountedRange& one : total.ranges(kSource, InputView::of(kCodes)))
      all.push_back({one.first, one.last, one.count});
    return all;
  };
  for (const std::uint64_t rarity : {2, 50, 300, 1000})
    EXPECT_EQ(ranges(rarity, 256), ranges(rarity, kInputs));
  for (const auto& [first, last, count] : ranges(1000, 256)) EXPECT_EQ(first, last);
}

}  // namespace
}  // namespace castcheck
