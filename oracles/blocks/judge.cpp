#include "oracles/blocks/judge.hpp"

#include "oracles/hash.hpp"

namespace castcheck {
namespace {

using enum BlockSymptom;

// A logarithm in binary32 is wrong within 2^-17 of a power of two; one from bf16 in its last place.
bool is_just_below_power(const Format& wide, std::uint64_t magnitude) {
  const int ones = std::min(wide.fraction_bits - 1, 12);
  return decode(wide, magnitude).significand >> (63 - ones) == low_bits(ones + 1);
}

class BlockJudge {
 public:
  BlockJudge(const BlockClaim& claim, const Habits& habits, WordSpan inputs, WordSpan outputs)
      : claim_(claim),
        habits_(habits),
        inputs_(inputs),
        outputs_(outputs),
        scale_(scale_in((claim.quantises ? outputs : inputs).front())),
        unit_(unit_of(claim, scale_)) {}

  BlockVerdict verdict() && {
    verdict_.input_class = class_of_block(claim_, inputs_);
    if (claim_.quantises) judge_scale();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Allowed allowed = expect_result(claim_, unit_, inputs_[i]);
      if (i == verdict_.largest) verdict_.at_largest = allowed;
      const std::uint64_t marks = outputs_[i] & (kUnwrittenMark | kOverrunMark);
      if (marks == 0 && allowed.admits(code_at(i), claim_.result())) continue;
      verdict_.wrong_hash += mix(mix(i) + (marks == 0 ? code_at(i) : marks));
      if (verdict_.wrong_count++ != 0) continue;
      verdict_.first_wrong = i;
      verdict_.element = element_symptom(i, allowed);
    }
    return verdict_;
  }

 private:
  std::uint64_t code_at(std::size_t i) const {
    return claim_.quantises ? element_in(outputs_[i]) : outputs_[i] % kUnwrittenMark;
  }
  bool is_raggedness() const { return inputs_.size() < claim_.size() && habits_.is_plainly_right; }

  // Beside a NaN or an infinity, any scale will do that is high enough for the finite values. At a
  // signalling NaN even C's fmax may forget the maximum so far, so there any will do.
  void judge_scale() {
    const Format& wide = claim_.wide;
    std::uint64_t maximum = 0;
    const bool has_special = verdict_.input_class <= InputClass::kInfinity;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const std::uint64_t magnitude = inputs_[i] & wide.magnitude_mask();
      if (magnitude <= maximum || magnitude > wide.max_finite()) continue;
      maximum = magnitude;
      verdict_.largest = i;
    }
    ScaleRange& due = verdict_.scales = expect_scale(claim_, maximum);
    if (has_special) due.high = claim_.scale().nan();
    const auto is_signalling = [&](std::uint64_t input) { return wide.is_signalling(input); };
    if (has_special && std::ranges::any_of(inputs_, is_signalling)) due.low = 0;
    // NVFP4's scales are cast as e4m3fn, whose NaN may have either sign.
    const bool is_nan = claim_.scale().is_nan(scale_);
    if ((outputs_.front() & kUnwrittenScaleMark) != 0) {
      verdict_.scale = is_raggedness() ? kRaggedScale : kUnwrittenScale;
    } else if (is_nan ? !has_special : scale_ < due.low || scale_ > due.high) {
      verdict_.scale = is_nan ? nan_symptom(maximum) : scale_symptom(maximum, has_special);
    }
  }

  BlockSymptom nan_symptom(std::uint64_t maximum) const {
    if (maximum == 0) return kNanForZeros;
    const bool is_large = decode(claim_.wide, maximum).exponent >= 0;
    return is_large && habits_.is_plainly_right ? kOverflowToNan : kNanScale;
  }

  BlockSymptom scale_symptom(std::uint64_t maximum, bool has_special) const {
    const auto [low, high] = verdict_.scales;
    if (scale_ < low) {
      if ((habits_.missed >> verdict_.largest & 1) != 0) return kMissedMaximum;
      if (habits_.misses_negatives && inputs_[verdict_.largest] != maximum) return kMissedNegative;
      if (has_special && habits_.is_plainly_right) return kLowBesideSpecial;
    }
    if (scale_ == high + 1 && claim_.blocking == Blocking::kMx &&
        is_just_below_power(claim_.wide, maximum))
      return kHighBelowPower;
    if (is_raggedness()) return kRaggedScale;
    if (scale_ == high + 1) return kOneHigh;
    return scale_ + 1 == low ? kOneLow : kFarScale;
  }

  BlockSymptom element_symptom(std::size_t i, const Allowed& allowed) const {
    if (habits_.is_unpacked) return kUnpacked;
    if ((outputs_[i] & kOverrunMark) != 0) return kOverrun;
    if (habits_.packing) return kSwapped;
    if ((outputs_[i] & kUnwrittenMark) != 0) return is_raggedness() ? kRaggedElement : kUnwritten;
    if (code_at(i) > low_bits(claim_.result().bits())) return kStrayBits;
    const BlockSymptom symptom = code_symptom(inputs_[i], code_at(i), allowed.low);
    return is_raggedness() && symptom >= kFlushed ? kRaggedElement : symptom;
  }

  BlockSymptom code_symptom(std::uint64_t input, std::uint64_t code, const Expected& want) const {
    if (want.reason == Reason::kNan) return kNanLost;
    if (want.reason == Reason::kInfinity) return kInfinity;
    const Format& to = claim_.result();
    const std::uint64_t got = code & to.magnitude_mask();
    const std::uint64_t due = want.code & to.magnitude_mask();
    if (got == 0 && due == 0) return kZeroSign;
    if (habits_.direction) {
      BlockClaim other = claim_;
      other.rule.rounding = *habits_.direction;
      other.rule.zero = ZeroSign::kAny;
      if (expect_result(other, unit_, input).admits(code, to)) return kDirection;
    }
    if (habits_.fails_least_scale && scale_ == 0) return kLeastScale;
    if (want.reason == Reason::kOverflow || (due == to.max_finite() && got > due))
      return kNotClamped;
    const Value source =
        claim_.quantises ? decode(claim_.wide, input) : decode(claim_.element, element_in(input));
    if (got == 0 && (source.subnormal || decode(to, due).subnormal)) return kFlushed;
    return code + 1 == want.code || want.code + 1 == code ? kNear : kFar;
  }

  const BlockClaim& claim_;
  const Habits& habits_;
  WordSpan inputs_;
  WordSpan outputs_;
  std::uint64_t scale_;
  Value unit_;
  BlockVerdict verdict_;
};

}  // namespace

InputClass class_of_block(const BlockClaim& claim, WordSpan inputs) {
  if (!claim.quantises)
    return claim.scale().is_nan(scale_in(inputs.front())) ? InputClass::kNan : InputClass::kNormal;
  std::uint64_t top = 0;
  for (const std::uint64_t input : inputs) top = std::max(top, input & claim.wide.magnitude_mask());
  return class_of(claim.wide, top);
}

BlockVerdict judge_block(const BlockClaim& claim, const Habits& habits, WordSpan inputs,
                         WordSpan outputs) {
  return BlockJudge(claim, habits, inputs, outputs).verdict();
}

}  // namespace castcheck
