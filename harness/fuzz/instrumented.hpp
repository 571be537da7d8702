// One build of a subject under sanitizers, and ways to run calls in it.
#pragma once

#include <functional>

#include "harness/engine/recording.hpp"
#include "harness/engine/subject.hpp"
#include "harness/fuzz/runner_process.hpp"

namespace castcheck {

struct Instrumented {
  Subject subject;
  double timeout_seconds = 10;
  std::vector<Site> at_start;  // Undefined behaviour in static initialisers.
  ForkRunner fork;

  // Empty where the cast's condition is false. Throws Error as inspect() does.
  static std::optional<Instrumented> load(const Cast& cast, const Adapter& adapter, double timeout);

  RunnerProcess start(const RunnerOptions& options) const {
    return {subject.cast, subject.adapter, options, fork};
  }
  // The output at an index of the journal's values.
  Output output(const Journal& journal, std::size_t index) const {
    if (journal.faults[index] != Output::Kind::kCode) return {0, journal.faults[index]};
    return read_output(subject.layout, journal.raws[index] & subject.output_mask(),
                       subject.cast.to);
  }

  // Fills the recording from long, aligned calls. It is incomplete if the last flaw is fatal.
  std::vector<Flaw> record(const Recording& recording) const;

  // What went wrong in a runner's last turn, in order of the calls.
  using Inspect = std::function<std::vector<Flaw>(const RunnerProcess&)>;
  // Makes the calls in order, and starts a new runner where one dies. Goes on for as long as
  // `visit` returns true.
  void run(std::span<const Call> calls, const RunnerOptions& options, const Inspect& inspect,
           const std::function<bool(const Flaw&)>& visit) const;
};

// Those that can run, which it lists in the result. None if the cast is skipped.
std::vector<Instrumented> load_builds(const Cast& cast, std::span<const Adapter> adapters,
                                      double timeout_seconds, Result& result);

}  // namespace castcheck
