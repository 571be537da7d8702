// The accepted state of a project: castcheck.baseline.json. docs/gate.md describes the file.
#pragma once

#include <map>
#include <string>

#include "reports/result.hpp"

namespace castcheck {

struct AcceptedCause {
  std::string cause;
  std::uint64_t inputs = 0;
  std::vector<std::string> extent;
};

struct Accepted {
  std::string rule;
  Parts parts;  // The rule's overrides.
  std::string domain;
  Coverage coverage = Coverage::kExhaustive;
  std::uint64_t directed_version = 0;  // 0 where the outcome does not rest on the directed inputs.
  std::uint64_t inputs = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t digest = 0;
  std::uint64_t variation = 0;
  // For people. Neither is compared.
  std::vector<AcceptedCause> causes;
  std::string reason;

  std::vector<std::string> builds_not_run;
  std::vector<std::string> matrix;  // The kinds of build in it that ran, such as "gcc sanitizers".

  std::uint64_t matrix_mismatches = 0;  // Those that only the matrix finds.

  bool deviates() const { return mismatches != 0 || !causes.empty(); }
};

// By id.
using Baseline = std::map<std::string, Accepted>;

// The cast must have run to the end.
Accepted accept(const Result& result);

// One item of an accepted cause's extent. Throws Error if it is bad.
CodeRange parse_extent(const std::string& text, const Format& from);

std::string to_json(const Baseline& baseline);
// Throws Error with the file, the line and the cause.
Baseline read_baseline(std::string_view text, const std::string& file);

}  // namespace castcheck
