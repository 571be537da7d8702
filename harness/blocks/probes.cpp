#include "harness/blocks/probes.hpp"

#include "harness/blocks/arrays.hpp"
#include "oracles/blocks/names.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// A tensor scale of 1 leaves no slack at a tie. The others are neither 1 nor their own reciprocals.
constexpr std::array kTensorScales{1.0F, 0x1p-10F, 0.3F};

struct Trial {
  BlockWords inputs;
  BlockWords outputs;

  std::size_t wrong_scales(const BlockClaim& claim) const {
    std::size_t count = 0;
    each_block(claim, inputs, outputs, [&](std::size_t, WordSpan in, WordSpan out) {
      count += judge_block(claim, {}, in, out).scale == BlockSymptom::kNone ? 0 : 1;
    });
    return count;
  }
  std::size_t wrong_elements(const BlockClaim& claim) const {
    std::size_t count = 0;
    each_block(claim, inputs, outputs, [&](std::size_t, WordSpan in, WordSpan out) {
      count += judge_block(claim, {}, in, out).wrong_count;
    });
    return count;
  }
  std::size_t flaws(const BlockClaim& claim) const {
    return wrong_scales(claim) + wrong_elements(claim);
  }
  // The same bytes, read by another packing. The blocks must be whole.
  Trial repacked(const BlockClaim& claim, Packing packing) const {
    BlockClaim other = claim;
    other.packing = packing;
    Trial read = *this;
    const BlockWords& coded = claim.quantises ? outputs : inputs;
    BlockWords nibbles(coded.size());
    for (std::size_t i = 0; i < coded.size(); ++i) nibbles[claim.nibble(i)] = coded[i];
    for (std::size_t i = 0; i < coded.size(); ++i)
      (claim.quantises ? read.outputs : read.inputs)[i] = nibbles[other.nibble(i)];
    return read;
  }
};

class Prober {
 public:
  Prober(std::span<const BlockClaim> claims, const ConvertBlocks& convert)
      : claims_(claims), convert_(convert), claim_(claims.front()) {}

  Probed run() && {
    if (claim_.quantises) {
      find_rule();
      find_missed_maxima();
    }
    find_layout();
    if (found_.habits.is_plainly_right) find_least_scale();
    find_rounding();
    find_specials();
    if (claim_.ragged) find_ragged();
    return found_;
  }

 private:
  Trial trial(const BlockWords& inputs) const { return {inputs, convert_(claim_, inputs)}; }
  std::uint64_t unit_scale() const { return claim_.scale().bias << claim_.scale().fraction_bits; }

  void find_rule() {
    const Trial spread = trial(spread_maxima(claim_));
    const auto best = std::ranges::min_element(
        claims_, {}, [&](const BlockClaim& claim) { return spread.wrong_scales(claim); });
    found_.rule = best - claims_.begin();
    claim_ = *best;
  }

  // The scale must be the same wherever the maximum stands, so a lower one shows that it was
  // missed.
  void find_missed_maxima() {
    const std::size_t size = claim_.size();
    const std::uint64_t maximum = plain_blocks(claim_, size).back() & claim_.wide.magnitude_mask();
    const BlockWords outputs = trial(moved_maximum(claim_, maximum)).outputs;
    const std::uint64_t highest = scale_in(std::ranges::max(outputs, {}, scale_in));
    std::array<std::uint32_t, 2> lower{};
    for (std::size_t block = 0; block < 2 * size; ++block) {
      if (scale_in(outputs[block * size]) < highest) lower.at(block / size) |= 1U << (block % size);
    }
    found_.habits.missed = lower[0] & lower[1];
    found_.habits.misses_negatives = lower[1] == low_bits(static_cast<int>(size));
  }

  void find_layout() {
    const Trial plain = trial(plain_blocks(claim_, 8 * claim_.size()));
    Habits& habits = found_.habits;
    habits.is_plainly_right = plain.flaws(claim_) == 0;
    if (claim_.packing == Packing::kNone) return;
    habits.is_unpacked = claim_.quantises && (plain.outputs.back() & kOverrunMark) != 0;
    // Another packing must explain most of what is wrong.
    std::size_t fewest = (plain.wrong_elements(claim_) + 1) / 2;
    for (const Packing packing : {Packing::kLowFirst, Packing::kHighFirst, Packing::kHalves}) {
      const std::size_t wrong = plain.repacked(claim_, packing).wrong_elements(claim_);
      if (wrong >= fewest) continue;
      fewest = wrong;
      habits.packing = packing;
    }
  }

  void find_least_scale() {
    BlockWords inputs = plain_blocks(claim_, claim_.size());
    const Value least = decode(claim_.scale(), 0);
    for (std::uint64_t& word : inputs) {
      word = claim_.quantises
                 ? expect(product(decode(claim_.wide, word), least), claim_.wide, {}).code
                 : coded_word(0, element_in(word));
    }
    found_.habits.fails_least_scale = trial(inputs).wrong_elements(claim_) != 0;
  }

  void find_rounding() {
    BlockWords inputs;
    const auto add = [&](const BlockWords& more) {
      inputs.insert(inputs.end(), more.begin(), more.end());
    };
    // For NVFP4, scales of every significand.
    for (std::uint64_t k = 0; k < (1U << claim_.scale().fraction_bits); ++k) {
      add(claim_.quantises ? midpoint_blocks(claim_, unit_scale() + k, false)
                           : coded_blocks(claim_, unit_scale() + k, 0));
    }
    Trial near = trial(inputs);
    found_.is_noisy = near.flaws(claim_) != 0 && trial(inputs).outputs != near.outputs;
    // Another direction must explain most of what is wrong, but for the sign of zeros.
    BlockClaim other = claim_;
    other.rule.zero = ZeroSign::kAny;
    std::size_t fewest = (near.wrong_elements(other) + 3) / 4;
    for (std::size_t k = 0; k < kRoundingNames.all.size() && fewest != 0; ++k) {
      other.rule.rounding = static_cast<Rounding>(k);
      if (const std::size_t wrong = near.wrong_elements(other); wrong < fewest) {
        fewest = wrong;
        found_.habits.direction = other.rule.rounding;
      }
    }
    // rceil's quotient loses bits at the least scale.
    if (claim_.quantises && claim_.wide == kF32) {
      add(boundary_blocks(claim_, claim_.element.max_exponent()));
      near = trial(inputs);
    }
    BlockClaim strict = claim_;
    strict.has_slack = false;
    found_.uses_slack = near.flaws(strict) > near.flaws(claim_);
  }

  void find_ragged() {
    for (std::size_t odd = 0; odd < 2; ++odd) {
      const BlockWords outputs = trial(plain_blocks(claim_, claim_.size() + 2 + odd)).outputs;
      found_.takes.at(odd) = !outputs.empty();
      if (!outputs.empty() && (outputs.back() & kPaddedMark) != 0) found_.pads = true;
    }
  }

  void find_specials() {
    const std::size_t size = claim_.size();
    if (!claim_.quantises) {
      const std::uint64_t most =
          coded_word(claim_.scale().max_finite(), claim_.element.max_finite());
      found_.specials[0] = trial(BlockWords(size, most)).outputs.front();
      return;
    }
    BlockWords inputs = plain_blocks(claim_, 3 * size);
    std::fill_n(inputs.begin(), size, 0);
    inputs[size + 1] = claim_.wide.nan();
    inputs[(2 * size) + 1] = claim_.wide.infinity();
    const BlockWords outputs = trial(inputs).outputs;
    found_.specials = {outputs[1], outputs[size + 1], outputs[(2 * size) + 1]};
  }

  std::span<const BlockClaim> claims_;
  const ConvertBlocks& convert_;
  BlockClaim claim_;
  Probed found_;
};

std::string special_text(const BlockClaim& claim, std::uint64_t word) {
  const std::uint64_t scale = scale_in(word);
  if (claim.scale().is_nan(scale)) return fmt::format("the scale {:#04x} (nan)", scale);
  return fmt::format("the scale {:#04x}, and itself becomes {}", scale,
                     show_code(claim.element, element_in(word) & low_bits(claim.element.bits())));
}

const char* ragged_text(const BlockClaim& claim, const Probed& probed) {
  if (!claim.ragged) return "not tried, as declared";
  if (!probed.takes[0]) return "the subject refuses a call that ends within a block";
  return probed.takes[1] ? "taken, and checked" : "the subject refuses a call of odd length";
}

}  // namespace

bool takes_tensor_scale(const Cast& cast) {
  return cast.blocking == Blocking::kNv && cast.code.find("tensor_scale") != std::string::npos &&
         !cast.rules.front().overrides.contains("tensor-scale");
}

std::vector<BlockClaim> claims_of(const Cast& cast, std::size_t rule) {
  BlockClaim claim = block_claim(cast.rules.at(rule), cast.source_scalar(), cast.target_scalar());
  if (!takes_tensor_scale(cast)) return {claim};
  std::vector<BlockClaim> claims;
  for (const float scale : kTensorScales) {
    claim.tensor_scale = std::bit_cast<std::uint32_t>(scale);
    claims.push_back(claim);
  }
  return claims;
}

BlockClaim fuzzed_claim(const Cast& cast, std::size_t rule) {
  return claims_of(cast, rule).at(takes_tensor_scale(cast) ? 1 : 0);
}

Probed probe_blocks(std::span<const BlockClaim> claims, const ConvertBlocks& convert) {
  return Prober(claims, convert).run();
}

void report_probes(const Cast& cast, const Probed& probed, std::span<const BlockClaim> claims,
                   Result& result) {
  const BlockClaim& claim = claims.front();
  result.rule = cast.rules.at(probed.rule);
  auto& facts = result.observed;
  if (claim.quantises) {
    facts.emplace_back("zeros", fmt::format("a block of them gets the scale {:#04x}",
                                            scale_in(probed.specials[0])));
    facts.emplace_back("NaN", "gives its block " + special_text(claim, probed.specials[1]));
    facts.emplace_back("infinity", "gives its block " + special_text(claim, probed.specials[2]));
  } else {
    facts.emplace_back("largest", "the largest scale and element give " +
                                      show_code(claim.wide, probed.specials[0] % kUnwrittenMark));
  }
  facts.emplace_back("ragged", ragged_text(claim, probed));
  if (probed.pads) facts.emplace_back("padding", "it writes elements to the end of a ragged block");
  if (probed.is_noisy)
    facts.emplace_back("noise", "two calls give two results, so not every maximum is tried");
  if (probed.uses_slack)
    facts.emplace_back("ties",
                       "some next to a boundary fall on its other side, as binary32 allows");
  if (claim.blocking != Blocking::kNv) return;
  std::vector<float> scales;
  scales.reserve(claims.size());
  for (const BlockClaim& one : claims) scales.push_back(std::bit_cast<float>(one.tensor_scale));
  facts.emplace_back("tensor scale", fmt::format("{}", fmt::join(scales, ", ")));
}

}  // namespace castcheck
