// What a check of stochastic rounding did and measured, besides its mismatches. Merging is exact in
// any order.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <tuple>

namespace castcheck {

// In last places of the target; positive is away from zero.
struct InputBias {
  double bias = 0;
  std::uint64_t input = 0;
};

struct Odds {
  bool is_enumerated = false;  // Else the draws are counted.
  bool ran_every_input = false;
  std::uint64_t draws = 0;     // Of each repeated input.
  std::uint64_t repeated = 0;  // Inputs.

  // The rest is measured only by enumeration.
  std::uint64_t by_chance = 0;   // Those of the repeated inputs that have two right results.
  unsigned misfits = 0;          // A bit for each of kVariants whose k some input lacks.
  bool is_out_of_order = false;  // Some lower r rounds away where a higher one does not.
  std::optional<InputBias> worst;
  // The gap is the inputs from 1 up to the next value of the target, where all are repeated.
  std::uint64_t gap_size = 0;
  std::uint64_t gap_inputs = 0;  // Those that gave nothing but neighbours.
  std::uint64_t gap_away = 0;    // Their results that lie away from zero.

  void offer(const InputBias& one) {
    const auto key = [](const InputBias& of) { return std::tuple(-std::abs(of.bias), of.input); };
    if (!worst || key(one) < key(*worst)) worst = one;
  }

  void merge(const Odds& other) {
    repeated += other.repeated;
    by_chance += other.by_chance;
    misfits |= other.misfits;
    is_out_of_order |= other.is_out_of_order;
    if (other.worst) offer(*other.worst);
    gap_inputs += other.gap_inputs;
    gap_away += other.gap_away;
  }

  // Over the gap, where v takes the values 0, 1/size, 2/size and so on. Every step is exact.
  std::optional<double> mean_bias() const {
    if (gap_size == 0 || gap_inputs != gap_size) return std::nullopt;
    const auto size = static_cast<double>(gap_size);
    return ((static_cast<double>(gap_away) / static_cast<double>(draws)) - ((size - 1) / 2)) / size;
  }
};

}  // namespace castcheck
