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
        recording_(recording),
        trace_(trace),
        share_(share) {
    if constexpr (std::is_same_v<Inputs, AllInputs>) {
      if (conversion.from.bits() > kMaxEnumeratedBits)
        dense_.emplace(conversion, inputs, recording.layout, tallies);
    }
  }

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
    ++steps_;
  }
  // A subject that stepped densely in one call is taken to do so in the next.
  bool is_dense(std::uint64_t position, std::span<const Raw> raws) {
    const bool was_dense = std::exchange(steps_, 0) * kDenseSpacing >= raws.size();
    return dense_ && position >= share_.begin && position + raws.size() <= share_.end &&
           (was_dense || dense_->steps_densely(inputs_.at(position)));
  }
  // The trace still needs the runs of a call that has been judged.
  bool add_dense(std::uint64_t position, std::span<const Raw> raws) {
    steps_ = dense_.value().add(position, raws.data(), raws.size());
    judged_until_ = position + raws.size();
    if (!tracing_) record_all(position, raws);
    return !tracing_;
  }
  void end_unit() {
    trace_.add(piece_);
    piece_.clear();
  }

 private:
  // Steps that are closer than this are cheaper to judge with vectors.
  static constexpr std::size_t kDenseSpacing = 64;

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

  void record_all(std::uint64_t position, std::span<const Raw> raws) {
    while (next_directed_ < position + raws.size()) {
      recording_.raws_as<Raw>()[directed_done_++] = raws[next_directed_ - position];
      next_directed_ = directed_position(directed_done_);
    }
  }

  std::uint64_t directed_position(std::uint64_t index) const {
    const DirectedInputs& directed = recording_.inputs;
    return index < directed.size() ? inputs_.count_through(directed.at(index)) - 1 : inputs_.size();
  }

  // Finds the first directed input at or after a position.
  void seek_directed(std::uint64_t position) {
    if constexpr (std::is_same_v<Inputs, DirectedInputs>) {
      directed_done_ = next_directed_ = position;
    } else {
      directed_done_ =
          position == 0 ? 0 : recording_.inputs.count_through(inputs_.at(position - 1));
      next_directed_ = directed_position(directed_done_);
    }
  }

  const Conversion& conversion_;
  const Inputs& inputs_;
  Judge<Inputs> judge_;
  std::optional<DenseJudge> dense_;
  std::uint64_t judged_until_ = 0;  // By dense_.
  std::size_t steps_ = 0;           // Since the last call began.
  const Recording& recording_;
  const SharedTrace& trace_;
  Unit share_;  // Outputs outside it are only recorded.

  bool tracing_ = false;
  std::vector<Ramp> piece_;
  std::uint64_t directed_done_ = 0;
  std::uint64_t next_directed_ = 0;
};

}  // namespace castcheck
