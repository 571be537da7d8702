#include "oracles/diagnosis/symptom.hpp"

#include <bit>

#include "oracles/diagnosis/alternatives.hpp"
#include "oracles/rule_parts.hpp"

namespace castcheck {
namespace {

using Kind = Symptom::Kind;

struct Meaning {
  Cause cause;
  const char* text;  // {} stands for the sort of output.
};

Meaning meaning(Kind kind) {
  switch (kind) {
    case Kind::kNanLost: return {Cause::kNanLost, "NaN becomes {}"};
    case Kind::kNanBits: return {Cause::kNanLost, "NaN gets other bits than the rule gives it"};
    case Kind::kInfinity: return {Cause::kInfinity, "infinity gives {}"};
    case Kind::kOverflow: return {Cause::kOverflow, "overflow gives {}"};
    case Kind::kEarlyOverflow: return {Cause::kOverflow, "overflows too early, to {}"};
    case Kind::kClamp: return {Cause::kOverflow, "clamps below the largest value"};
    case Kind::kFlushedInput: return {Cause::kSubnormalFlush, "subnormal inputs become zero"};
    case Kind::kFlushedResult: return {Cause::kSubnormalFlush, "subnormal results become zero"};
    case Kind::kUnflushed: return {Cause::kSubnormal, "keeps subnormals that the rule flushes"};
    case Kind::kSubnormalMisrounded: return {Cause::kSubnormal, "rounds tiny values the wrong way"};
    case Kind::kSubnormalFar: return {Cause::kSubnormal, "tiny values give neither neighbour"};
    case Kind::kZeroLosesSign: return {Cause::kNegativeZero, "-0 becomes +0"};
    case Kind::kZeroGainsSign: return {Cause::kNegativeZero, "gives -0 where +0 is due"};
    case Kind::kZeroIsNan:
      return {Cause::kNegativeZero, "writes the code of -0, which is NaN here"};
    case Kind::kOutOfRange:
      return {Cause::kOverflow, "values out of range do not give the rule's result"};
    case Kind::kFalseFraction: return {Cause::kTruncation, "values between -1 and 1 become false"};
    case Kind::kTrueZero: return {Cause::kNegativeZero, "-0 becomes true"};
    case Kind::kUnwritten: return {Cause::kPosition, "leaves the output unwritten"};
    case Kind::kOverrun: return {Cause::kPosition, "writes outside the output array"};
    case Kind::kStrayBits: return {Cause::kUnexplained, "sets bits above the code"};
    case Kind::kNanResult: return {Cause::kUnexplained, "NaN gives another result than the rule's"};
    case Kind::kWrongSign: return {Cause::kUnexplained, "has the wrong sign"};
    case Kind::kForeign: return {Cause::kUnexplained, "gives a value that the target lacks"};
    case Kind::kNear: return {Cause::kUnexplained, "gives the other neighbour"};
    case Kind::kFar: return {Cause::kUnexplained, "gives neither neighbour"};
    default: return {Cause::kUnexplained, "is wrong in no pattern that was found"};
  }
}

bool is_by_class(Kind kind) { return kind >= Kind::kRefused && kind <= Kind::kOtherBits; }

// For a symptom that is laid to the class of its input. The text names those inputs.
Meaning meaning_by_class(const Symptom& symptom) {
  const bool is_bits = symptom.kind == Kind::kOtherBits;
  switch (static_cast<InputClass>(symptom.detail)) {
    case InputClass::kNan: return {Cause::kNanLost, "NaN"};
    case InputClass::kInfinity: return {Cause::kInfinity, "infinity"};
    case InputClass::kNegativeZero: return {Cause::kNegativeZero, "-0"};
    case InputClass::kSubnormal: return {Cause::kSubnormal, "subnormals"};
    case InputClass::kSaturation:
      return {Cause::kOverflow, symptom.kind == Kind::kRefused ? "numbers that it should convert"
                                                               : "numbers out of range"};
    case InputClass::kNormal: break;
  }
  return {Cause::kUnexplained,
          is_bits ? "numbers" : "numbers that the target does not hold exactly"};
}

std::string direction_text(Rounding got, Rounding due) {
  static constexpr std::array kPhrases{"to nearest, ties to even",
                                       "to nearest, ties away from zero",
                                       "toward zero",
                                       "up",
                                       "down",
                                       "to odd",
                                       "to nearest, ties toward zero",
                                       "to nearest, ties to odd"};
  const auto phrase = [](Rounding one) { return kPhrases.at(static_cast<std::size_t>(one)); };
  if (got == Rounding::kTowardZero)
    return fmt::format("truncates instead of rounding {}", phrase(due));
  if (got == Rounding::kNearestAway && due == Rounding::kNearestEven) {
    return "sends halfway cases away from zero instead of to the even code";
  }
  return fmt::format("rounds {} instead of {}", phrase(got), phrase(due));
}

std::string first_step_text(const Model& model) {
  if (!model.through) {
    const int low = std::countr_zero(model.ignored_bits);
    const int high = 63 - std::countl_zero(model.ignored_bits);
    return low == high
               ? fmt::format("ignores bit {} of the input when it rounds", low)
               : fmt::format("ignores bits {} to {} of the input when it rounds", low, high);
  }
  if (model.through->exponent_bits != kF64.exponent_bits || model.through == kF64) {
    return fmt::format("rounds twice: first to {}", name_of(*model.through));
  }
  return fmt::format("rounds twice: first to {} significant bits",
                     model.through->fraction_bits + 1);
}

std::string wrong_format_text(const Claim& claim, Mixup mixup) {
  if (mixup == Mixup::kNone)
    return fmt::format("is right for {} to {}", name_of(claim.from), name_of(claim.to));
  return fmt::format("{}; use std::bit_cast or, in Python, .view()",
                     mixup == Mixup::kCodeAsNumber
                         ? "takes the input's bits for a whole number"
                         : "gives the value as a whole number, in place of its bits");
}

}  // namespace

Cause cause_of(const Symptom& symptom, const Claim& claim, const ModelFit& fit) {
  if (symptom.kind == Kind::kWrongFormat) return Cause::kWrongFormat;
  if (symptom.kind == Kind::kSubnormalModel) return Cause::kSubnormal;
  if (is_by_class(symptom.kind)) return meaning_by_class(symptom).cause;
  if (symptom.kind > Kind::kSubnormalModel) return meaning(symptom.kind).cause;
  const Model& model = fit.model(symptom.detail);
  if (symptom.kind == Kind::kFirstStep) {
    return model.through ? Cause::kDoubleRounding : Cause::kStickyBits;
  }
  if (model.rounding == Rounding::kTowardZero) return Cause::kTruncation;
  const bool is_ties_away =
      model.rounding == Rounding::kNearestAway && claim.rule.rounding == Rounding::kNearestEven;
  return is_ties_away ? Cause::kTiesAway : Cause::kRoundingMode;
}

std::string describe(const Symptom& symptom, const Claim& claim, const ModelFit& fit) {
  static constexpr std::array kSorts{"zero", "a number", "infinity", "NaN", "the largest value"};
  if (symptom.kind == Kind::kWrongFormat)
    return wrong_format_text(claim, static_cast<Mixup>(symptom.detail));
  if (symptom.kind == Kind::kInfinity && static_cast<Sort>(symptom.detail) == Sort::kInfinity) {
    return "infinity gives an infinity that the rule does not";
  }
  if (is_by_class(symptom.kind)) {
    const char* verb = symptom.kind == Kind::kRefused ? "refuses" : "does not refuse";
    return fmt::format("{} {}", symptom.kind == Kind::kOtherBits ? "changes the bits of" : verb,
                       meaning_by_class(symptom).text);
  }
  if (symptom.kind > Kind::kSubnormalModel) {
    return fmt::format(fmt::runtime(meaning(symptom.kind).text), kSorts.at(symptom.detail));
  }
  const Model& model = fit.model(symptom.detail);
  const std::string text = symptom.kind == Kind::kDirection || !model.has_first_step()
                               ? direction_text(model.rounding, claim.rule.rounding)
                               : first_step_text(model);
  return symptom.kind == Kind::kSubnormalModel ? "for subnormals only, " + text : text;
}

}  // namespace castcheck
