#include "oracles/rule_parts.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <regex>

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

constexpr int kMaxScale = 1000;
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

// The stochastic ways are no choices, as the diagnosis tries those with expect().
RulePart round_part() {
  const auto by_chance = std::span(kChanceNames.all).subspan(1);
  RulePart part = choice("round", "the direction", &Rule::rounding, kRoundingNames);
  part.other = fmt::format("{}", fmt::join(by_chance, ", "));
  part.set = [=, help = part.help()](Rule& rule, std::string_view text, const Format&) {
    const std::string name = lower_case(text);
    const bool is_by_chance = std::ranges::count(by_chance, name) != 0;
    if (!is_by_chance && std::ranges::count(kRoundingNames.all, name) == 0)
      throw Error("unknown rounding direction '{:.100}'; choose from {}", text, help);
    rule.chance = is_by_chance ? kChanceNames.parse(name) : Chance::kNone;
    rule.rounding = is_by_chance ? Rounding::kNearestEven : kRoundingNames.parse(name);
  };
  part.get = [](const Rule& rule, const Format&) { return std::string(round_name(rule)); };
  return part;
}

RulePart bit_count(const char* name, const char* meaning, int Rule::* field) {
  constexpr int kMost = 32;
  const auto set = [=](Rule& rule, std::string_view text, const Format&) {
    rule.*field = 0;
    if (lower_case(text) == "none") return;
    if (std::from_chars(text.begin(), text.end(), rule.*field).ptr != text.end() ||
        rule.*field < 1 || rule.*field > kMost) {
      throw Error("`{}` is a number from 1 to {}, not '{:.100}'", name, kMost, text);
    }
  };
  const auto get = [=](const Rule& rule, const Format&) {
    return rule.*field == 0 ? "none" : std::to_string(rule.*field);
  };
  return {name, meaning, {"none"}, fmt::format("1 to {}", kMost), set, get};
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
  rule.clamp = expect(bound, to, kSaturate).code;
  // value_text() prints the shortest digits, so those name a value too.
  const Value as_double = parse_number(text, kF64, Rounding::kNearestEven);
  if (to.is_integer() ? !decode(to, rule.clamp).is_same(bound)
                      : expect(as_double, kF64, {}) != expect(to, rule.clamp, kF64, {})) {
    throw Error("the clamp {:.100} is not a value of {}; the nearest is {}", text, name_of(to),
                value_text(to, rule.clamp));
  }
  rule.overflow = Beyond::kSaturate;
}

std::string get_clamp(const Rule& rule, const Format& to) {
  return rule.clamp == kNoClamp ? "none" : value_text(to, rule.clamp);
}

// 4, 0.25, 1/4, 2^-2 or 0x1p-2.
void set_scale(Rule& rule, std::string_view text, const Format& /*to*/) {
  const std::string given(text.substr(0, 100));
  const bool is_reciprocal = given.starts_with("1/");
  const std::string number =
      std::regex_replace(given.substr(is_reciprocal ? 2 : 0), std::regex(R"(^2\^)"), "0x1p");
  const Value value = parse_number(number, kF32, Rounding::kNearestEven);
  if (!value.is_same(whole_number(false, 1, value.exponent)) ||
      std::abs(value.exponent) > kMaxScale) {
    throw Error(
        "a scale must be a power of two from 2^-{0} to 2^{0}, such as 1/2 or 2^7, not '{1}'",
        kMaxScale, given);
  }
  rule.scale = is_reciprocal ? -value.exponent : value.exponent;
}

std::string get_scale(const Rule& rule, const Format& /*to*/) {
  if (std::abs(rule.scale) > 16) return fmt::format("2^{}", rule.scale);
  return fmt::format("{}{}", rule.scale < 0 ? "1/" : "", 1 << std::abs(rule.scale));
}

std::string_view float_obstacle(const Rule& rule, const Format& from, const Format& to) {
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
      ((from.specials != Specials::kIeee && !from.is_integer()) ||
       to.specials != Specials::kIeee)) {
    return "only formats with IEEE's NaNs have a payload";
  }
  if (rule.overflow == Beyond::kWrap || rule.via != Via::kNone ||
      rule.refuse == Refuse::kMagnitude) {
    return "only an integer target wraps";
  }
  return {};
}

std::string_view integer_obstacle(const Rule& rule, const Format& to) {
  const auto beyond = [&](Beyond result) {
    return rule.overflow == result || rule.infinity == result;
  };
  if (beyond(Beyond::kInfinity)) return "the target has no infinity";
  if (beyond(Beyond::kNan) || rule.nan == NanResult::kSign || rule.nan == NanResult::kPayload) {
    return "the target has no NaN";
  }
  if (rule.flush >= Flush::kOutputs || rule.zero != ZeroSign::kSigned ||
      rule.negative != Negative::kSigned || rule.underflow != Underflow::kOpen) {
    return "`zero`, `negative`, `underflow` and the flushing of outputs are for floating targets";
  }
  if (to.is_bool() && rule != Rule{.rounding = default_rounding(to), .flush = rule.flush}) {
    return "every input but zero is true, so nothing is rounded, out of range or refused";
  }
  if (rule.via != Via::kNone &&
      (rule.overflow == Beyond::kWrap || rule.clamp != kNoClamp || rule.refuse != Refuse::kNone)) {
    return "`via` wraps only what that type holds, so it goes with no other wrap, clamp or refusal";
  }
  if (rule.via == Via::kInt32 && to.bits() > 32)
    return "the target is wider than the type in `via`";
  if (rule.overflow == Beyond::kWrap && rule.clamp != kNoClamp) return "a clamp does not wrap";
  return {};
}

std::string_view chance_obstacle(const Rule& rule, const Format& from, const Format& to) {
  if (rule.chance == Chance::kNone) {
    const bool has_bits = rule.random_bits != 0 || rule.generator_bits != 0;
    return has_bits ? "random bits are for `round` stochastic" : "";
  }
  if (rule.random_bits != 0 && rule.generator_bits != 0)
    return "the random bits are either an argument or the subject's own, not both";
  if (rule.chance != Chance::kAny && rule.random_bits == 0)
    return "a variant says what each random value gives, so it needs `random-bits`";
  if (from.is_integer() || to.bits() > kF32.bits())
    return "stochastic rounding is checked from a floating format to one of up to 32 bits";
  return rule.refuse == Refuse::kNone ? "" : "a stochastic cast is not checked for refusals";
}

}  // namespace

std::string_view round_name(const Rule& rule) {
  return rule.chance == Chance::kNone ? kRoundingNames[rule.rounding] : kChanceNames[rule.chance];
}

std::string RulePart::help() const {
  return fmt::format("{}{}{}", fmt::join(choices, ", "), other.empty() ? "" : ", or ", other);
}

// A clamp implies saturation, so it comes before the part that can say otherwise.
std::span<const RulePart> rule_parts() {
  static const std::vector<RulePart> kParts{
      round_part(),
      {"clamp", "a lower largest value", {"none"}, "a value", set_clamp, get_clamp},
      choice("overflow", "what a finite overflow gives", &Rule::overflow,
             Names<Beyond, 6>{"overflow result",
                              {"ieee", "saturate", "infinity", "nan", "as-nan", "wrap"}}),
      choice("threshold", "which value overflows", &Rule::threshold,
             Names<Threshold, 2>{"threshold", {"rounded", "exact"}}),
      choice(
          "infinity", "what infinity gives", &Rule::infinity,
          Names<Beyond, 5>{"infinity result", {"ieee", "saturate", "infinity", "nan", "as-nan"}}),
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
      choice("via", "an integer type whose values wrap", &Rule::via,
             Names<Via, 3>{"type to pass through", {"none", "i32", "i64"}}),
      choice("refuse", "which inputs must throw", &Rule::refuse,
             Names<Refuse, 4>{"refusal", {"none", "out-of-range", "magnitude", "inexact"}}),
      {"scale", "what the input is multiplied by", {"1"}, "a power of two", set_scale, get_scale},
      choice("keep", "what survives", &Rule::keep,
             Names<Keep, 2>{"thing to keep", {"value", "bits"}}),
      bit_count("random-bits", "for stochastic rounding, the bits of the argument r",
                &Rule::random_bits),
      bit_count("generator-bits", "or the bits that the subject draws itself, if not 8",
                &Rule::generator_bits),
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
  if (const std::string_view why = chance_obstacle(rule, from, to); !why.empty()) return why;
  if (rule.keep == Keep::kValue) {
    return to.is_integer() ? integer_obstacle(rule, to) : float_obstacle(rule, from, to);
  }
  if (from.bits() != to.bits() || from.padding_bits != to.padding_bits) {
    return "the formats differ in size, so their bit patterns cannot all survive";
  }
  if (rule != Rule{.rounding = default_rounding(to), .keep = Keep::kBits}) {
    return "a bit cast converts no value, so no other part applies";
  }
  return {};
}

}  // namespace castcheck
