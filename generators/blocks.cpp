#include "generators/blocks.hpp"

#include <algorithm>

#include "generators/block_values.hpp"
#include "oracles/hash.hpp"

namespace castcheck {
namespace {

constexpr int kShareBits = 20;
constexpr std::size_t kShareWidth = 128;

std::uint64_t binade_of(const Format& wide) { return std::uint64_t{1} << wide.fraction_bits; }

std::uint64_t wide_code(const BlockClaim& claim, std::uint64_t whole, int exponent) {
  return expect(whole_number(false, whole, exponent), claim.wide, kSaturate).code;
}

// Distant neighbours are at most a quarter of the maximum, so that its loss changes the scale.
enum class Neighbours : std::uint8_t { kZero, kDistant, kClose };

void add_block(const BlockClaim& claim, BlockWords& words, std::uint64_t maximum, std::size_t place,
               Neighbours neighbours) {
  const std::uint64_t binade = binade_of(claim.wide);
  const std::uint64_t magnitude = maximum & claim.wide.magnitude_mask();
  std::uint64_t top = neighbours == Neighbours::kClose ? magnitude : 0;
  if (neighbours == Neighbours::kDistant)
    top = magnitude < 3 * binade ? magnitude / 4 : magnitude - (2 * binade);
  const std::uint64_t spread =
      std::min(top + 1, neighbours == Neighbours::kClose ? binade : 4 * binade);
  for (std::size_t i = 0; i < claim.size(); ++i) {
    const std::uint64_t noise = mix(mix(maximum) + words.size());
    words.push_back(i == place ? maximum
                               : with_random_sign(claim.wide, top - (noise % spread), noise));
  }
}

// The finite magnitudes at each distance from a point, in no order and maybe twice.
void add_around(const BlockClaim& claim, BlockWords& magnitudes, std::uint64_t point, bool bits) {
  BlockWords distances{0, 1};
  // Just outside the slack.
  if (claim.blocking == Blocking::kNv) distances.push_back((2 << (23 - kSlackBits)) + 1);
  for (int bit = 1; bits && bit < claim.wide.fraction_bits - claim.element.fraction_bits - 1; ++bit)
    distances.push_back(std::uint64_t{1} << bit);
  for (const std::uint64_t distance : distances) {
    for (const std::uint64_t magnitude : {point - distance, point + distance}) {
      if (magnitude <= claim.wide.max_finite()) magnitudes.push_back(magnitude);
    }
  }
}

// Sorted blocks would hide a maximum that is carried over from the block before.
void scramble(BlockWords& words) {
  std::ranges::sort(words, {}, mix);
  words.erase(std::ranges::unique(words).begin(), words.end());
}

BlockWords boundary_maxima(const BlockClaim& claim, std::uint64_t exponent, bool bits) {
  const Format& element = claim.element;
  const std::uint64_t binade = binade_of(claim.wide);
  const std::uint64_t start = exponent * binade;
  const int dropped = claim.wide.fraction_bits - element.fraction_bits;
  BlockWords maxima;
  // Where floor and ceil, rceil, and even change.
  for (const std::uint64_t fraction :
       {std::uint64_t{0}, (element.max_finite() & low_bits(element.fraction_bits)) << dropped,
        binade - (std::uint64_t{1} << (dropped - 1))})
    add_around(claim, maxima, start + fraction, bits);
  for (int bit = 0; exponent == 0 && bit < claim.wide.fraction_bits; ++bit)
    add_around(claim, maxima, std::uint64_t{1} << bit, false);
  if (start + binade == claim.wide.infinity()) maxima.push_back(claim.wide.max_finite());
  for (std::uint64_t step = 0; claim.blocking == Blocking::kNv && step < half_step_count(kUe4m3);
       ++step) {
    if (const std::uint64_t point = nv_maximum(claim, step); point / binade == exponent)
      add_around(claim, maxima, point, bits);
  }
  scramble(maxima);
  return maxima;
}

BlockWords special_blocks(const BlockClaim& claim) {
  const Format& wide = claim.wide;
  const std::uint64_t sign = wide.sign_bit();
  BlockWords words;
  add_block(claim, words, 0, 0, Neighbours::kZero);
  for (const std::uint64_t all :
       {std::uint64_t{0}, wide.infinity(), wide.nan(), wide.max_finite()}) {
    words.insert(words.end(), claim.size(), all);
    words.insert(words.end(), claim.size(), all | sign);
  }
  for (std::size_t place = 0; place < claim.size(); ++place) {
    const std::uint64_t payload = std::uint64_t{1} << (place % wide.fraction_bits);
    for (const std::uint64_t special : {wide.infinity(), wide.infinity() | sign, wide.nan(),
                                        wide.infinity() | payload, low_bits(wide.bits())}) {
      // The finite maximum stands just before it, with nothing but zeros, and just after it.
      for (const std::size_t away : {claim.size() - 1, std::size_t{0}, std::size_t{1}}) {
        add_block(claim, words, away == 0 ? 0 : wide_code(claim, 3, static_cast<int>(place % 8)),
                  (place + away) % claim.size(), Neighbours::kDistant);
        words[words.size() - claim.size() + place] = special;
      }
      add_block(claim, words, wide_code(claim, 1, 0), place, Neighbours::kDistant);
    }
  }
  return words;
}

// A short cut for a block of zeros must still heed its scale.
BlockWords uniform_blocks(const BlockClaim& claim, std::uint64_t element) {
  BlockWords words;
  for (std::uint64_t scale = 0; scale <= claim.scale().magnitude_mask(); ++scale)
    words.insert(words.end(), claim.size(), coded_word(scale, element));
  return words;
}

void add_lengths(const BlockClaim& claim, std::vector<BlockCall>& calls) {
  const std::size_t size = claim.size();
  const auto add = [&](std::size_t length, bool is_misaligned) {
    if (!claim.ragged && length % size != 0) return;
    calls.push_back({claim, [=] { return plain_blocks(claim, length); }, is_misaligned});
  };
  for (std::size_t length = 1; length < 3 * size; ++length) add(length, length % 4 == 3);
  for (const std::size_t blocks : {3, 4, 5, 7, 8, 9, 15, 17, 33, 65}) {
    add(blocks * size, false);
    add(blocks * size, true);
    add((blocks * size) + (blocks % size), false);
  }
}

// Those under which the largest element is a finite number, and not zero.
BlockWords reachable_scales(const BlockClaim& claim) {
  BlockWords scales;
  for (std::uint64_t scale = 0; scale <= claim.scale().max_finite(); ++scale) {
    const Value anchor = product(largest_of(claim.element), unit_of(claim, scale));
    if (nearest_in(claim.wide, anchor).kind == Value::Kind::kNumber) scales.push_back(scale);
  }
  return scales;
}

BlockCall midpoint_call(const BlockClaim& claim, std::uint64_t scale, bool bits) {
  return {.claim = claim,
          .words = [=] { return midpoint_blocks(claim, scale, bits); },
          .tries_elements = true};
}

}  // namespace

BlockWords plain_blocks(const BlockClaim& claim, std::size_t length) {
  const Format& element = claim.element;
  const std::uint64_t one = claim.scale().bias << claim.scale().fraction_bits;
  const std::uint64_t power = element.max_finite() & ~low_bits(element.fraction_bits);
  const std::uint64_t top = claim.blocking == Blocking::kMx ? power : element.max_finite();
  const std::uint64_t quarter =
      expect(whole_number(false, 1, element.max_exponent() - 2), element, kSaturate).code;
  BlockWords words;
  for (std::size_t i = 0; i < length; ++i) {
    // A scale of 1 or less keeps e5m2 within f16.
    const std::uint64_t scale = one - ((i / claim.size() * 2 % 5) << claim.scale().fraction_bits);
    const bool is_top = i + 1 == length || (i % claim.size() == 0 && i + claim.size() < length);
    const std::uint64_t noise = mix(i + length);
    const std::uint64_t code =
        with_random_sign(element, is_top ? top : quarter - (noise % 2), noise);
    words.push_back(claim.quantises ? expect_value(claim, unit_of(claim, scale), code).low.code
                                    : coded_word(scale, code));
  }
  return words;
}

BlockWords moved_maximum(const BlockClaim& claim, std::uint64_t magnitude) {
  BlockWords words;
  for (const std::uint64_t sign : {std::uint64_t{0}, claim.wide.sign_bit()}) {
    for (std::size_t place = 0; place < claim.size(); ++place)
      add_block(claim, words, magnitude | sign, place, Neighbours::kDistant);
  }
  return words;
}

BlockWords spread_maxima(const BlockClaim& claim) {
  BlockWords words;
  const int shift = decode(kF32, claim.tensor_scale).exponent;
  for (const int exponent : {-12, -6, 0, 3}) {
    for (std::uint64_t significand = 32; significand < 64; ++significand) {
      add_block(claim, words, wide_code(claim, significand, exponent + shift - 5),
                significand % claim.size(), Neighbours::kClose);
    }
  }
  return words;
}

// Each block has the largest element as its maximum, which gives it this scale; under ceil it gives
// the next, whose midpoints are among these points too. The few above it come in blocks apart.
BlockWords midpoint_blocks(const BlockClaim& claim, std::uint64_t scale, bool bits) {
  const Value unit = unit_of(claim, scale);
  const std::uint64_t anchor =
      half_step(claim, claim.element, 2 * claim.element.max_finite(), unit);
  BlockWords points;
  for (std::uint64_t step = 0; step < half_step_count(claim.element); ++step)
    add_around(claim, points, half_step(claim, claim.element, step, unit), bits);
  for (const std::uint64_t magnitude : BlockWords(points))
    points.push_back(magnitude | claim.wide.sign_bit());
  scramble(points);
  const auto above = std::ranges::stable_partition(
      points, [&](std::uint64_t code) { return (code & claim.wide.magnitude_mask()) <= anchor; });

  BlockWords words;
  for (std::span part : {std::span(points.begin(), above.begin()), std::span(above)}) {
    while (!part.empty()) {
      const std::size_t first = words.size();
      const std::size_t taken = std::min(part.size(), claim.size() - 1);
      words.insert(words.end(), part.begin(), part.begin() + std::ssize(part.first(taken)));
      words.resize(first + claim.size(), anchor);
      const auto block = std::span(words).subspan(first);
      std::ranges::rotate(block, block.begin() + static_cast<int>(scale % claim.size()));
      part = part.subspan(taken);
    }
  }
  return words;
}

BlockWords coded_blocks(const BlockClaim& claim, std::uint64_t scale, std::size_t shift) {
  const bool is_packed = claim.packing != Packing::kNone;
  const std::size_t codes = std::size_t{1} << claim.element.bits();
  const std::size_t length = is_packed ? 2 * codes * codes : std::max(codes, claim.size());
  BlockWords words;
  for (std::size_t i = 0; i < length; ++i) {
    // Elements that share a byte run through all pairs.
    const std::size_t place = claim.packing == Packing::kHalves ? claim.nibble(i) : i;
    const std::size_t k = (place + shift) % length;
    const std::uint64_t code = is_packed ? k / 2 >> (4 * (k % 2)) : 37 * k;
    words.push_back(coded_word((scale + (37 * (i / claim.size()))) & claim.scale().magnitude_mask(),
                               code % codes));
  }
  return words;
}

BlockWords boundary_blocks(const BlockClaim& claim, std::uint64_t biased_exponent) {
  // Single lower bits are tried among the least maxima and near 1.
  const bool bits = biased_exponent <= 1 || std::cmp_equal(biased_exponent, claim.wide.bias);
  BlockWords words;
  for (const std::uint64_t maximum : boundary_maxima(claim, biased_exponent, bits)) {
    for (const Neighbours neighbours : {Neighbours::kDistant, Neighbours::kClose}) {
      const std::uint64_t noise = mix(maximum + words.size());
      add_block(claim, words, with_random_sign(claim.wide, maximum, noise), noise % claim.size(),
                neighbours);
    }
  }
  return words;
}

std::vector<BlockCall> directed_block_calls(const BlockClaim& claim) {
  std::vector<BlockCall> calls;
  const auto add = [&](auto words) { calls.push_back({claim, words}); };
  if (claim.quantises) {
    const std::uint64_t one = claim.scale().bias << claim.scale().fraction_bits;
    calls.push_back(midpoint_call(claim, one, true));
    add([=] { return moved_maximum(claim, wide_code(claim, 3, 0)); });
    add([=] { return spread_maxima(claim); });
    // From 1 up, and then from the least: the first examples are then of ordinary size.
    const std::uint64_t exponents = low_bits(claim.wide.exponent_bits);
    for (std::uint64_t k = 0; k < exponents; ++k)
      add([=] { return boundary_blocks(claim, (k + claim.wide.bias) % exponents); });
    for (const std::uint64_t scale : reachable_scales(claim)) {
      if (scale != one) calls.push_back(midpoint_call(claim, scale, false));
    }
    add([=] { return special_blocks(claim); });
  } else {
    for (std::uint64_t scale = 0; scale <= claim.scale().magnitude_mask(); ++scale)
      add([=] { return coded_blocks(claim, scale + claim.scale().bias, 0); });
    for (const std::uint64_t element :
         {std::uint64_t{0}, claim.element.sign_bit(), low_bits(claim.element.bits())})
      add([=] { return uniform_blocks(claim, element); });
  }
  add_lengths(claim, calls);
  return calls;
}

std::vector<BlockCall> further_block_calls(const BlockClaim& claim) {
  std::vector<BlockCall> calls;
  const auto add = [&](auto words) { calls.push_back({claim, words}); };
  const auto append = [](BlockWords& words, const BlockWords& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  if (!claim.quantises) {
    for (std::uint64_t scale = 0; scale <= claim.scale().magnitude_mask(); ++scale) {
      add([=] {
        BlockWords words;
        for (std::size_t shift = 1; shift < claim.size(); ++shift)
          append(words, coded_blocks(claim, scale, shift));
        return words;
      });
    }
    return calls;
  }
  for (const std::uint64_t scale : reachable_scales(claim))
    calls.push_back(midpoint_call(claim, scale, true));
  // The shares already move every 16-bit maximum through every position.
  for (std::uint64_t k = 0; claim.wide == kF32 && k < low_bits(kF32.exponent_bits); ++k) {
    add([=] {
      BlockWords words;
      for (const std::uint64_t maximum : boundary_maxima(claim, k, false))
        append(words, moved_maximum(claim, maximum));
      return words;
    });
  }
  return calls;
}

std::uint64_t MaximaShare::count(const BlockClaim& claim) {
  return claim.wide.infinity() >> std::min(kShareBits, claim.wide.fraction_bits);
}

MaximaShare::MaximaShare(const BlockClaim& claim, std::uint64_t index)
    : index_(index),
      size_(claim.size()),
      width_(claim.wide == kF32 ? kShareWidth : 2 * size_),
      step_(claim.wide == kF32 ? width_ : 1),
      rows_(claim.wide.infinity() / count(claim) / step_) {
  const std::uint64_t first = index * rows_ * step_;
  for (std::size_t block = 0; block < width_; ++block) {
    const std::uint64_t sign = ((block / size_) + index) % 2 * claim.wide.sign_bit();
    add_block(claim, first_row_, sign | (first + (block % step_)), place(block) % size_,
              Neighbours::kDistant);
  }
}

}  // namespace castcheck
