// Turns a worker's outputs, in input order, into runs, and hands each run to the judge, the trace
// and the recording. Memory does not grow with the number of runs.
#pragma once

#include <optional>
#include <type_traits>

#include "harness/engine/caller.hpp"
#include "harness/engine/recording.hpp"
#include "oracles/judge.hpp"
#include "oracles/trace.hpp"

namespace castcheck {

// Collects the workers' pieces of a trace, and gives up on one that outgrows the limits.
class SharedTrace {
 public:
  static constexpr std::uint64_t kMaxSteps = 1 << 20;
  static constexpr std::size_t kMaxRamps = 1024;

  bool dropped() const { return totals_[kSteps] > kMaxSteps || totals_[kRamps] > ramps_.size(); }
  void drop() const { totals_[kSteps] += kMaxSteps + 1; }

  void add(const std::vector<Ramp>& piece) const {
    for (const Ramp& ramp : piece) totals_[kSteps] += ramp.steps;
    const std::uint64_t at = totals_[kRamps].fetch_add(piece.size());
    if (at + piece.size() <= ramps_.size()) std::ranges::copy(piece, ramps_.data() + at);
  }

  // Packs the steps anew, so that the seams between pieces leave no mark.
  std::optional<std::vector<Ramp>> join() const {
    if (dropped()) return std::nullopt;
    const std::span<Ramp> pieces = ramps_.first(totals_[kRamps]);
    std::ranges::sort(pieces, {}, [](const Ramp& ramp) { return ramp.first.input; });
    std::vector<Ramp> trace;
    for (const Ramp& ramp : pieces) {
      for (std::uint64_t k = 0; k < ramp.steps; ++k) append(trace, ramp.at(k));
    }
    if (trace.size() > kMaxRamps) return std::nullopt;
    return trace;
  }

 private:
  static constexpr std::size_t kSteps = 0;
  static constexpr std::size_t kRamps = 1;

  SharedArray<std::atomic<std::uint64_t>> totals_{2};
  SharedArray<Ramp> ramps_{16 * kMaxRamps};
};

template <InputSet Inputs, class Raw>
class Recorder {
 public:
  Recorder(const Conversion& conversion, const Inputs& inputs, Tallies& tallies,
           const Recording& recording, const SharedTrace& trace)
      : conversion_(conversion),
        inputs_(inputs),
        judge_(conversion, inputs, tallies),
        recording_(recording),
        trace_(trace) {}

  // A unit is a range of positions. Between these two calls, steps must ascend within it.
  void begin_unit(std::uint64_t position) {
    begin_ = position;
    tracing_ = !trace_.dropped();
    seek_directed(position);
  }
  void end_unit(std::uint64_t end) {
    close_run(end);
    trace_.add(piece_);
    piece_.clear();
  }

  // The output from `position` on.
  void step(std::uint64_t position, Raw raw, Output::Kind fault = Output::Kind::kCode) {
    if (raw == raw_ && fault == fault_) return;
    close_run(position);
    raw_ = raw;
    fault_ = fault;
  }

  void add(std::uint64_t position, std::span<const Raw> raws) {
    for (std::size_t i = 0; i < raws.size(); i += count_leading(raws.subspan(i), raws[i])) {
      step(position + i, raws[i]);
    }
  }

  void add(std::uint64_t position, const Outputs<Raw>& outputs) {
    if (outputs.uniform) return step(position, outputs.raws[0]);
    std::size_t done = 0;
    for (const Fault& fault : outputs.faults) {
      add(position + done, outputs.raws.subspan(done, fault.index - done));
      step(position + fault.index, 0, fault.kind);
      done = fault.index + 1;
    }
    add(position + done, outputs.raws.subspan(done));
  }

 private:
  void close_run(std::uint64_t end) {
    if (end == begin_) return;
    const Output got = fault_ == Output::Kind::kCode
                           ? read_output(recording_.layout, raw_, conversion_.to)
                           : Output{0, fault_};
    judge_.add(begin_, end, got);
    if (tracing_) trace(got);
    if (end > next_directed_) record(end);
    begin_ = end;
  }

  void trace(Output got) {
    if (got.kind == Output::Kind::kCode) got.bits = conversion_.to.word(got.bits);
    append(piece_, {conversion_.from.word(inputs_.at(begin_)), got});
    if (piece_.size() <= SharedTrace::kMaxRamps) return;
    trace_.drop();
    tracing_ = false;
  }

  void record(std::uint64_t end) {
    const std::uint64_t first = directed_done_;
    seek_directed(end);
    Raw* raws = recording_.raws_as<Raw>();
    std::fill(raws + first, raws + directed_done_, raw_);
    for (std::uint64_t i = first; fault_ != Output::Kind::kCode && i < directed_done_; ++i) {
      recording_.marks[i] = Recording::kAllCounted;
    }
  }

  // Finds the first directed input at or after a position.
  void seek_directed(std::uint64_t position) {
    if constexpr (std::is_same_v<Inputs, DirectedInputs>) {
      directed_done_ = next_directed_ = position;
    } else {
      const DirectedInputs& directed = recording_.inputs;
      directed_done_ = position == 0 ? 0 : directed.count_through(position - 1);
      next_directed_ =
          directed_done_ < directed.size() ? directed.at(directed_done_) : inputs_.size();
    }
  }

  const Conversion& conversion_;
  const Inputs& inputs_;
  Judge<Inputs> judge_;
  const Recording& recording_;
  const SharedTrace& trace_;

  std::uint64_t begin_ = 0;  // Of the open run.
  Raw raw_ = 0;
  Output::Kind fault_ = Output::Kind::kCode;  // kCode stands for none.

  bool tracing_ = false;
  std::vector<Ramp> piece_;
  std::uint64_t directed_done_ = 0;
  std::uint64_t next_directed_ = 0;
};

}  // namespace castcheck
