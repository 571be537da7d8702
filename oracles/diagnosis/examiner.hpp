// Names the symptom of one wrong result. A rounding fault is named only where the sample
// established its model. A fault of the subnormal or the overflow range is named only if the normal
// range does not show the same trouble.
#pragma once

#include "oracles/diagnosis/alternatives.hpp"
#include "oracles/diagnosis/symptom.hpp"

namespace castcheck {

class Examiner {
 public:
  Examiner(const Claim& claim, const Sample& sample, Mixup mixup = Mixup::kNone)
      : claim_(claim), sides_(sample.sides), fit_(claim, sample), mixup_(mixup) {}

  const Claim& claim() const { return claim_; }
  const ModelFit& fit() const { return fit_; }

  // `got` must be wrong for the input, whose value is `value`.
  Symptom examine(std::uint64_t input, const Value& value, const Output& got) const;

  // Whether the ends of a piece get one symptom. Only a model's first step can tell them apart.
  bool is_uniform(const Piece& piece) const;

 private:
  struct Case;

  std::optional<Symptom> examine_zero_sign(const Case& one) const;
  std::optional<Symptom> examine_rounding(const ModelFit::Entry& entry, std::uint64_t input,
                                          const Value& value, const Output& got) const;
  std::optional<Symptom> examine_tiny(const Case& one) const;
  std::optional<Symptom> examine_large(const Case& one) const;
  Symptom examine_integer(const Case& one) const;
  Symptom examine_special(const Case& one) const;
  Symptom unexplained(const Case& one) const;

  Claim claim_;
  std::array<Side, 2> sides_;
  ModelFit fit_;
  Mixup mixup_;
};

}  // namespace castcheck
