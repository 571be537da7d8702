// What judging an operation found. Like a tally, it has a fixed size and merges in any order.
#pragma once

#include "harness/operations/calls.hpp"
#include "oracles/judge.hpp"

namespace castcheck {

struct Case {
  std::uint64_t number = 0;  // Cases are listed by it.
  Operands operands{};
  std::array<Output, 2> got{};  // The second is a complex result's imaginary part.
  InputClass input_class = InputClass::kNormal;
  std::size_t symptom = 0;  // Its grid says what that is.
  std::size_t pass = 0;
};
constexpr std::uint64_t sort_key(const Case& one) { return one.number; }

struct Ledger {
  static constexpr std::size_t kMaxPasses = 3;
  static constexpr std::size_t kGridSymptoms = 48;
  static constexpr std::size_t kExamples = 32;

  struct Mismatches {
    std::uint64_t count = 0;
    Lowest<Case, 1> first;
  };
  struct Pass {
    std::uint64_t inputs = 0;
    std::uint64_t mismatches = 0;
  };

  Tally tally;
  std::array<Pass, kMaxPasses> passes;
  // After the grid's own comes one for each pass: what only that pass shows.
  std::array<Mismatches, kGridSymptoms + kMaxPasses> symptoms;
  Lowest<Case, kExamples> examples;
  std::uint64_t units = 0;

  void count(InputClass input_class, std::uint64_t cases = 1) {
    tally[input_class].inputs += cases;
    passes[0].inputs += cases;
  }

  // `cases` in a row gave one wrong result, and `first` is the first of them.
  void add_wrong(const Case& first, std::uint64_t cases = 1) {
    tally[first.input_class].mismatches += cases;
    tally.digest += hash(first) * (mix(first.number + cases) - mix(first.number));
    passes[first.pass].mismatches += cases;
    Mismatches& alike = symptoms[first.pass == 0 ? first.symptom : kGridSymptoms + first.pass];
    alike.count += cases;
    alike.first.offer(first);
    examples.offer(first);
  }

  // A later pass gave another result than pass 0. `is_counted` says that the case is a mismatch
  // already; afterwards it includes this result.
  void add_differing(const Case& again, bool is_right, bool& is_counted) {
    if (is_right && !is_counted) return;
    tally.variation += mix(mix(again.number) + (is_right ? 0 : hash(again)));
    if (!std::exchange(is_counted, true)) add_wrong(again);
  }

  void merge(const Ledger& other) {
    tally.merge(other.tally);
    for (std::size_t i = 0; i < passes.size(); ++i) {
      passes[i].inputs += other.passes[i].inputs;
      passes[i].mismatches += other.passes[i].mismatches;
    }
    for (std::size_t i = 0; i < symptoms.size(); ++i) {
      symptoms[i].count += other.symptoms[i].count;
      symptoms[i].first.merge(other.symptoms[i].first);
    }
    examples.merge(other.examples);
    units += other.units;
  }

 private:
  static std::uint64_t hash(const Case& one) {
    return mix(hash_of(one.got[0])) + hash_of(one.got[1]);
  }
};

}  // namespace castcheck
