// Hands each run of a worker's outputs to the diagnoser. A subject that rounds in another way can
// be wrong anew at every input, but each of its calls then repeats the one before, and needs no
// look.
#pragma once

#include "generators/all_inputs.hpp"
#include "harness/engine/subject.hpp"
#include "harness/engine/words.hpp"
#include "oracles/diagnosis/diagnoser.hpp"

namespace castcheck {

template <class Raw>
class Attributor {
 public:
  Attributor(const Diagnoser& diagnoser, const AllInputs& inputs, const Subject& subject)
      : diagnoser_(diagnoser), inputs_(inputs), view_(InputView::of(inputs)), subject_(subject) {}

  const Attribution& attribution() const { return total_; }

  void begin_unit(std::uint64_t /*position*/) {
    total_ = {};
    repeated_.clear();
  }
  void add(const Run& run, Raw /*raw*/) { diagnoser_.add(run, view_, total_); }
  bool is_dense(std::uint64_t position, std::span<const Raw> raws) const {
    const std::uint64_t first = inputs_.at(position);
    return holds_every_code() && diagnoser_.rise(first, first + raws.size() - 1, raws.size());
  }
  bool add_dense(std::uint64_t position, std::span<const Raw> raws) {
    if (repeats(position, raws)) {
      last_call_.shift(raws.size());
    } else {
      examine(position, raws);
    }
    next_ = position + raws.size();
    total_.merge(subject_.cast.from, last_call_);
    return true;
  }
  void end_unit() {}

 private:
  // Only then does a raw word rise as its code does.
  bool holds_every_code() const {
    const Format& to = subject_.cast.to;
    const Format carrier = subject_.layout.carrier(to);
    return carrier.is_integer() ? carrier.magnitude_bits() >= to.magnitude_bits()
                                : carrier == to && subject_.layout.bytes >= to.storage_bytes();
  }

  bool repeats(std::uint64_t position, std::span<const Raw> raws) {
    const std::size_t size = raws.size();
    if (position != next_ || repeated_.size() != size) return false;
    const std::uint64_t first = inputs_.at(position);
    const std::optional<std::uint64_t> rise = diagnoser_.rise(first - size, first + size - 1, size);
    if (!rise) return false;
    risen_ += static_cast<Raw>(*rise);
    Raw difference = 0;  // Without an early exit, the loop is vectorised.
    for (std::size_t i = 0; i < size; ++i)
      difference |= raws[i] ^ static_cast<Raw>(repeated_[i] + risen_);
    return difference == 0;
  }

  void examine(std::uint64_t position, std::span<const Raw> raws) {
    last_call_ = {};
    each_run(raws, [&](std::size_t begin, std::size_t end) {
      const Output got = read_output(subject_.layout, raws[begin], subject_.cast.to);
      diagnoser_.add({position + begin, position + end, got}, view_, last_call_);
    });
    repeated_.clear();
    if (last_call_.is_modelled()) repeated_.assign(raws.begin(), raws.end());
    risen_ = 0;
  }

  const Diagnoser& diagnoser_;
  const AllInputs& inputs_;
  InputView view_;
  const Subject& subject_;
  Attribution total_;

  Attribution last_call_;
  std::uint64_t next_ = 0;     // The position after it.
  std::vector<Raw> repeated_;  // With `risen_` added, its outputs, if a call can repeat them.
  Raw risen_ = 0;
};

}  // namespace castcheck
