#include "oracles/diagnosis/examiner.hpp"

namespace castcheck {

using Kind = Symptom::Kind;

namespace {

// For a throw where none is due or the reverse, and for any fault of a bit cast.
std::optional<Symptom> examine_by_class(const Claim& claim, const Value& value, const Output& got) {
  const auto symptom = [](Kind kind, InputClass input_class) {
    return Symptom{kind, static_cast<std::size_t>(input_class)};
  };
  if (claim.rule.keep == Keep::kValue && claim.rule.refuse == Refuse::kNone) return std::nullopt;
  const Expected want = claim.expect(value);
  const InputClass own = classify(value, claim.to, claim.rule, want);
  if (claim.rule.keep == Keep::kBits) return symptom(Kind::kOtherBits, own);
  if (!want.refused && got.kind != Output::Kind::kRefused) return std::nullopt;
  const Kind kind = want.refused ? Kind::kNotRefused : Kind::kRefused;
  if (value.kind > Value::Kind::kNumber) return symptom(kind, own);
  const bool is_inexact = want.refused && want.reason == Reason::kRounding;
  return symptom(kind, is_inexact ? InputClass::kNormal : InputClass::kSaturation);
}

}  // namespace

struct Examiner::Case {
  std::uint64_t input;
  const Value& value;
  const Output& got;
  const Side& side;
  const ModelFit::Entry& entry;
  Expected want;
  Value held;  // What `got` stands for.
  Sort sort;

  Symptom with_sort(Kind kind) const { return {kind, static_cast<std::size_t>(sort)}; }
};

Symptom Examiner::examine(std::uint64_t input, const Value& value, const Output& got) const {
  if (got.kind == Output::Kind::kUnwritten) return {Kind::kUnwritten};
  if (got.kind == Output::Kind::kOverrun) return {Kind::kOverrun};
  if (mixup_ != Mixup::kNone) return {Kind::kWrongFormat, static_cast<std::size_t>(mixup_)};
  if (got.kind == Output::Kind::kStrayBits) return {Kind::kStrayBits};
  if (const auto symptom = examine_by_class(claim_, value, got)) return *symptom;
  const ModelFit::Entry& entry = fit_.entry_for(input);
  if (value.kind <= Value::Kind::kNumber) {
    if (const auto symptom = examine_rounding(entry, input, value, got)) return *symptom;
  }

  const Format& to = claim_.to;
  const Value held = claim_.value_of(got);
  const bool is_largest = got.kind == Output::Kind::kCode && held.negative == value.negative &&
                          got.bits == saturated(value.negative, to, claim_.rule);
  const Case one{input,
                 value,
                 got,
                 sides_[value.negative ? 1 : 0],
                 entry,

                 claim_.expect(value),
                 held,
                 is_largest ? Sort::kLargest : static_cast<Sort>(held.kind)};

  if (value.kind > Value::Kind::kNumber) return examine_special(one);
  if (to.is_integer()) return examine_integer(one);
  if (const auto symptom = examine_zero_sign(one)) return *symptom;
  if (one.want.reason == Reason::kNegative) return unexplained(one);
  const auto symptom = claim_.zone(value) == Zone::kTiny ? examine_tiny(one) : examine_large(one);
  return symptom ? *symptom : unexplained(one);
}

bool Examiner::is_uniform(const Piece& piece) const {
  const auto index = fit_.entry_for(piece.first).model;
  if (!index || !fit_.model(*index).has_first_step() || claim_.from.is_nan(piece.first))
    return true;
  const Model& model = fit_.model(*index);
  return model.predict(claim_, piece.first) == model.predict(claim_, piece.last);
}

Symptom Examiner::examine_special(const Case& one) const {
  if (one.value.kind == Value::Kind::kInfinity) return one.with_sort(Kind::kInfinity);
  if (claim_.to.is_integer()) return {Kind::kNanBits};
  if (!claim_.to.is_nan(one.want.code)) return {Kind::kNanResult};
  return one.sort == Sort::kNan ? Symptom{Kind::kNanBits} : one.with_sort(Kind::kNanLost);
}

Symptom Examiner::examine_integer(const Case& one) const {
  const Value& value = one.value;
  const bool gives_zero = one.got == Output{0};
  if (one.want.reason == Reason::kOverflow || one.want.reason == Reason::kWrap)
    return {Kind::kOutOfRange};
  if (value.subnormal && gives_zero && !one.side.fractions_are_false) return {Kind::kFlushedInput};
  if (one.want.reason == Reason::kFlushedInput) return {Kind::kUnflushed};
  if (claim_.to.is_bool()) {
    if (value.kind == Value::Kind::kZero && value.negative && one.got == Output{1})
      return {Kind::kTrueZero};
    if (gives_zero && value.exponent < 0 && one.side.fractions_are_false)
      return {Kind::kFalseFraction};
    return unexplained(one);
  }
  const bool saturates = one.sort == Sort::kLargest && !claim_.is_neighbour(value, one.got);
  const bool wraps =
      value.exponent >= claim_.to.max_exponent() && one.held.negative != value.negative;
  if ((saturates || wraps) && !one.side.garbled) return one.with_sort(Kind::kEarlyOverflow);
  return unexplained(one);
}

[[gnu::flatten]] std::optional<Symptom> Examiner::examine_rounding(const ModelFit::Entry& entry,
                                                                   std::uint64_t input,
                                                                   const Value& value,
                                                                   const Output& got) const {
  if (!entry.model) return std::nullopt;
  const Model& model = fit_.model(*entry.model);
  const Format& to = claim_.to;
  Kind kind = Kind::kDirection;
  if (!accepts(expect(value, to, with_rounding(claim_.rule, model.rounding)), got, to)) {
    if (!model.has_first_step() || !accepts(model.predict(claim_, input), got, to))
      return std::nullopt;
    kind = Kind::kFirstStep;
  }
  return Symptom{entry.only_subnormals ? Kind::kSubnormalModel : kind, *entry.model};
}

std::optional<Symptom> Examiner::examine_zero_sign(const Case& one) const {
  const Format& to = claim_.to;
  const auto is_zero = [&](const Expected& expected) {
    return expected.freedom == Freedom::kNone &&
           decode(to, expected.code).kind == Value::Kind::kZero;
  };
  const bool writes_nan = one.value.negative && to.nan_is_negative_zero() &&
                          one.sort == Sort::kNan && !sides_[0].tiny_nans;
  const bool is_flushed = writes_nan && sides_[0].flushes && claim_.zone(one.value) == Zone::kTiny;
  if (one.side.garbled || (one.sort != Sort::kZero && !writes_nan)) return std::nullopt;
  if (!is_zero(one.want) && !is_flushed &&
      !(one.entry.model && is_zero(fit_.model(*one.entry.model).predict(claim_, one.input)))) {
    return std::nullopt;
  }
  if (writes_nan) return Symptom{Kind::kZeroIsNan};
  return Symptom{one.held.negative ? Kind::kZeroGainsSign : Kind::kZeroLosesSign};
}

std::optional<Symptom> Examiner::examine_tiny(const Case& one) const {
  const Side& side = one.side;
  if (side.garbled) return std::nullopt;
  if (one.value.kind == Value::Kind::kZero && !side.wrong_subnormals) return std::nullopt;
  const bool is_neighbour = claim_.is_neighbour(one.value, one.got);
  if (is_neighbour && side.misrounds && !one.entry.model) return std::nullopt;
  if (one.sort == Sort::kZero && (side.flushes || !is_neighbour)) {
    return Symptom{one.value.subnormal ? Kind::kFlushedInput : Kind::kFlushedResult};
  }
  Claim gradual = claim_;
  gradual.rule.flush = Flush::kNone;
  if (gradual.accepts(one.value, one.got)) return Symptom{Kind::kUnflushed};
  if (is_neighbour) return Symptom{Kind::kSubnormalMisrounded};
  if (side.garbled_bottom) return std::nullopt;
  return Symptom{Kind::kSubnormalFar};
}

std::optional<Symptom> Examiner::examine_large(const Case& one) const {
  const auto& [from, to, rule] = claim_;
  const Side& side = one.side;
  if (side.garbled) return std::nullopt;
  // A rounding fault that no model fits also moves the point at which values overflow.
  const bool is_top = one.value.exponent >= std::min(from.max_exponent(), to.max_exponent());
  if (side.misrounds && !one.entry.model && one.value.exponent <= to.max_exponent() &&
      claim_.is_neighbour(one.value, one.got)) {
    return std::nullopt;
  }
  const bool is_extreme = one.sort >= Sort::kInfinity;
  const bool on_plateau =
      side.plateau && one.value.exponent >= *side.plateau && is_alike(one.got, side.limit, to);
  if (on_plateau && one.sort == Sort::kNumber && one.held.negative == one.value.negative &&
      one.value.exceeds_in_magnitude(one.held)) {
    return Symptom{Kind::kClamp};
  }
  const bool is_beyond = claim_.zone(one.value) == Zone::kBeyond;
  if (is_extreme ? !(is_beyond || is_top || on_plateau) : (!is_beyond || side.garbled_top)) {
    return std::nullopt;
  }
  return one.with_sort(one.want.reason == Reason::kOverflow ? Kind::kOverflow
                                                            : Kind::kEarlyOverflow);
}

Symptom Examiner::unexplained(const Case& one) const {
  if (one.got.kind != Output::Kind::kCode) return {Kind::kForeign};
  const Format& to = claim_.to;
  const std::uint64_t negated =
      to.is_integer() ? integer_code(true, one.want.code, to) : one.want.code ^ to.sign_bit();
  if (to.is_signed && one.got.bits == negated) return {Kind::kWrongSign};
  return {claim_.is_neighbour(one.value, one.got) ? Kind::kNear : Kind::kFar};
}

}  // namespace castcheck
