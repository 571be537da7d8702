// Random inputs at which conversions tend to go wrong, and simpler ones to shrink a failure to.
// `random()` gives 64 bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>
#include <vector>

#include "oracles/stretch.hpp"

namespace castcheck {

// Deals several small choices out of one random word.
class Dice {
 public:
  explicit constexpr Dice(std::uint64_t bits) : bits_(bits) {}

  // From 0 to `sides` - 1. The top of the product is the choice, and its rest is still random.
  constexpr int roll(int sides) {
    const auto product = __extension__ static_cast<unsigned __int128>(bits_) * sides;
    bits_ = static_cast<std::uint64_t>(product);
    return static_cast<int>(product >> 64);
  }

 private:
  std::uint64_t bits_;
};

// Zero, one bit, a run of low bits or `noise` below some bit; or the complement of one of those.
constexpr std::uint64_t edge_bits(int width, Dice& dice, std::uint64_t noise) {
  const std::uint64_t bit = std::uint64_t{1} << dice.roll(width == 0 ? 1 : width);
  const int shape = dice.roll(8);
  const std::uint64_t run = (bit - 1) & (shape < 2 ? noise : ~std::uint64_t{0});
  const std::uint64_t single = shape < 7 ? bit : 0;
  const std::uint64_t pattern = shape < 3 ? run : single;
  return (pattern ^ (std::uint64_t{0} - dice.roll(2))) & low_bits(width);
}

// How many low bits of a code a cast cannot keep, besides the halfway bit. In a NaN, its payload.
constexpr int loose_bits(const Format& from, const Format& to, std::uint64_t code) {
  const Value value = decode(from, code);
  if (value.kind == Value::Kind::kNumber) return sticky_bits(from, value, to);
  return from.is_integer() ? 0 : from.fraction_bits;
}

// A code a few bits from the value or midpoint below `code`, or from the next one.
constexpr std::uint64_t near_boundary(std::uint64_t code, int loose, std::uint64_t noise) {
  Dice dice(noise);
  return (code & ~low_bits(loose)) | (dice.roll(8) == 0 ? 0 : edge_bits(loose, dice, noise));
}

// An integer's code, from its sign and magnitude, or the other way round.
constexpr std::uint64_t negated_if(bool negative, const Format& format, std::uint64_t bits) {
  return (negative ? 0 - bits : bits) & low_bits(format.bits());
}

constexpr std::uint64_t hard_integer(const Format& from, Dice& dice, std::uint64_t noise) {
  const int width = dice.roll(from.bits());
  const std::uint64_t rest =
      dice.roll(2) == 0 ? edge_bits(width, dice, noise) : noise & low_bits(width);
  const std::uint64_t magnitude = dice.roll(32) == 0 ? 0 : std::uint64_t{1} << width | rest;
  return negated_if(from.is_signed && dice.roll(2) == 0, from, magnitude);
}

constexpr std::uint64_t hard_float(const Format& from, const Format& to, Dice& dice,
                                   std::uint64_t noise) {
  // From below the target's least value to beyond its largest.
  const int top = static_cast<int>(low_bits(from.exponent_bits));
  const int low = std::clamp(to.last_place(to.min_exponent()) - 2 + from.bias, 0, top);
  const int high = std::clamp(to.max_exponent() + 1 + from.bias, low, top);
  const int kind = dice.roll(15);
  int exponent = low + dice.roll(high - low + 1);
  if (kind <= 1) exponent = top;
  if (kind == 2) exponent = static_cast<int>(edge_bits(from.exponent_bits, dice, noise));
  if (kind == 3) exponent = dice.roll(top + 1);
  if (kind == 4 || kind == 5) exponent = high - dice.roll(2);
  if (kind == 6 || kind == 7) exponent = low + dice.roll(to.fraction_bits + 4);

  const std::uint64_t fraction = dice.roll(2) == 0 ? edge_bits(from.fraction_bits, dice, noise)
                                                   : noise & low_bits(from.fraction_bits);
  return (dice.roll(2) == 0 ? 0 : from.sign_bit()) | fraction |
         static_cast<std::uint64_t>(std::clamp(exponent, 0, top)) << from.fraction_bits;
}

template <class Random>
std::uint64_t hard_input(const Format& from, const Format& to, Random& random) {
  Dice dice(random());
  const std::uint64_t noise = random();
  if (dice.roll(16) == 0) return noise & low_bits(from.bits());
  const std::uint64_t code =
      from.is_integer() ? hard_integer(from, dice, noise) : hard_float(from, to, dice, noise);
  return dice.roll(4) == 0 ? code : near_boundary(code, loose_bits(from, to, code), random());
}

// Zero is simplest; then come fewer fraction bits, an exponent nearer to that of 1, and no sign.
inline std::tuple<bool, int, int, std::uint64_t> complexity(const Format& from,
                                                            std::uint64_t code) {
  if (from.is_integer()) {
    const std::uint64_t magnitude = negated_if((code & from.sign_bit()) != 0, from, code);
    return {code != 0, std::popcount(magnitude), static_cast<int>(std::bit_width(magnitude)), code};
  }
  const std::uint64_t magnitude = code & from.magnitude_mask();
  const int remoteness = static_cast<int>(magnitude >> from.fraction_bits) - from.bias;
  return {magnitude != 0, std::popcount(code & low_bits(from.fraction_bits)),
          remoteness < 0 ? -remoteness : remoteness, code};
}

inline std::vector<std::uint64_t> kindred_integers(const Format& from, std::uint64_t code) {
  const bool negative = (code & from.sign_bit()) != 0;
  const std::uint64_t magnitude = negated_if(negative, from, code);
  std::vector<std::uint64_t> codes{0, magnitude};
  for (int place = 0; place < from.bits(); ++place) {
    const std::uint64_t bit = std::uint64_t{1} << place;
    const std::uint64_t top = std::bit_floor(magnitude);
    for (const std::uint64_t other : {magnitude & ~bit, magnitude >> place, magnitude >> place | 1,
                                      bit, top | bit, top | bit | 1})
      codes.push_back(negated_if(negative, from, other));
  }
  return codes;
}

inline std::vector<std::uint64_t> kindred_floats(const Format& from, std::uint64_t code) {
  const std::uint64_t fraction = code & low_bits(from.fraction_bits);
  const std::uint64_t sign = code & from.sign_bit();
  std::vector<std::uint64_t> codes{0, sign, code ^ sign};
  const auto exponent = static_cast<std::int64_t>((code ^ sign) >> from.fraction_bits);
  const std::int64_t one = std::clamp<std::int64_t>(from.bias, 0, low_bits(from.exponent_bits));
  for (std::int64_t step = one - exponent; step != 0; step /= 2) {
    codes.push_back(sign | static_cast<std::uint64_t>(exponent + step) << from.fraction_bits |
                    fraction);
  }
  for (int place = 0; place < from.fraction_bits; ++place) {
    const std::uint64_t bit = std::uint64_t{1} << place;
    const std::uint64_t bare = code ^ fraction;
    codes.insert(codes.end(), {code & ~bit, code & ~low_bits(place + 1), bare | bit, bare | bit | 1,
                               bare | (code & (bit - 1))});
    // Among the target's subnormals, another exponent alone would move the midpoint.
    const std::uint64_t near_one =
        sign | static_cast<std::uint64_t>(one) << from.fraction_bits | bit;
    codes.insert(codes.end(), {near_one, near_one | 1});
  }
  return codes;
}

// Some codes that are simpler than this one, the simplest first.
inline std::vector<std::uint64_t> simpler_inputs(const Format& from, std::uint64_t code) {
  std::vector<std::uint64_t> codes =
      from.is_integer() ? kindred_integers(from, code) : kindred_floats(from, code);
  const auto key = [&](std::uint64_t other) { return complexity(from, other); };
  std::erase_if(codes, [&](std::uint64_t other) { return key(other) >= key(code); });
  std::ranges::sort(codes, {}, key);
  codes.erase(std::ranges::unique(codes).begin(), codes.end());
  return codes;
}

}  // namespace castcheck
