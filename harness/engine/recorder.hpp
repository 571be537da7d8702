// Hands each run of a worker's outputs to the judge, the trace and the recording. Memory does not
// grow with the number of runs.
#pragma once

#include <optional>
#include <type_traits>

#include "harness/engine/dense.hpp"
#include "harness/engine/sorted_pass.hpp"
#include "oracles/judge.hpp"
#include "oracles/trace.hpp"

namespace castcheck {

// Collects the workers' pieces of a trace, and gives up on one that outgrows the limits.
class SharedTrace {
 public:
  static constexpr std::uint64_t kMaxSteps = 1 << 20;
  static constexpr std::size_t kMaxRampsInPiece = 1 << 12;

  bool dropped() const { return totals_[kSteps] > kMaxSteps || totals_[kRamps] > ramps_.size(); }
  void drop() const { totals_[kSteps] += kMaxSteps + 1; }

  void add(const std::vector<Ramp>& piece) const {
    for (const Ramp& ramp : piece) totals_[kSteps] += ramp.steps;
    const std::uint64_t at = totals_[kRamps].fetch_add(piece.size());
    if (at + piece.size() <= ramps_.size()) std::ranges::copy(piece, ramps_.data() + at);
  }

  std::optional<std::vector<Ramp>> join() const {
    if (dropped()) return std::nullopt;
    const std::span<Ramp> pieces = ramps_.first(totals_[kRamps]);
    std::ranges::sort(pieces, {}, [](const Ramp& ramp) { return ramp.first.input; });
    std::vector<Ramp> trace;
    for (const Ramp& ramp : pieces) append_ramp(trace, ramp);

    return trace;
  }

 private:
  static constexpr std::size_t kSteps = 0;
  static constexpr std::size_t kRamps = 1;

  SharedArray<std::atomic<std::uint64_t>> totals_{2};
  SharedArray<Ramp> ramps_{1 << 17};
};

template <InputSet Inputs, class Raw>
class Recorder {
 public:
  Recorder(const Conversion& conversion, const Inputs& inputs, Tallies& tallies,
           const Recording& recording, const SharedTrace& trace, const Unit& share)
      : conversion_(conversion),
        inputs_(inputs),
        judge_(conversion, inputs, tallies),
        dense_(conversion, recording.layout, tallies[0]),
        recording_(recording),
        trace_(trace),
        share_(share) {}

  void begin_unit(std::uint64_t position) {
    tracing_ = !trace_.dropped();
    judged_until_ = 0;
    seek_directed(position);
  }
  void add(const Run& run, Raw raw) {
    const Run own{std::max(run.begin, share_.begin), std::min(run.end, share_.end), run.output};
    if (own.begin < own.end) {
      judge_.add(std::max(own.begin, judged_until_), own.end, own.output);
      if (tracing_) trace(own);
    }
    if (run.end > next_directed_) record(run, raw);
  }
  bool is_dense(std::uint64_t position, std::span<const Raw> raws) {
    return !std::is_same_v<Inputs, DirectedInputs> && position >= share_.begin &&
           position + raws.size() <= share_.end && dense_.suits(inputs_.at(position), raws);
  }
  // The trace and the recording may still need the runs of a call that has been judged.
  bool add_dense(std::uint64_t position, std::span<const Raw> raws) {
    if (!dense_.add(position, inputs_.at(position), raws.data(), raws.size())) return false;
    judged_until_ = position + raws.size();
    return !tracing_ && judged_until_ <= next_directed_;
  }
  void end_unit() {
    trace_.add(piece_);
    piece_.clear();
  }

 private:
  void trace(const Run& run) {
    Output got = run.output;
    if (got.kind == Output::Kind::kCode) got.bits = conversion_.to.word(got.bits);
    append(piece_, {conversion_.from.word(inputs_.at(run.begin)), got});
    if (piece_.size() <= SharedTrace::kMaxRampsInPiece &&
        piece_.back().steps <= SharedTrace::kMaxSteps)
      return;
    trace_.drop();
    tracing_ = false;
  }

  void record(const Run& run, Raw raw) {
    const std::uint64_t first = directed_done_;
    seek_directed(run.end);
    const bool misplaced = run.output.kind >= Output::Kind::kUnwritten;
    Raw* raws = recording_.raws_as<Raw>();
    std::fill(raws + first, raws + directed_done_,
              misplaced ? static_cast<Raw>(run.output.kind) : raw);
    for (std::uint64_t i = first; misplaced && i < directed_done_; ++i) {
      // A refusal may be right.
      recording_.marks[i] =
          Recording::kMisplaced |
          (run.output.kind == Output::Kind::kRefused ? 0 : Recording::kAllCounted);
    }
  }

  // Finds the first directed input at or after a position.
  void seek_directed(std::uint64_t position) {
    if constexpr (std::is_same_v<Inputs, DirectedInputs>) {
      directed_done_ = next_directed_ = position;
    } else {
      const DirectedInputs& directed = recording_.inputs;
      directed_done_ = position == 0 ? 0 : directed.count_through(inputs_.at(position - 1));
      next_directed_ = directed_done_ < directed.size()
                           ? inputs_.count_through(directed.at(directed_done_)) - 1
                           : inputs_.size();
    }
  }

  const Conversion& conversion_;
  const Inputs& inputs_;
  Judge<Inputs> judge_;
  DenseJudge dense_;
  std::uint64_t judged_until_ = 0;  // By dense_.
  const Recording& recording_;
  const SharedTrace& trace_;
  Unit share_;  // Outputs outside it are only recorded.

  bool tracing_ = false;
  std::vector<Ramp> piece_;
  std::uint64_t directed_done_ = 0;
  std::uint64_t next_directed_ = 0;
};

}  // namespace castcheck
