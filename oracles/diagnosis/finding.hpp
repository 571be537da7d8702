// The mismatches that have one cause.
#pragma once

#include <string>
#include <vector>

#include "oracles/diagnosis/symptom.hpp"
#include "oracles/extent.hpp"

namespace castcheck {

// How bad a wrong result is: the steps between it and the right one, or one of these.
using Severity = std::uint64_t;
inline constexpr Severity kNanLostSeverity = ~Severity{0};
inline constexpr Severity kGrossSeverity = kNanLostSeverity - 1;  // No distance describes it.

Severity severity_of(const Claim& claim, const Value& input, const Output& got);

// It has a fixed size, so that workers can share it.
struct CauseTally {
  Extent extent;
  // The worst mismatch; of equals, the nearest to 1.
  Mismatch example;
  Severity severity = 0;
  int remoteness = -1;  // The binades from 1 to the example. Negative while there is none.

  void offer(const Mismatch& mismatch, const Value& input, Severity how_bad);
  void merge(const Format& from, const CauseTally& other);

 private:
  bool yields_to(Severity how_bad, int how_remote) const;
};

using Symptoms = std::vector<std::pair<std::string, std::uint64_t>>;  // Each with its inputs.

struct Finding {
  Cause cause = Cause::kUnexplained;
  CauseTally tally;
  Symptoms symptoms;

  std::string text() const;
};

// Adds a finding to the one with its cause, and keeps the worst first.
void add_finding(std::vector<Finding>& findings, const Format& from, const Finding& finding);

}  // namespace castcheck
