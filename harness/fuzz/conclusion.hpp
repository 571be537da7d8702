// Writes fuzzing's findings into a result.
#pragma once

#include "harness/fuzz/referee.hpp"

namespace castcheck {

// "on input 0x3f80", or "in a call of 9 inputs, ...".
std::string occasion_text(const Format& from, const Call& call);

// Fails the result for undefined behaviour that no input counts for. Each line is listed once.
void add_undefined(const Site& site, Result& result);

class Conclusion {
 public:
  // The result must have its rule, which is the cast's at that index.
  Conclusion(const Cast& cast, std::size_t rule, Result& result)
      : cast_(cast), rule_(rule), result_(result) {}

  // Gives the command that shows a flaw.
  using Replay = std::function<std::string(const Flaw&)>;
  // Takes the counts of the directed inputs, and their findings if those are new.
  void add_directed(const Referee& referee, const DirectedInputs& directed, const Replay& replay);
  // Gives the flaw its final cause. A flaw that did not come again is not `repeatable`.
  void add(const Referee& referee, Flaw flaw, bool repeatable, const Replay& replay);

  // Counts the inputs of this call that no flaw has.
  void add_right(const Call& call, const std::string& build);

 private:
  Example example(const Referee& referee, const Flaw& flaw, const char* pass);
  std::string text_of(const Referee& referee, Flaw& flaw) const;

  const Cast& cast_;
  std::size_t rule_;
  Result& result_;
  const DirectedInputs* directed_ = nullptr;  // Set if they are counted.
  const Referee* counted_ = nullptr;          // Set if its directed mismatches are.
  std::set<std::uint64_t> inputs_;            // Counted beside those.
};

}  // namespace castcheck
