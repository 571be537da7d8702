#include "oracles/named_rules.hpp"

#include <algorithm>

namespace castcheck {
namespace {

// One name may have several rows, for different targets.
struct Row {
  std::string name;
  std::string targets;     // Names and kinds; empty for all; "p3109" for that draft's conversions.
  std::string directions;  // The first is the default. Empty for all.
  std::string parts;
  std::string caveat;
  std::string sources;  // Empty for all.
};

constexpr int kFirstOpset = 19;
constexpr int kLastOpset = 25;

constexpr const char* kSaturates = "overflow=saturate infinity=saturate ";
constexpr const char* kEven = "nearest-even";
constexpr const char* kEvenOrZero = "nearest-even toward-zero";
constexpr const char* kFourWays = "nearest-even toward-zero up down";
constexpr const char* kFiveWays = "nearest-even nearest-away toward-zero up down";
constexpr const char* kOcp8 = "e4m3fn e5m2";
constexpr const char* kFnuz = "e4m3fnuz e5m2fnuz";
constexpr const char* kMx = "e2m3fn e3m2fn e2m1fn";

std::string saturates(std::string_view more = "") { return fmt::format("{}{}", kSaturates, more); }

std::string or_chance(std::string_view directions) {
  return fmt::format("{} {}", directions, kChanceNames[Chance::kAny]);
}

// The Cast operator, with saturate=1 and saturate=0.
void add_onnx(std::vector<Row>& rows, int opset) {
  const std::string name = fmt::format("onnx-{}", opset);
  const std::string nosat = name + "-nosat";
  rows.insert(rows.end(), {{name, kOcp8, kEven, saturates()},
                           {name, kFnuz, kEven, opset < 24 ? "overflow=saturate" : saturates()},
                           {nosat, "e4m3fn", kEven, "nan=sign infinity=as-nan"},
                           {nosat, "e5m2", kEven, "nan=sign"},
                           {nosat, kFnuz, kEven, ""}});
  if (opset < 23) return;
  rows.insert(rows.end(), {{name, "e2m1fn", kEven, saturates("nan=max")},
                           {nosat, "e2m1fn", kEven, saturates("nan=max")}});
  if (opset < 24) return;
  const char* modes =
      "ONNX lists the special values only for `up` with saturation and `nearest` without; its "
      "other modes are taken to share them";
  rows.insert(rows.end(), {{name, "e8m0fnu", "up toward-zero down nearest-away",
                            saturates("underflow=least"), modes},
                           {nosat, "e8m0fnu", "nearest-away up toward-zero down",
                            "threshold=exact underflow=nan", modes}});
}

void add_gpus(std::vector<Row>& rows) {
  const char* observed = "as observed in CUDA 13.0's host code";
  const char* relu = "whether -0 becomes +0, and the NaN's bits, are unconfirmed, and left open";
  const char* tf32 = "that a NaN stays one is unconfirmed";
  const char* hip = "as the source of HIP's software path reads; its hardware is unconfirmed";
  const std::string scale = "negative=magnitude underflow=least";
  const std::string fp8 = fmt::format("{} {}", kOcp8, kFnuz);
  rows.insert(
      rows.end(),
      {{"cuda", "f16 bf16", kFourWays, "nan=0x7fff", observed},
       {"cuda-satfinite", kOcp8, kEven, saturates()},
       {"cuda-satfinite", kMx, kEvenOrZero, saturates("nan=max")},
       {"cuda-satfinite", "e8m0fnu", "up toward-zero", saturates(scale), observed},
       {"cuda-nosat", kOcp8, kEven, ""},
       {"cuda-nosat", "e8m0fnu", "up toward-zero", scale, observed},
       {"ptx", "f16 bf16", or_chance(kFourWays), ""},
       {"ptx", "tf32", "nearest-even nearest-away toward-zero", "", tf32},
       {"ptx-relu", "f16 bf16 tf32", kEvenOrZero, "negative=zero zero=signed-or-positive", relu},
       {"ptx-satfinite", "f16 bf16", or_chance(kEvenOrZero), saturates()},
       {"ptx-satfinite", "tf32", "nearest-even nearest-away toward-zero", saturates()},
       {"ptx-satfinite", kOcp8, or_chance(kEven), saturates()},
       {"ptx-satfinite", kMx, or_chance(kEven), saturates("nan=max")},
       {"ptx-satfinite-relu", "f16 bf16 tf32", kEvenOrZero,
        saturates("negative=zero zero=signed-or-positive"), relu},
       {"ptx-satfinite-relu", kOcp8, or_chance(kEven),
        saturates("negative=zero zero=signed-or-positive"), relu},
       {"ptx-satfinite-relu", kMx, or_chance(kEven),
        saturates("negative=zero zero=signed-or-positive nan=max"), relu},
       {"hip-satfinite", fp8, or_chance(kEven), "overflow=saturate", hip},
       {"hip-nosat", fp8, or_chance(kEven), "threshold=exact", hip}});
}

void add_cpus(std::vector<Row>& rows) {
  const char* arm = "Arm's own FP8 pseudocode is unconfirmed, and the NaN's bits are left open";
  const char* riscv = "as in draft 0.2.1 of Zvfofp8min";
  rows.insert(rows.end(),
              {{"x86", "f16", kFourWays, "nan=payload"},
               {"x86", "bf16", kEven, "nan=payload flush=inputs"},
               {"arm", "f16 bf16", kFourWays, "nan=payload"},
               {"arm", kOcp8, kEven, "", arm},
               {"arm-saturate", kOcp8, kEven, saturates(), arm},
               {"arm-dn", "f16", kFourWays, "nan=0x7e00"},
               {"arm-dn", "bf16", kFourWays, "nan=0x7fc0"},
               {"arm-ahp", "custom:e5m10,bias=15,specials=none", kFourWays, "nan=signed-zero"},
               {"riscv", "f16", kFiveWays, "nan=0x7e00"},
               {"riscv", "bf16", kFiveWays, "nan=0x7fc0"},
               {"riscv", "e5m2", kFiveWays, "nan=0x7f", riscv},
               {"riscv", "e4m3fn", "nearest-even nearest-away",
                "nan=0x7f overflow=as-nan infinity=as-nan", riscv},
               {"riscv-saturate", kOcp8, kFiveWays, saturates("nan=0x7f"), riscv}});
}

// C++20's [conv.fpint] and [conv.integral], and each processor's instructions from floats to
// integers.
void add_integers(std::vector<Row>& rows) {
  const char* truncates_first = "toward-zero nearest-even up down";
  const char* registers = "i32 i64 u32 u64";
  const char* narrow = "no instruction does this; compilers were seen to wrap the 32-bit result";
  const auto indefinite = [](std::string_view code) {
    return fmt::format("overflow=as-nan infinity=as-nan nan={}", code);
  };
  rows.insert(
      rows.end(),
      {{"c++", "integers", "", "overflow=wrap", "", "integers bool"},
       {"c++", "integers bool"},
       {"wrap", "integers", "", "overflow=wrap"},
       {"x86", "i32", truncates_first, indefinite("0x80000000"), "", "floats"},
       {"x86", "i64", truncates_first, indefinite("0x8000000000000000"), "", "floats"},
       {"x86", "u32 u64", truncates_first, indefinite("max"), "", "floats"},
       {"x86", "i8 i16 u8 u16", truncates_first, indefinite("zero via=i32"), narrow, "floats"},
       {"arm", registers, "toward-zero", saturates("nan=zero"), "", "floats"},
       {"riscv", registers, "toward-zero nearest-even nearest-away up down", saturates("nan=max"),
        "", "floats"},
       {"ptx", "i64 u64", truncates_first, saturates("nan=0x8000000000000000"), "", "floats"},
       {"ptx", "i32 u32", truncates_first, saturates("nan=0x80000000"), "", "f64"},
       {"ptx", "i16 u16", truncates_first, saturates("nan=0x8000"), "", "f64"},
       {"ptx", "i8 u8", truncates_first, saturates("nan=0x80"), "", "f64"},
       {"ptx", "integers", truncates_first, saturates("nan=zero"), "", "floats"},
       {"c10", "integers", "toward-zero", "overflow=wrap", "", "integers bool"},
       {"c10", "u8", "toward-zero", "via=i64"},
       {"c10", "integers bool", "toward-zero"}});
}

void add_checked(std::vector<Row>& rows) {
  rows.insert(rows.end(),
              {{"checked", "floats integers", "", "refuse=out-of-range"},
               {"c10-checked", "u8 u16 u32 u64", "toward-zero", "refuse=magnitude", "", "integers"},
               {"c10-checked", "integers", "toward-zero", "refuse=out-of-range threshold=exact"},
               {"c10-checked", "floats", "", "refuse=out-of-range threshold=exact"},
               {"c10-checked", "bool", "toward-zero"}});
}

const std::vector<Row>& rows() {
  static const std::vector<Row> kRows = [] {
    std::vector<Row> all{{"ieee"},
                         {"saturate", "", "", saturates()},
                         {"saturate-finite", "", "", "overflow=saturate"},
                         {"ocp-saturate", kOcp8, kEven, saturates()},
                         {"ocp-saturate", kMx, kEven, saturates(),
                          "MX 1.0's own text is unconfirmed; this is second-hand"},
                         {"ocp-nosat", kOcp8, kEven, ""}};
    for (int opset = kFirstOpset; opset <= kLastOpset; ++opset) add_onnx(all, opset);
    add_gpus(all);
    add_cpus(all);
    const std::string directions = or_chance(fmt::format("{} odd", kFiveWays));
    const char* draft =
        "P3109 4.0 is an unapproved draft: code can match it, but not conform to it";
    all.insert(all.end(), {{"p3109-satfinite", "p3109", directions, saturates(), draft},
                           {"p3109-satpropagate", "p3109", directions, "overflow=saturate", draft},
                           {"p3109-satnone", "p3109", directions, "", draft}});
    add_integers(all);
    add_checked(all);
    all.push_back({"bits", "", "", "keep=bits"});
    return all;
  }();
  return kRows;
}

std::span<const Row> general_rows() { return std::span(rows()).first(kMaxRules); }

bool lists(const std::string& words, std::string_view word) {
  return words.empty() || std::ranges::count(split(words, ' '), word) != 0;
}

bool lists(const std::string& words, const Format& format) {
  return lists(words, name_of(format)) ||
         (!format.is_bool() && lists(words, format.is_integer() ? "integers" : "floats"));
}

bool covers(const Row& row, const Format& from, const Format& to) {
  if (row.targets != "p3109") return lists(row.targets, to) && lists(row.sources, from);
  return is_p3109(to) || (is_p3109(from) && to.specials == Specials::kIeee && to.is_signed);
}

// Sections 4.7 and 4.8 of the draft: what depends on the target and the direction.
void adapt_to_p3109(Rule& rule, const Format& to) {
  if (to.has_negative_zero()) rule.zero = ZeroSign::kPositive;
  const bool saturates = rule.overflow == Beyond::kSaturate;
  if (!to.is_signed) rule.negative = saturates ? Negative::kZero : Negative::kOverflow;
  if (!to.has_infinity()) {
    rule.overflow = rule.infinity = Beyond::kSaturate;
  } else if (!saturates && rule.rounding == Rounding::kOdd && to.max_finite() % 2 == 0) {
    rule.overflow = Beyond::kInfinity;  // Infinity's code is the odd one.
  }
}

Rule rule_of(const Row& row, const Format& to, std::optional<Rounding> direction = {}) {
  Parts parts;
  for (const std::string& part : split(row.parts, ' ')) {
    parts[part.substr(0, part.find('='))] = part.substr(part.find('=') + 1);
  }
  Rule rule = with_parts({}, parts, to);
  rule.rounding = direction.value_or(
      row.directions.empty() ? default_rounding(to)
                             : kRoundingNames.parse(split(row.directions, ' ').front()));
  if (row.targets == "p3109") adapt_to_p3109(rule, to);
  return rule;
}

NamedRule named(const Row& row, const Rule& rule, const Format& to) {
  Parts overrides = differences(rule_of(row, to, rule.rounding), rule, to);
  if (rule.rounding != rule_of(row, to).rounding) overrides["round"] = round_name(rule);
  return {row.name, overrides, rule, row.caveat};
}

NamedRule declared(const Row& row, const Parts& parts, const Format& from, const Format& to) {
  std::optional<Rounding> direction;
  if (const auto given = parts.find("round"); given != parts.end()) {
    Rule turned = with_parts({}, {*given}, to);
    turned.chance = std::min(turned.chance, Chance::kAny);
    direction = turned.rounding;
    if (!lists(row.directions, round_name(turned))) {
      throw Error("the rule '{}' does not round {} to {}; choose from {}", row.name, given->second,
                  name_of(to), fmt::join(split(row.directions, ' '), ", "));
    }
  }
  const NamedRule rule = named(row, with_parts(rule_of(row, to, direction), parts, to), to);
  if (const std::string_view why = obstacle(rule.rule, from, to); !why.empty()) {
    throw Error("`{}` does not suit {} to {}: {}", fmt::join(options_for(rule), " "), name_of(from),
                name_of(to), why);
  }
  return rule;
}

const Row& find_row(const std::string& text, const Format& from, const Format& to) {
  const std::string name = lower_case(text);
  for (const Row& row : rows()) {
    if (row.name == name && covers(row, from, to)) return row;
  }
  std::vector<std::string> choices;
  std::ranges::transform(rules_covering(from, to), std::back_inserter(choices), &NamedRule::name);
  const bool is_known = std::ranges::count(rows(), name, &Row::name) != 0;
  const bool has_target = std::ranges::any_of(
      rows(), [&](const Row& row) { return row.name == name && lists(row.targets, to); });
  throw Error("{}; for {}, choose from {}",
              is_known ? fmt::format("the rule '{}' says nothing of this {}", name,
                                     has_target ? "source" : "target")
                       : fmt::format("unknown rule '{:.100}'", text),
              name_of(to), fmt::join(choices, ", "));
}

}  // namespace

std::vector<NamedRule> resolve(const Declaration& declaration, const Format& from,
                               const Format& to) {
  std::vector<NamedRule> rules = resolve_with_chance(declaration, from, to);
  if (rules.front().rule.chance != Chance::kNone) {
    throw Error(
        "stochastic rounding has no one right result, so it cannot be used here; `castcheck "
        "check`, "
        "`sweep` and `gate` take it for a cast between real numbers, on the CPU");
  }
  return rules;
}

std::vector<NamedRule> resolve_with_chance(const Declaration& declaration, const Format& from,
                                           const Format& to) {
  const Parts& parts = declaration.parts;
  if (declaration.rule) return {declared(find_row(*declaration.rule, from, to), parts, from, to)};
  if (to.is_integer()) return {declared(find_row("c++", from, to), parts, from, to)};
  std::vector<NamedRule> rules;
  for (const Row& row : general_rows().first(to.bits() >= 16 ? 1 : kMaxRules)) {
    const NamedRule rule = declared(row, parts, from, to);
    if (rule.rule.keep == Keep::kBits) return {rule};
    if (std::ranges::count(rules, rule.rule, &NamedRule::rule) != 0) continue;
    rules.push_back(parts.empty() ? rule : simplest_name(rule.rule, to));
  }
  return rules;
}

bool rounds(const std::string& name, Rounding direction, const Format& from, const Format& to) {
  return lists(find_row(name, from, to).directions, kRoundingNames[direction]);
}

std::vector<NamedRule> rules_covering(const Format& from, const Format& to) {
  std::vector<NamedRule> rules;
  for (const Row& row : rows()) {
    if (!covers(row, from, to) || std::ranges::count(rules, row.name, &NamedRule::name) != 0)
      continue;
    const Rule rule = rule_of(row, to);
    if (obstacle(rule, from, to).empty()) rules.push_back({row.name, {}, rule, row.caveat});
  }
  return rules;
}

NamedRule name_as(const std::string& name, const Rule& rule, const Format& from, const Format& to) {
  return named(find_row(name, from, to), rule, to);
}

NamedRule simplest_name(const Rule& rule, const Format& to) {
  std::vector<NamedRule> names;
  for (const Row& row : general_rows()) names.push_back(named(row, rule, to));
  return std::ranges::min(names, {}, [](const NamedRule& one) { return one.overrides.size(); });
}

NamedRule closest_name(const Rule& rule, const Format& from, const Format& to) {
  NamedRule best = to.is_integer() ? name_as("c++", rule, from, to) : simplest_name(rule, to);
  if (!to.is_integer() && rule.refuse == Refuse::kNone) return best;
  for (const NamedRule& known : rules_covering(from, to)) {
    const NamedRule other = name_as(known.name, rule, from, to);
    if (other.overrides.size() < best.overrides.size() &&
        rounds(known.name, rule.rounding, from, to))
      best = other;
  }
  return best;
}

std::vector<std::string> options_for(const NamedRule& rule) {
  std::vector<std::string> options{"--rule", rule.name};
  for (const RulePart& part : rule_parts()) {
    if (const auto given = rule.overrides.find(part.name); given != rule.overrides.end()) {
      options.insert(options.end(), {fmt::format("--{}", part.name), given->second});
    }
  }
  for (const auto& [part, value] : rule.overrides) {
    if (std::ranges::count(rule_parts(), part, &RulePart::name) == 0)
      options.insert(options.end(), {"--" + part, value});
  }
  return options;
}

std::span<const RuleFamily> rule_families() {
  static constexpr std::array<RuleFamily, 17> kFamilies{{
      {"ieee", "overflow gives infinity, else NaN, else the largest value"},
      {"saturate", "overflow and infinity give the largest value"},
      {"saturate-finite", "only finite overflow does"},
      {"c++", "to an integer, the default: a float out of range is open, and an integer wraps"},
      {"wrap", "to an integer, modulo 2^bits"},
      {"checked", "what the target cannot hold is refused, by a throw"},
      {"bits", "every bit pattern survives"},
      {"c10, c10-checked", "PyTorch's convert to an integer, and its checked_convert"},
      {"ocp-saturate, ocp-nosat", "OCP's OFP8 1.0 and MX 1.0"},
      {"onnx-N, onnx-N-nosat", "ONNX's Cast at opset N, from 19 to 25"},
      {"cuda, cuda-satfinite, cuda-nosat", "CUDA's conversion functions"},
      {"ptx, ptx-relu, ptx-satfinite, ptx-satfinite-relu", "PTX 9.0's cvt"},
      {"hip-satfinite, hip-nosat", "HIP's fp8 in software"},
      {"x86", "VCVTPS2PH, VCVTNEPS2BF16 and CVTTSS2SI"},
      {"arm, arm-dn, arm-ahp, arm-saturate", "FCVT, BFCVT, FCVTZS and FP8's FCVTN"},
      {"riscv, riscv-saturate", "fcvt and Zvfofp8min"},
      {"p3109-satfinite, p3109-satpropagate, p3109-satnone", "IEEE P3109, draft 4.0"},
  }};
  return kFamilies;
}

}  // namespace castcheck
