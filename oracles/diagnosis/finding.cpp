#include "oracles/diagnosis/finding.hpp"

#include <algorithm>

#include "oracles/numbers.hpp"

namespace castcheck {

Severity severity_of(const Claim& claim, const Value& input, const Output& got) {
  const Format& to = claim.to;
  const Expected want = claim.expect(input);
  const bool is_code = got.kind == Output::Kind::kCode;
  if (want.refused) return kGrossSeverity;
  if (is_code && to.is_integer()) {
    // With the sign bit flipped, codes ascend with their values.
    const auto [low, high] = std::minmax({got.bits ^ to.sign_bit(), want.code ^ to.sign_bit()});
    return std::min(high - low, kGrossSeverity);
  }
  if (is_code && to.is_nan(want.code) && to.is_nan(got.bits)) return 0;
  if (input.kind == Value::Kind::kNan && to.is_nan(want.code)) return kNanLostSeverity;
  const std::uint64_t a = got.bits & to.magnitude_mask();
  const std::uint64_t b = want.code & to.magnitude_mask();
  if (!is_code || to.is_nan(got.bits) || to.is_nan(want.code) || std::max(a, b) > to.max_finite()) {
    return kGrossSeverity;
  }
  if (((got.bits ^ want.code) & to.sign_bit()) != 0) return a + b;
  return std::max(a, b) - std::min(a, b);
}

bool CauseTally::yields_to(Severity how_bad, int how_remote) const {
  return remoteness < 0 || how_bad > severity || (how_bad == severity && how_remote < remoteness);
}

void CauseTally::offer(const Mismatch& mismatch, const Value& input, Severity how_bad) {
  if (!yields_to(how_bad, std::abs(input.exponent))) return;
  example = mismatch;
  severity = how_bad;
  remoteness = std::abs(input.exponent);
}

void CauseTally::merge(const Format& from, const CauseTally& other) {
  extent.merge(from, other.extent);
  if (other.remoteness < 0 || !yields_to(other.severity, other.remoteness)) return;
  example = other.example;
  severity = other.severity;
  remoteness = other.remoteness;
}

std::string Finding::text() const {
  if (symptoms.size() == 1) return symptoms.front().first;
  std::vector<std::string> parts;
  parts.reserve(symptoms.size());
  for (const auto& [phrase, inputs] : symptoms) {
    parts.push_back(fmt::format("{} ({})", phrase, count_text(inputs)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

void add_finding(std::vector<Finding>& findings, const Format& from, const Finding& finding) {
  auto same = std::ranges::find(findings, finding.cause, &Finding::cause);
  if (same == findings.end()) same = findings.insert(same, {.cause = finding.cause});
  same->tally.merge(from, finding.tally);
  for (const auto& symptom : finding.symptoms) {
    auto known =
        std::ranges::find(same->symptoms, symptom.first, [](auto& one) { return one.first; });
    if (known == same->symptoms.end()) known = same->symptoms.emplace(known, symptom.first, 0);
    known->second += symptom.second;
  }
  std::ranges::sort(findings, {}, [](const Finding& one) {
    return std::tuple(~one.tally.severity, ~one.tally.extent.count(), one.cause);
  });
}

}  // namespace castcheck
