// Results that came in any order, as spans of consecutive inputs with one output.
#pragma once

#include <functional>
#include <vector>

#include "oracles/observed.hpp"

namespace castcheck {

struct Span {
  std::uint64_t first = 0;  // Codes, both included.
  std::uint64_t last = 0;
  std::uint64_t raw = 0;
};

// Of two outputs for one input, the one that counts.
using Arbiter = std::function<std::uint64_t(std::uint64_t input, std::uint64_t, std::uint64_t)>;

// It holds a fixed number of spans. Once sorted, it is an InputSet, for one thread.
class Spans {
 public:
  explicit Spans(int input_bits);

  // False if it is full.
  bool add(std::uint64_t input, std::uint64_t raw) {
    if (!spans_.empty() && spans_.back().raw == raw && spans_.back().last == input - 1 &&
        input != 0) {
      spans_.back().last = input;
      return true;
    }
    if (spans_.size() >= capacity_) return false;
    spans_.emplace_back() = {input, input, raw};
    return true;
  }
  void clear() { spans_.clear(); }

  // Afterwards the spans ascend, and each input is in one.
  void sort(const Arbiter& arbiter);
  std::span<const Span> all() const { return spans_; }

  std::uint64_t size() const { return positions_.back(); }
  std::uint64_t at(std::uint64_t position) const {
    const std::size_t index = index_at(position);
    return spans_[index].first + (position - positions_[index]);
  }
  std::uint64_t count_through(std::uint64_t code) const;
  // The span that holds a position, and the position after it.
  std::pair<const Span&, std::uint64_t> span_at(std::uint64_t position) const {
    const std::size_t index = index_at(position);
    return {spans_[index], positions_[index + 1]};
  }
  // The output at a position, and the position where it changes, or `limit`.
  std::pair<std::uint64_t, std::uint64_t> run_from(std::uint64_t position,
                                                   std::uint64_t limit) const;

 private:
  void order();
  void separate(const Arbiter& arbiter);
  std::size_t index_at(std::uint64_t position) const;

  int input_bits_;
  std::size_t capacity_;
  std::vector<Span> spans_;
  std::vector<Span> spare_;
  std::vector<std::uint64_t> positions_;  // Of each span, and of the end.
  mutable std::size_t recent_ = 0;        // Most lookups are for this span or the next.
};

}  // namespace castcheck
