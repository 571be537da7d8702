// The values that matter to a block, and random blocks made of them.
#pragma once

#include <span>
#include <vector>

#include "generators/hard_cases.hpp"
#include "oracles/blocks/oracle.hpp"

namespace castcheck {

// Its codes are a format's values and the midpoints between them, to the end of its last binade.
constexpr Format half_steps(const Format& format) {
  return {format.exponent_bits, format.fraction_bits + 1, format.bias, Specials::kNone};
}
constexpr std::uint64_t half_step_count(const Format& format) {
  return static_cast<std::uint64_t>(format.max_exponent() + format.bias + 1)
         << (format.fraction_bits + 1);
}

// The wide magnitude nearest to one of those times `unit`. It may be the largest for want of range.
constexpr std::uint64_t half_step(const BlockClaim& claim, const Format& format, std::uint64_t step,
                                  const Value& unit) {
  return expect(product(decode(half_steps(format), step), unit), claim.wide, kSaturate).code;
}

// The maximum that NVFP4's recipe takes to a value or a midpoint of its scale.
constexpr std::uint64_t nv_maximum(const BlockClaim& claim, std::uint64_t step) {
  return half_step(claim, kUe4m3, step,
                   product(largest_of(claim.element), decode(kF32, claim.tensor_scale)));
}

constexpr std::uint64_t with_random_sign(const Format& format, std::uint64_t magnitude,
                                         std::uint64_t noise) {
  return magnitude | (noise >> 63 == 0 ? 0 : format.sign_bit());
}

template <class Random>
void fill_random_values(const BlockClaim& claim, std::span<std::uint64_t> block, Random& random) {
  const Format& wide = claim.wide;
  const auto beside = [&](std::uint64_t magnitude, std::uint64_t most) {
    const std::uint64_t noise = random();
    Dice dice(noise);
    const std::uint64_t distance = edge_bits(dice.roll(wide.fraction_bits), dice, noise);
    return std::min(
        dice.roll(2) == 0 ? magnitude + distance : magnitude - std::min(magnitude, distance), most);
  };
  const Format precise{wide.exponent_bits, claim.element.fraction_bits, wide.bias};
  std::uint64_t maximum = hard_input(wide, precise, random) & wide.magnitude_mask();
  if (maximum > wide.max_finite()) maximum = random() % wide.infinity();
  if (claim.blocking == Blocking::kNv && random() % 4 != 0)
    maximum = beside(nv_maximum(claim, random() % half_step_count(kUe4m3)), wide.max_finite());
  const Value unit = unit_of(claim, expect_scale(claim, maximum).low);
  for (std::uint64_t& word : block) {
    const std::uint64_t noise = random();
    const std::uint64_t step = noise % half_step_count(claim.element);
    word =
        with_random_sign(wide, beside(half_step(claim, claim.element, step, unit), maximum), noise);
  }
  block[random() % block.size()] = with_random_sign(wide, maximum, random());
  if (random() % 16 == 0) block[random() % block.size()] = hard_input(wide, precise, random);
}

// The words of one call, in blocks that have nothing to do with each other.
template <class Random>
std::vector<std::uint64_t> random_call(const BlockClaim& claim, Random& random) {
  Dice dice(random());
  const std::size_t blocks = 1 + dice.roll(std::array{2, 9, 40, 130}[dice.roll(4)]);
  const std::size_t lack = claim.ragged && dice.roll(2) == 0 ? random() % claim.size() : 0;
  std::vector<std::uint64_t> words((blocks * claim.size()) - lack);
  for (std::size_t first = 0; first < words.size(); first += claim.size()) {
    const auto block =
        std::span(words).subspan(first, std::min(claim.size(), words.size() - first));
    if (claim.quantises) {
      fill_random_values(claim, block, random);
      continue;
    }
    const std::uint64_t scale = random() & claim.scale().magnitude_mask();
    for (std::uint64_t& word : block)
      word = coded_word(scale, random() & low_bits(claim.element.bits()));
  }
  return words;
}

}  // namespace castcheck
