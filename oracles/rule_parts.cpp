#include "oracles/rule_parts.hpp"

#include <algorithm>

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

constexpr std::array<std::string_view, 5> kBeyond{"ieee", "saturate", "infinity", "nan", "as-nan"};
constexpr Names<NanResult, 8> kNanNames{
    "NaN result", {"nan", "sign", "payload", "max", "signed-max", "zero", "signed-zero", "any"}};

template <class Enum, std::size_t N>
RulePart choice(const char* name, const char* meaning, Enum Rule::* field, Names<Enum, N> names) {
  return {
      name,
      meaning,
      {names.all.begin(), names.all.end()},
      {},
      [=](Rule& rule, std::string_view text, const Format&) { rule.*field = names.parse(text); },
      [=](const Rule& rule, const Format&) { return std::string(names[rule.*field]); }};
}

void set_nan(Rule& rule, std::string_view text, const Format& to) {
  const bool is_code = pattern_width(text).has_value();
  rule.nan = is_code ? NanResult::kCode : kNanNames.parse(text);
  rule.nan_code = is_code ? parse_pattern(text, to) : 0;
}

std::string get_nan(const Rule& rule, const Format& to) {
  return rule.nan == NanResult::kCode ? code_text(to, rule.nan_code)
                                      : std::string(kNanNames[rule.nan]);
}

void set_clamp(Rule& rule, std::string_view text, const Format& to) {
  rule.clamp = kNoClamp;
  if (lower_case(text) == "none") return;
  const Value bound = parse_number(text, to, Rounding::kNearestEven);
  if (bound.kind != Value::Kind::kNumber || bound.negative) {
    throw Error("a clamp must be a number above 0, not '{:.100}'", text);
  }
  rule.clamp = std::min(round_magnitude(bound, to, Rounding::kNearestEven), to.max_finite());
  // value_text() prints the shortest digits, so those name a value too.
  const Value as_double = parse_number(text, kF64, Rounding::kNearestEven);
  if (expect(as_double, kF64, {}) != expect(to, rule.clamp, kF64, {})) {
    throw Error("the clamp {:.100} is not a value of {}; the nearest is {}", text, name_of(to),
                value_text(to, rule.clamp));
  }
  rule.overflow = Beyond::kSaturate;
}

std::string get_clamp(const Rule& rule, const Format& to) {
  return rule.clamp == kNoClamp ? "none" : value_text(to, rule.clamp);
}

}  // namespace

std::string RulePart::help() const {
  return fmt::format("{}{}{}", fmt::join(choices, ", "), other.empty() ? "" : ", or ", other);
}

// A clamp implies saturation, so it comes before the part that can say otherwise.
std::span<const RulePart> rule_parts() {
  static const std::vector<RulePart> kParts{
      choice("round", "the direction", &Rule::rounding, kRoundingNames),
      {"clamp", "a lower largest value", {"none"}, "a value", set_clamp, get_clamp},
      choice("overflow", "what a finite overflow gives", &Rule::overflow,
             Names<Beyond, 5>{"overflow result", kBeyond}),
      choice("threshold", "which value overflows", &Rule::threshold,
             Names<Threshold, 2>{"threshold", {"rounded", "exact"}}),
      choice("infinity", "what infinity gives", &Rule::infinity,
             Names<Beyond, 5>{"infinity result", kBeyond}),
      {"nan",
       "what NaN gives",
       {kNanNames.all.begin(), kNanNames.all.end()},
       "a code",
       set_nan,
       get_nan},
      choice("flush", "which subnormals become zero", &Rule::flush,
             Names<Flush, 4>{"flushing", {"none", "inputs", "outputs", "both"}}),
      choice(
          "zero", "the sign of a zero result", &Rule::zero,
          Names<ZeroSign, 4>{"sign of zero", {"signed", "positive", "signed-or-positive", "any"}}),
      choice("negative", "what a negative input gives", &Rule::negative,
             Names<Negative, 5>{"result for negatives",
                                {"signed", "zero", "nan", "magnitude", "overflow"}}),
      choice("underflow", "what 0 gives if the target lacks it", &Rule::underflow,
             Names<Underflow, 3>{"underflow result", {"open", "least", "nan"}}),
  };
  return kParts;
}

Rule with_parts(Rule rule, const Parts& parts, const Format& to) {
  for (const RulePart& part : rule_parts()) {
    if (const auto given = parts.find(part.name); given != parts.end()) {
      part.set(rule, given->second, to);
    }
  }
  return rule;
}

Parts differences(const Rule& base, const Rule& rule, const Format& to) {
  Parts parts;
  Rule so_far = base;
  for (const RulePart& part : rule_parts()) {
    const std::string value = part.get(rule, to);
    if (value == part.get(so_far, to)) continue;
    parts[part.name] = value;
    part.set(so_far, value, to);
  }
  return parts;
}

std::string_view obstacle(const Rule& rule, const Format& from, const Format& to) {
  const auto beyond = [&](Beyond result) {
    return rule.overflow == result || rule.infinity == result;
  };
  const bool needs_nan = beyond(Beyond::kNan) || beyond(Beyond::kAsNan) ||
                         rule.nan == NanResult::kSign || rule.negative == Negative::kNan ||
                         rule.negative == Negative::kOverflow || rule.underflow == Underflow::kNan;
  const bool needs_zero = rule.nan == NanResult::kZero || rule.nan == NanResult::kSignedZero ||
                          rule.flush >= Flush::kOutputs || rule.negative == Negative::kZero ||
                          rule.negative == Negative::kOverflow;
  if (needs_nan && !to.has_nan()) return "the target has no NaN";
  if (needs_zero && !to.has_zero) return "the target has no zero";
  if (beyond(Beyond::kInfinity) && !to.has_infinity()) return "the target has no infinity";
  if (rule.underflow != Underflow::kOpen && to.has_zero) {
    return "`underflow` is for targets without zero; see `flush`";
  }
  if (rule.nan == NanResult::kPayload &&
      (from.specials != Specials::kIeee || to.specials != Specials::kIeee)) {
    return "only formats with IEEE's NaNs have a payload";
  }
  return {};
}

}  // namespace castcheck
