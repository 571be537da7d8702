// The inputs at which conversions go wrong, distinct and in ascending order of code:
//  - each value and midpoint of the target, plus and minus every single lower bit;
//  - every source exponent with edge fractions, in both signs;
//  - zeros, infinities, and NaNs with one payload bit.
// A target over 16 bits gets edge and seeded fractions in each exponent instead of every midpoint,
// and so does what lies beyond an integer target.
// A source of up to 16 bits gets all its codes. A domain keeps those inside it, and adds its ends.
// A throw is slow, so under a rule that refuses, a binade that is out of range and over 64 from 1
// gets only four inputs.
//
// The set is stored as cells. A cell is 2^n consecutive codes, from a value or a midpoint up to the
// next one, and holds the inputs 0, 1, 2, 4, ... codes from its start or from its end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "oracles/domain.hpp"
#include "oracles/stretch.hpp"

namespace castcheck {

// Reports name it. Raise it with any change to the set or to its shuffled order.
inline constexpr int kDirectedVersion = 1;

// Up to this width, the set has every code of a source and every midpoint of a target.
inline constexpr int kMaxEnumeratedBits = 16;

class DirectedInputs {
 public:
  // Of the rule, only the scale counts, and whether it refuses anything.
  DirectedInputs(const Format& from, const Format& to, Domain domain, const Rule& rule = {});

  std::uint64_t size() const { return cells_.back().position; }
  std::uint64_t at(std::uint64_t position) const {
    const Cell& cell = *cell_at(position);
    return cell.code + offsets_[cell.bits][position - cell.position];
  }
  std::uint64_t count_through(std::uint64_t code) const;

  // Writes the stored words of the inputs from `position` on.
  template <class Word>
  void fill(std::uint64_t position, std::span<Word> words) const {
    if (words.empty()) return;
    const Cell* cell = cell_at(position);
    const int padding = padding_bits_;
    for (std::size_t skip = position - cell->position; !words.empty(); ++cell, skip = 0) {
      const auto offsets = std::span(offsets_[cell->bits]).subspan(skip);
      const std::size_t count = std::min(offsets.size(), words.size());
      const std::uint64_t code = cell->code;
      for (std::size_t i = 0; i < count; ++i) {
        words[i] = static_cast<Word>((code + offsets[i]) << padding);
      }
      words = words.subspan(count);
    }
  }

 private:
  struct Cell {
    std::uint64_t code;
    std::uint32_t position;
    std::uint32_t bits;
  };
  static constexpr std::uint64_t kIndexSpacing = 64;

  void add_binade(const Format& from, const Format& to, const CodeBinade& binade);
  void add_sparsely(const CodeBinade& binade);
  void add_cell(std::uint64_t code, int bits);
  void add_ends_below(std::uint64_t code);
  void push_cell(std::uint64_t code, int bits);

  const Cell* cell_at(std::uint64_t position) const {
    const Cell* cell = &cells_[index_[position / kIndexSpacing]];
    while (cell[1].position <= position) ++cell;
    return cell;
  }

  int padding_bits_;
  Domain domain_;
  std::vector<std::uint64_t> ends_;  // The domain's, that are still to come; descending.
  std::vector<std::vector<std::uint64_t>> offsets_;  // Of a cell's inputs, by its bits.
  std::vector<Cell> cells_{Cell{}};                  // The last one only marks the end.
  std::vector<std::uint32_t> index_;                 // The cell of every 64th position.
};

}  // namespace castcheck
