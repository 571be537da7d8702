// Fuzzes casts, and replays what fuzzing found. One cast's trouble does not stop the others.
#pragma once

#include "harness/cast/cast.hpp"
#include "reports/baseline.hpp"

namespace castcheck {

struct FuzzOptions {
  unsigned jobs = 1;
  double timeout_seconds = 10;
  fs::path folder;      // Of the corpus and the findings.
  double seconds = 10;  // Of search, for each cast.
  std::uint64_t seed = 0;
  // In place of a search: one saved finding, or one input.
  std::optional<std::string> finding;
  std::optional<std::string> input;
};

bool can_be_fuzzed(const Cast& cast);

// One result for each cast, in order. What the baseline accepts is no finding.
std::vector<Result> fuzz_casts(std::vector<Cast> casts, const Baseline& baseline,
                               const FuzzOptions& options);

// A result, with the id ID@fuzz, for each checked cast that has saved findings. Those that the
// check's own result accounts for do not count again.
std::vector<Result> replay_findings(std::vector<Cast> casts, std::span<const Result> checked,
                                    const FuzzOptions& options);
bool has_findings(const Cast& cast, const fs::path& folder);
inline std::string findings_id(const Cast& cast) { return cast.id() + "@fuzz"; }

}  // namespace castcheck
