#include <gtest/gtest.h>

#include <bit>
#include <set>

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
    const DirectedInputs inputs(from, to);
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
      const DirectedInputs inputs(from, to);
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
    const DirectedInputs inputs(kF64, to);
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
  const DirectedInputs inputs(kF64, kF32);
  for (const double x :
       {1 + 0x1p-24, 1 + 0x3p-24, 1 + 0x1p-24 + 0x1p-52, 0x1.ffffffp127, 0x1p-150}) {
    EXPECT_TRUE(holds(inputs, std::bit_cast<std::uint64_t>(x))) << x;
  }
}

TEST(Shuffle, VisitsEveryInput) {
  for (const auto& [from, to] :
       {std::pair(kF32, kBf16), {kF32, kE5m2}, {kF16, kF32}, {kE2m1fn, kF16}}) {
    const DirectedInputs inputs(from, to);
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
  const DirectedInputs inputs(kE2m1fn, kF32);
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

}  // namespace
}  // namespace castcheck
