// What a subject returned for a set of inputs, whether that was kept as a trace or output by
// output.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "oracles/judge.hpp"
#include "oracles/trace.hpp"

namespace castcheck {

// Any InputSet, behind one type. The set must outlive it.
struct InputView {
  template <InputSet Inputs>
  static InputView of(const Inputs& inputs) {
    return {inputs.size(), [&](std::uint64_t position) { return inputs.at(position); },
            [&](std::uint64_t code) { return inputs.count_through(code); }};
  }

  std::uint64_t count_below(std::uint64_t code) const {
    return code == 0 ? 0 : count_through(code - 1);
  }

  std::uint64_t size = 0;
  std::function<std::uint64_t(std::uint64_t position)> at;
  std::function<std::uint64_t(std::uint64_t code)> count_through;
};

// A range of inputs reads well only within one region: one sign, and numbers, infinity or NaNs.
constexpr auto region_of(const Format& format, std::uint64_t code) {
  return std::tuple(code & format.sign_bit(), format.is_nan(code),
                    (code & format.magnitude_mask()) > format.max_finite());
}

// The inputs at positions [begin, end) all gave `output`.
struct Run {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  Output output;
};

struct Observed {
  // Calls `visit` with the runs that make up [begin, end), for as long as it returns true.
  template <class Visit>
  bool each_run(std::uint64_t begin, std::uint64_t end, const Visit& visit) const {
    while (begin < end) {
      const Run run = run_from(begin, end);
      if (!visit(run)) return false;
      begin = run.end;
    }
    return true;
  }
  Output output_at(std::uint64_t position) const { return run_from(position, position + 1).output; }

  InputView inputs;
  std::function<Run(std::uint64_t begin, std::uint64_t limit)> run_from;
};

// Judges all outputs, which must be those for `inputs`.
template <InputSet Inputs>
Tallies judge_all(const Conversion& conversion, const Inputs& inputs, const Observed& observed) {
  Tallies tallies;
  Judge judge(conversion, inputs, tallies);
  observed.each_run(0, inputs.size(), [&](const Run& run) {
    judge.add(run.begin, run.end, run.output);
    return true;
  });
  return tallies;
}

// The trace, in stored words, must start no later than the inputs, and outlive the result.
Observed observe(std::span<const Ramp> trace, const Format& from, const Format& to,
                 const InputView& inputs);

// Inputs with one output, within one stretch.
struct Piece {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  Run run;
};

// Calls `visit` with the pieces of a run, for as long as it returns true.
template <class Visit>
bool each_piece(Run run, const InputView& inputs, const Format& from, const Format& to,
                const Rule& rule, const Visit& visit) {
  for (const std::uint64_t end = run.end; run.begin < end; run.begin = run.end) {
    const std::uint64_t first = inputs.at(run.begin);
    const Value value = decode(from, first);
    const std::uint64_t last = stretch_last(from, first, value, to, rule);
    run.end = last == first ? run.begin + 1 : std::min(end, inputs.count_through(last));
    if (!visit(Piece{first, last == first ? first : inputs.at(run.end - 1), run}, value)) {
      return false;
    }
  }
  return true;
}

}  // namespace castcheck
