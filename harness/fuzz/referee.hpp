// Judges the calls of one instrumented build, and tells new flaws from those that a baseline
// accepts. It first runs the directed inputs, from which it learns to name causes.
#pragma once

#include <set>

#include "harness/fuzz/instrumented.hpp"
#include "oracles/diagnosis/diagnoser.hpp"
#include "reports/baseline.hpp"

namespace castcheck {

class Referee {
 public:
  Referee(Instrumented instrumented, const DirectedInputs& directed);

  // What the directed inputs showed. The tallies are empty if the last flaw is fatal.
  const std::vector<Flaw>& flaws() const { return flaws_; }
  const Tallies& tallies() const { return tallies_; }

  // Must come before the rest. `rule` is an index into the cast's rules; `accepted` may be null.
  void adopt(std::size_t rule, const Accepted* accepted);
  // Those of the directed inputs, if the baseline does not cover them all.
  const std::vector<Finding>& new_findings() const { return findings_; }
  bool is_wrong_when_directed(std::uint64_t input) const;

  void accept(const Flaw& flaw);
  bool is_accepted(const Flaw& flaw) const;
  bool is_accepted(const Site& site) const { return accepted_sites_.contains(site.source); }
  // Where the baseline has it that results depend on the call, a search judges only plain calls.
  bool may_vary(std::uint64_t input) const { return contains(varying_, input); }
  bool varies() const { return !varying_.empty(); }

  // The new flaws of a runner's last turn; of the wrong outputs, the first in each call.
  std::vector<Flaw> inspect(const RunnerProcess& runner, bool is_searching = false) const;
  Instrumented::Inspect inspector() const {
    return [this](const RunnerProcess& runner) { return inspect(runner); };
  }
  std::string describe(const Flaw& wrong) const;

  const Instrumented build;

 private:
  std::optional<Flaw> first_wrong(const RunnerProcess& runner, std::size_t call,
                                  bool excuses) const;
  bool is_accepted(std::uint64_t input, const Output& got) const;

  Recording recording_;
  Observed directed_;
  std::vector<Flaw> flaws_;
  Tallies tallies_;

  Claim claim_;
  std::optional<Diagnoser> diagnoser_;
  std::vector<Finding> findings_;

  std::optional<Attribution> accepted_;  // The directed inputs' mismatches, if those are accepted.
  std::vector<CodeRange> varying_;
  std::set<std::string> accepted_sites_;
  std::vector<Mismatch> accepted_outputs_;
};

}  // namespace castcheck
