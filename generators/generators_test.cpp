#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "generators/all_inputs.hpp"
#include "generators/directed.hpp"
#include "generators/shuffle.hpp"
#include "oracles/names.hpp"
#include "oracles/oracle.hpp"

namespace castcheck {
namespace {

bool holds(const DirectedInputs& inputs, std::uint64_t code) {
  return inputs.at(inputs.count_through(code) - 1) == code;
}

TEST(Directed, IsSortedDistinctAndConsistent) {
  for (const auto& [from, to] :
       {std::pair(kF32, kE4m3fn),
        {kF64, kE2m1fn},
        {kF64, kF32},
        {kF32, kF64},
        {kTf32, kE8m0fnu},
        {kE2m1fn, kF32},
        {parse_format("custom:e6m20,unsigned,nozero,specials=fn"), kF16}}) {
    const DirectedInputs inputs(from, to, whole_domain(from));
    std::vector<std::uint64_t> words(inputs.size());
    inputs.fill(0, std::span(words).first(7));
    inputs.fill(7, std::span(words).subspan(7));
    for (std::uint64_t i = 0; i < inputs.size(); ++i) {
      ASSERT_EQ(words[i], from.word(inputs.at(i)));
      ASSERT_EQ(inputs.count_through(inputs.at(i)), i + 1);
      if (i > 0) {
        ASSERT_EQ(inputs.count_through(inputs.at(i) - 1), i);
      }
    }
    EXPECT_EQ(inputs.at(inputs.size() - 1), low_bits(from.bits()));
  }
}

TEST(Directed, HasEveryValueAndMidpointPlusAndMinusEachLowerBit) {
  for (const Format& from : {kF32, kF64}) {
    for (const Format& to : {kF16, kE4m3fn, kE2m1fn}) {
      const DirectedInputs inputs(from, to, whole_domain(from));
      Format finer = to;  // Its codes are the target's values and midpoints.
      ++finer.fraction_bits;
      finer.specials = Specials::kNone;
      for (std::uint64_t magnitude = 1; magnitude <= (2 * to.max_finite()) + 1; ++magnitude) {
        const std::uint64_t point = expect(finer, magnitude, from, {}).code | from.sign_bit();
        ASSERT_TRUE(holds(inputs, point));
        for (int bit = 0; bit < from.fraction_bits - finer.fraction_bits; ++bit) {
          ASSERT_TRUE(holds(inputs, point + (std::uint64_t{1} << bit)));
          ASSERT_TRUE(holds(inputs, point - (std::uint64_t{1} << bit)));
        }
      }
    }
  }
}

TEST(Directed, HasTheSpecialValuesAndEveryExponent) {
  for (const Format& to : {kE2m1fn, kBf16, kF32}) {
    const DirectedInputs inputs(kF64, to, whole_domain(kF64));
    for (std::uint64_t top = 0; top < 4096; ++top) {
      ASSERT_TRUE(holds(inputs, top << 52));
      ASSERT_TRUE(holds(inputs, (top << 52) | low_bits(52)));
    }
    for (int bit = 0; bit < 52; ++bit) {
      ASSERT_TRUE(holds(inputs, kF64.infinity() | (std::uint64_t{1} << bit)));
      ASSERT_TRUE(holds(inputs, std::uint64_t{1} << bit));
    }
  }
}

TEST(Directed, AWideTargetGetsTiesOfBothParities) {
  const DirectedInputs inputs(kF64, kF32, whole_domain(kF64));
  for (const double x :
       {1 + 0x1p-24, 1 + 0x3p-24, 1 + 0x1p-24 + 0x1p-52, 0x1.ffffffp127, 0x1p-150}) {
    EXPECT_TRUE(holds(inputs, std::bit_cast<std::uint64_t>(x))) << x;
  }
}

TEST(Shuffle, VisitsEveryInput) {
  for (const auto& [from, to] :
       {std::pair(kF32, kBf16), {kF32, kE5m2}, {kF16, kF32}, {kE2m1fn, kF16}}) {
    const DirectedInputs inputs(from, to, whole_domain(from));
    const Shuffle shuffle(inputs, from);
    std::vector<bool> seen(inputs.size());
    for (std::uint64_t batch = 0; batch < shuffle.batches(); ++batch) {
      std::vector<std::uint64_t> positions;
      for (const auto& [position, length] : shuffle.strips(batch)) {
        for (std::size_t i = 0; i < length; ++i) positions.push_back(position + i);
      }
      ASSERT_EQ(positions.size(), Shuffle::kBatch);
      std::size_t at = 0;
      for (const Shuffle::Call& call : Shuffle::calls(batch)) {
        for (const std::uint16_t i : shuffle.order(batch).subspan(at, call.length))
          seen.at(positions[i]) = true;
        at += call.length;
      }
    }
    EXPECT_EQ(std::count(seen.begin(), seen.end(), false), 0);
  }
}

TEST(Shuffle, EvenTheSmallestSetMeetsEveryTailAndOffset) {
  const DirectedInputs inputs(kE2m1fn, kF32, whole_domain(kE2m1fn));
  std::set<std::size_t> tails;
  std::set<std::size_t> offsets;
  for (std::uint64_t batch = 0; batch < Shuffle(inputs, kE2m1fn).batches(); ++batch) {
    for (const Shuffle::Call& call : Shuffle::calls(batch)) {
      tails.insert(call.length % 64);
      offsets.insert(call.output_offset);
    }
  }
  EXPECT_EQ(tails.size(), 64);
  EXPECT_EQ(offsets.size(), Shuffle::kMaxOffset);
}

template <class Inputs>
std::vector<std::uint64_t> codes_of(const Inputs& inputs) {
  std::vector<std::uint64_t> codes;
  for (std::uint64_t position = 0; position < inputs.size(); ++position) {
    codes.push_back(inputs.at(position));
    EXPECT_EQ(inputs.count_through(codes.back()), position + 1);
    EXPECT_EQ(codes.back() == 0 ? 0 : inputs.count_through(codes.back() - 1), position);
  }
  return codes;
}

TEST(Domain, KeepsTheDirectedInputsInsideItAndAddsItsEnds) {
  for (const auto& [from, to] :
       {std::pair(kF32, kE4m3fn), {kF64, kE2m1fn}, {kF32, kTf32}, {kF16, kE5m2}}) {
    const std::vector<std::uint64_t> all = codes_of(DirectedInputs(from, to, whole_domain(from)));
    for (const char* text : {"finite", "non-negative", "-3.3..1.7", "-9..-1.1", "1.3001..1.302"}) {
      const Domain domain = parse_domain(text, from);
      std::set<std::uint64_t> want;
      for (const auto& [first, last] : domain) {
        want.insert({first, last});
        want.insert(std::ranges::lower_bound(all, first), std::ranges::upper_bound(all, last));
      }
      EXPECT_TRUE(std::ranges::equal(codes_of(DirectedInputs(from, to, domain)), want)) << text;
      if (from == kF16) {
        EXPECT_TRUE(std::ranges::equal(codes_of(AllInputs(from, domain)), want)) << text;
      }
    }
  }
}

}  // namespace
}  // namespace castcheck
