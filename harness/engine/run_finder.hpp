// Turns a worker's outputs, in input order, into runs of equal outputs. A Sink has
// begin_unit(position), add(run, raw) and end_unit(). One that has is_dense(position, raws) may
// take such a call whole: add_dense(position, raws) then says that it needs none of its runs.
#pragma once

#include "harness/engine/caller.hpp"
#include "oracles/observed.hpp"

namespace castcheck {

template <class Raw, class Sink>
class RunFinder {
 public:
  RunFinder(const Subject& subject, Sink& sink)
      : layout_(subject.layout), to_(subject.cast.to), sink_(sink) {}

  // A unit is a range of positions. Between these two calls, steps must ascend within it.
  void begin_unit(std::uint64_t position) {
    begin_ = position;
    sink_.begin_unit(position);
  }
  void end_unit(std::uint64_t end) {
    close_run(end);
    sink_.end_unit();
  }

  // The output from `position` on.
  void step(std::uint64_t position, Raw raw, Output::Kind fault = Output::Kind::kCode) {
    if (raw == raw_ && fault == fault_) return;
    close_run(position);
    raw_ = raw;
    fault_ = fault;
  }

  void add(std::uint64_t position, std::span<const Raw> raws) {
    if (!take_whole(position, raws)) add_runs(position, raws);
  }

  void add(std::uint64_t position, const Outputs<Raw>& outputs) {
    if (outputs.faults.empty() && take_whole(position, outputs.raws)) return;
    if (outputs.uniform) return step(position, outputs.raws[0]);
    std::size_t done = 0;
    for (const Fault& fault : outputs.faults) {
      add_runs(position + done, outputs.raws.subspan(done, fault.index - done));
      step(position + fault.index, 0, fault.kind);
      done = fault.index + 1;
    }
    add_runs(position + done, outputs.raws.subspan(done));
  }

 private:
  bool take_whole(std::uint64_t position, std::span<const Raw> raws) {
    if constexpr (requires { sink_.is_dense(position, raws); }) {
      if (!sink_.is_dense(position, raws)) return false;
      close_run(position);
      if (!sink_.add_dense(position, raws)) return false;
      begin_ = position + raws.size();
      return true;
    }
    return false;
  }

  void add_runs(std::uint64_t position, std::span<const Raw> raws) {
    for (std::size_t i = 0; i < raws.size(); i += count_leading(raws.subspan(i), raws[i])) {
      step(position + i, raws[i]);
    }
  }

  void close_run(std::uint64_t end) {
    if (end == begin_) return;
    const Output got =
        fault_ == Output::Kind::kCode ? read_output(layout_, raw_, to_) : Output{0, fault_};
    sink_.add({begin_, end, got}, raw_);
    begin_ = end;
  }

  Layout layout_;
  Format to_;
  Sink& sink_;

  std::uint64_t begin_ = 0;  // Of the open run.
  Raw raw_ = 0;
  Output::Kind fault_ = Output::Kind::kCode;  // kCode stands for none.
};

}  // namespace castcheck
