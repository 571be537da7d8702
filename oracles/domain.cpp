#include "oracles/domain.hpp"

#include <algorithm>

#include "oracles/names.hpp"
#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

// How many of one sign's magnitudes lie nearer to zero than a bound of that sign, or also on it.
std::uint64_t magnitudes_below(const Value& bound, const Format& format, bool inclusive) {
  const std::uint64_t finite = format.max_finite() + 1;
  if (bound.kind == Value::Kind::kInfinity) {
    return finite + (inclusive && format.has_infinity() ? 1 : 0);
  }
  if (bound.kind == Value::Kind::kZero) return inclusive && format.has_zero ? 1 : 0;
  if (!format.has_zero && bound.exponent < format.min_exponent()) return 0;
  return std::min(finite, inclusive ? round_magnitude(bound, format, Rounding::kTowardZero) + 1
                                    : outer_magnitude(bound, format));
}

Domain integers_between(const Value& low, const Value& high, const Format& format) {
  // The same range as a bool's, but with numbers rounded into it.
  const Format range = format.is_bool() ? kU8 : format;
  Rule rule = kSaturate;
  rule.threshold = Threshold::kExact;
  if (format.is_bool()) rule.clamp = 1;
  const Expected first = expect(low, range, with_rounding(rule, Rounding::kUp));
  const Expected last = expect(high, range, with_rounding(rule, Rounding::kDown));
  const std::uint64_t sign = format.sign_bit();
  if ((first.reason != Reason::kRounding && !low.negative) ||
      (last.reason != Reason::kRounding && high.negative) ||
      (first.code ^ sign) > (last.code ^ sign)) {
    return {};
  }
  if (first.code <= last.code) return {{first.code, last.code}};
  return {{0, last.code}, {first.code, low_bits(format.bits())}};
}

Domain between(std::string_view low_text, std::string_view high_text, const Format& format) {
  const Value low = parse_number(low_text, format, Rounding::kUp);
  const Value high = parse_number(high_text, format, Rounding::kDown);
  if (low.kind == Value::Kind::kNan || high.kind == Value::Kind::kNan) {
    throw Error("NaN cannot bound a range");
  }
  if (format.is_integer()) return integers_between(low, high, format);
  Domain domain;
  const auto add_side = [&](bool negative, const Value& inner, const Value& outer) {
    if (outer.negative != negative && outer.kind != Value::Kind::kZero) return;
    std::uint64_t begin = inner.negative == negative ? magnitudes_below(inner, format, false) : 0;
    if (negative && format.nan_is_negative_zero()) begin = std::max<std::uint64_t>(begin, 1);
    const std::uint64_t end = magnitudes_below(outer, format, true);
    const std::uint64_t sign = negative ? format.sign_bit() : 0;
    if (begin < end) domain.push_back({sign | begin, sign | (end - 1)});
  };
  add_side(false, low, high);
  if (format.is_signed && !low_text.starts_with('+')) add_side(true, high, low);
  return domain;
}

Domain parse_condition(std::string_view text, const Format& format) {
  if (pattern_width(text)) return {{parse_pattern(text, format), parse_pattern(text, format)}};
  if (text == "non-negative") return between("0", "inf", format);
  if (text == "finite") {
    if (format.is_integer()) return whole_domain(format);
    const std::string largest = fmt::format("{:a}", to_double(format, format.max_finite()));
    return between(fmt::format("-{}", largest), largest, format);
  }
  const std::size_t dots = text.find("..");
  if (dots == std::string::npos || text.find("...") != std::string::npos) {
    throw Error("unknown domain '{:.100}'; choose from {}", text, kDomainSyntax);
  }
  return between(trimmed(text.substr(0, dots)), trimmed(text.substr(dots + 2)), format);
}

}  // namespace

Domain intersection(const Domain& a, const Domain& b) {
  Domain both;
  for (const CodeRange& one : a) {
    for (const CodeRange& other : b) {
      const CodeRange shared{std::max(one.first, other.first), std::min(one.last, other.last)};
      if (shared.first <= shared.last) both.push_back(shared);
    }
  }
  return both;
}

Domain parse_domain(std::string_view text, const Format& format) {
  const std::vector<std::string> conditions = split(lower_case(text), ',');
  if (conditions.empty()) throw Error("the domain is empty; choose from {}", kDomainSyntax);
  Domain domain = whole_domain(format);
  for (const std::string& condition : conditions) {
    domain = intersection(domain, parse_condition(trimmed(condition), format));
  }
  if (domain.empty()) throw Error("no {} value is in the domain '{:.100}'", name_of(format), text);
  return domain;
}

}  // namespace castcheck
