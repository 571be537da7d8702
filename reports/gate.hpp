// Holds a run's results against the baseline.
#pragma once

#include "reports/baseline.hpp"

namespace castcheck {

struct Ruling {
  enum class Status : std::uint8_t {
    kConforms,
    kAccepted,
    kLacking,  // A part that the type does not have, and that the baseline does not either.
    // The gate fails on these.
    kNewDeviation,
    kChanged,
    kFixed,
    kNewRule,
    kLessCoverage,
    kMissing,
    // And an update cannot accept these.
    kSkipped,
    kCrashed,
    kError,
  };

  std::string id;
  Status status = Status::kError;
  std::string summary;             // One sentence.
  const Result* result = nullptr;  // Null for a missing cast.
  std::size_t line = 0;            // In the project's file; 0 if it is not there.

  bool passes() const { return status <= Status::kLacking; }
  bool can_be_accepted() const { return status < Status::kSkipped; }
  // For a failure: the summary, and the diagnosis if there is one.
  std::string details() const;
};

inline constexpr Names<Ruling::Status, 12> kStatusNames{
    "status",
    {"conforms", "accepted", "lacking", "new deviation", "changed", "fixed", "new rule",
     "less coverage", "missing", "skipped", "did not return", "error"}};

struct Gate {
  std::string config;
  std::vector<Ruling> rulings;  // By id.
  std::string accept_command;

  std::size_t failures() const;
  std::string verdict() const;  // One line.
  // How to accept the failures, if an update can.
  std::string advice() const;
};

// The results must outlive the rulings.
std::vector<Ruling> rule_on(const std::vector<Result>& results, const Baseline& baseline);

// Today's behaviour, with the old reasons. What cannot be accepted keeps its old entry.
Baseline updated(const Baseline& baseline, const std::vector<Ruling>& rulings);

// A line for each reason that went with its cast.
std::string lost_reasons(const Baseline& before, const Baseline& after);

std::string describe(const Gate& gate);
std::string describe_update(const Gate& gate, const std::string& baseline_file);

}  // namespace castcheck
