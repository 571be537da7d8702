// The outputs for the directed inputs, as they come in, in any order.
#pragma once

#include "harness/engine/recording.hpp"
#include "harness/engine/words.hpp"
#include "harness/vectors/spans.hpp"

namespace castcheck {

class DirectedTable {
 public:
  // The memory is all taken here, so that a long file needs no more than a short one.
  DirectedTable(const DirectedInputs& inputs, const Layout& layout)
      : recording_(inputs, layout), is_present_(inputs.size()) {
    std::ranges::fill(recording_.raws, std::byte{});
  }

  // False if the input is not a directed one.
  bool add(std::uint64_t input, std::uint64_t raw, const Arbiter& arbiter) {
    const DirectedInputs& inputs = recording_.inputs;
    if (next_ == inputs.size() || inputs.at(next_) != input) {
      const std::uint64_t through = inputs.count_through(input);
      if (through == 0 || inputs.at(through - 1) != input) return false;
      next_ = through - 1;
    }
    if (!is_present_[next_]) {
      is_present_[next_] = true;
      ++count_;
    } else if (raw_at(next_) != raw) {
      raw = arbiter(input, raw_at(next_), raw);
    }
    with_word(recording_.layout.bytes,
              [&]<class Raw>(Raw) { recording_.raws_as<Raw>()[next_] = static_cast<Raw>(raw); });
    ++next_;
    return true;
  }

  // Calls visit(input, raw) for each, in ascending order.
  template <class Visit>
  void each(const Visit& visit) const {
    for (std::uint64_t at = 0, left = count_; left != 0; ++at) {
      if (!is_present_[at]) continue;
      visit(recording_.inputs.at(at), raw_at(at));
      --left;
    }
  }

  bool is_complete() const { return count_ == is_present_.size(); }
  const Recording& recording() const { return recording_; }

 private:
  std::uint64_t raw_at(std::uint64_t position) const {
    return load_word(recording_.raws.data(), position, recording_.layout.bytes);
  }

  Recording recording_;
  std::vector<bool> is_present_;
  std::uint64_t count_ = 0;
  std::uint64_t next_ = 0;  // The position that follows the last one added.
};

}  // namespace castcheck
