#include "oracles/blocks/names.hpp"

#include <algorithm>
#include <ranges>

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

constexpr Names<ScaleRule, 8> kScaleRuleNames{
    "rule",
    {"floor", "ceil", "rceil", "even", "nearest", "nearest-nonzero", "nearest-normal", "exact"}};
constexpr Names<Packing, 4> kPackingNames{"packing", {"none", "low-first", "high-first", "halves"}};
constexpr Names<bool, 2> kAnswers{"answer", {"no", "yes"}};

// Further out, the recipe's own products leave binary32's range.
constexpr int kMostTensorExponent = 60;

std::span<const std::string_view> rule_names(const Scalar& to) {
  const std::span all(kScaleRuleNames.all);
  if (to.blocking == Blocking::kNone) return all.last(1);
  constexpr auto kMxRules = static_cast<std::size_t>(ScaleRule::kNearest);
  return to.blocking == Blocking::kMx ? all.first(kMxRules) : all.subspan(kMxRules, 3);
}

std::uint32_t parse_tensor_scale(const std::string& text) {
  const std::uint64_t code = parse_input(trimmed(text), kF32).code;
  const Value value = decode(kF32, code);
  if (value.kind != Value::Kind::kNumber || value.negative ||
      value.exponent < -kMostTensorExponent || value.exponent >= kMostTensorExponent)
    throw Error("a tensor scale must be from 2^-{0} to below 2^{0}", kMostTensorExponent);
  return static_cast<std::uint32_t>(code);
}

BlockClaim default_claim(const Scalar& from, const Scalar& to) {
  const bool quantises = to.blocking != Blocking::kNone;
  const Scalar& coded = quantises ? to : from;
  return {.blocking = coded.blocking,
          .quantises = quantises,
          .wide = (quantises ? from : to).format,
          .element = coded.format,
          .rule = quantises ? kSaturate : Rule{},
          .packing = coded.format.bits() == 4 ? Packing::kLowFirst : Packing::kNone};
}

// With one spelling for each setting, and without the defaults.
NamedRule canonical(NamedRule rule, const Scalar& from, const Scalar& to) {
  const BlockClaim usual = default_claim(from, to);
  const BlockClaim claim = block_claim(rule, from, to);
  const bool fixes_scale = rule.overrides.contains("tensor-scale");
  rule.rule = claim.rule;
  rule.overrides = differences(usual.rule, claim.rule, to.format);
  if (claim.packing != usual.packing) rule.overrides["packing"] = kPackingNames[claim.packing];
  if (!claim.ragged) rule.overrides["ragged"] = kAnswers[false];
  if (fixes_scale)
    rule.overrides["tensor-scale"] = fmt::format("{}", std::bit_cast<float>(claim.tensor_scale));
  return rule;
}

}  // namespace

void refuse_block_parts(const Declaration& declaration) {
  for (const BlockPart& part : kBlockParts) {
    if (declaration.parts.contains(part.name))
      throw Error("`{}` is for block formats, such as mxfp4", part.name);
  }
}

std::vector<NamedRule> resolve_blocks(const Declaration& declaration, const Scalar& from,
                                      const Scalar& to) {
  std::vector<NamedRule> rules;
  for (const std::string_view name : rule_names(to)) {
    if (!declaration.rule || lower_case(*declaration.rule) == name)
      rules.push_back(canonical({std::string(name), declaration.parts}, from, to));
  }
  if (rules.empty()) {
    throw Error("{} to {} has no rule '{:.100}'; choose from {}", name_of(from), name_of(to),
                declaration.rule.value(), fmt::join(rule_names(to), ", "));
  }
  return rules;
}

BlockClaim block_claim(const NamedRule& rule, const Scalar& from, const Scalar& to) {
  BlockClaim claim = default_claim(from, to);
  claim.scale_rule = kScaleRuleNames.parse(rule.name);
  for (const auto& [part, value] : rule.overrides) {
    if (part == "packing") {
      claim.packing = kPackingNames.parse(value);
    } else if (part == "ragged") {
      claim.ragged = kAnswers.parse(value);
    } else if (part == "tensor-scale") {
      if (claim.blocking != Blocking::kNv) throw Error("only nvfp4 has a tensor scale");
      claim.tensor_scale = parse_tensor_scale(value);
    } else if (part != "round" && part != "zero" && part != "flush") {
      throw Error("of a rule's parts, a block format takes round, zero and flush, not {}", part);
    }
  }
  if (claim.packing != Packing::kNone && claim.element.bits() != 4)
    throw Error("only 4-bit elements are packed; others have a byte each");
  if (claim.packing == Packing::kHalves) {
    if (claim.ragged && rule.overrides.contains("ragged"))
      throw Error("only whole blocks can be packed in halves, so they cannot be ragged");
    claim.ragged = false;
  }
  claim.rule = with_parts(claim.rule, rule.overrides, to.format);
  if (claim.rule.chance != Chance::kNone)
    throw Error("a block format cannot round by chance; check its element's cast alone");
  return claim;
}

}  // namespace castcheck
