// Fuzzes a quantiser or a dequantiser: its directed calls, its saved findings, and then a search.
#pragma once

#include <set>

#include "harness/blocks/cases.hpp"
#include "harness/blocks/probes.hpp"
#include "harness/fuzz/fuzz.hpp"
#include "harness/fuzz/instrumented.hpp"
#include "harness/fuzz/saved.hpp"

namespace castcheck {

class BlockFuzzing {
 public:
  BlockFuzzing(const Cast& cast, std::vector<Instrumented> builds, const Accepted* accepted,
               const FuzzOptions& options, Result& result);

  bool is_skipped() const { return builds_.empty(); }
  // `replayed` is what the baseline holds of the saved findings; it may be null.
  void fuzz(const Accepted* replayed);
  // Each call runs alone, in each build until one shows a flaw.
  std::vector<Flaw> replay(std::span<const SavedCall> saved, Result& result) const;

 private:
  void probe(const Accepted* accepted);
  void run_directed(const Accepted* accepted);
  void accept(const std::vector<Flaw>& flaws);
  std::vector<Flaw> inspect(const RunnerProcess& runner) const;
  Instrumented::Inspect inspector() const;
  void add(const Flaw& flaw, const fs::path& file, Result& result) const;

  const Cast& cast_;
  const FuzzOptions& options_;
  Result& result_;
  Saved saved_;
  std::vector<Instrumented> builds_;
  BlockClaim claim_;
  Probed probed_;
  std::vector<Flaw> directed_;  // The first of each kind.
  std::uint64_t directed_values_ = 0;
  Tally directed_tally_;  // With no mismatches: only findings count as those.
  // What the baseline accepts.
  std::set<std::size_t> known_symptoms_;
  std::set<std::string> known_sites_;
};

}  // namespace castcheck
