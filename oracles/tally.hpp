// What judging found under one rule. A tally has a fixed size, and merging is exact in any order,
// so no result depends on how the inputs were shared out.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

#include "oracles/output.hpp"
#include "oracles/stretch.hpp"

namespace castcheck {

// Where in which call an input stood. A length of 0 means that it played no part.
struct Place {
  std::uint32_t length = 0;
  std::uint32_t index = 0;
};

struct Mismatch {
  std::uint64_t input = 0;
  Output got;
  Place place;
};

constexpr auto sort_key(const Output& output) { return std::tuple(output.kind, output.bits); }
constexpr auto sort_key(const Mismatch& mismatch) {
  return std::tuple(mismatch.input, sort_key(mismatch.got), mismatch.place.length,
                    mismatch.place.index);
}

// The lowest few distinct items of all that were offered.
template <class T, std::size_t Capacity>
class Lowest {
 public:
  // False if the item is too high to keep.
  constexpr bool admits(const T& item) const {
    return size_ < Capacity || !(sort_key(items_.back()) < sort_key(item));
  }
  constexpr bool offer(const T& item) {
    if (!admits(item)) return false;
    std::size_t at = 0;
    while (at < size_ && sort_key(items_[at]) < sort_key(item)) ++at;
    if (at < size_ && sort_key(items_[at]) == sort_key(item)) return true;
    size_ = std::min(size_ + 1, Capacity);
    std::shift_right(items_.begin() + at, items_.begin() + size_, 1);
    items_[at] = item;
    return true;
  }
  constexpr void merge(const Lowest& other) {
    for (const T& item : other.items()) offer(item);
  }
  constexpr std::span<const T> items() const { return {items_.data(), size_}; }

 private:
  std::array<T, Capacity> items_{};
  std::size_t size_ = 0;
};

struct ClassTally {
  std::uint64_t inputs = 0;
  std::uint64_t mismatches = 0;
  Lowest<Mismatch, 4> examples;
};

// What the subject did with one freedom.
struct Choice {
  static constexpr std::size_t kShown = 4;

  std::uint64_t inputs = 0;
  std::uint64_t signalling = 0;
  Lowest<Output, kShown + 1> outputs;  // One more than is shown, to tell whether there are others.

  constexpr bool has_others() const { return outputs.items().size() > kShown; }
  constexpr std::span<const Output> shown() const {
    return has_others() ? outputs.items().first(kShown) : outputs.items();
  }
};

struct Tally {
  std::array<ClassTally, kInputClasses> classes;
  std::array<Choice, static_cast<std::size_t>(Freedom::kNone)> choices;

  std::uint64_t digest = 0;
  std::uint64_t variation =
      0;  // A hash of what later passes gave instead of the sorted one's outputs.

  constexpr ClassTally& operator[](InputClass c) { return classes[static_cast<std::size_t>(c)]; }
  constexpr std::uint64_t inputs() const { return sum(&ClassTally::inputs); }
  constexpr std::uint64_t mismatches() const { return sum(&ClassTally::mismatches); }

  constexpr void merge(const Tally& other) {
    for (std::size_t i = 0; i < classes.size(); ++i) {
      classes[i].inputs += other.classes[i].inputs;
      classes[i].mismatches += other.classes[i].mismatches;
      classes[i].examples.merge(other.classes[i].examples);
    }
    for (std::size_t i = 0; i < choices.size(); ++i) {
      choices[i].inputs += other.choices[i].inputs;
      choices[i].signalling += other.choices[i].signalling;
      choices[i].outputs.merge(other.choices[i].outputs);
    }

    digest += other.digest;
    variation += other.variation;
  }

 private:
  constexpr std::uint64_t sum(std::uint64_t ClassTally::* field) const {
    std::uint64_t total = 0;
    for (const ClassTally& c : classes) total += c.*field;
    return total;
  }
};

// One for each rule that a cast is judged by.
using Tallies = std::array<Tally, kMaxRules>;

// Of the first `rules`, the one with the fewest mismatches; the first on a tie.
inline std::size_t best_rule(const Tallies& tallies, std::size_t rules) {
  return std::ranges::min_element(std::span(tallies).first(rules), {}, &Tally::mismatches) -
         std::span(tallies).first(rules).begin();
}

}  // namespace castcheck
