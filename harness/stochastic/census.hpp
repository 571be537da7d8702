// Counts what came of consecutive elements of a batch, whose inputs have the same two neighbours.
#pragma once

#include "harness/stochastic/rounder.hpp"
#include "oracles/stochastic.hpp"

namespace castcheck::stochastic {

struct Census {
  std::uint64_t size = 0;
  std::uint64_t inner = 0;
  std::uint64_t outer = 0;
  std::uint64_t wrong = 0;
  // Both count from the first element.
  std::uint64_t first_outer = 0;
  std::uint64_t first_wrong = 0;
  std::uint64_t wrong_raw = 0;  // The result there.

  bool has_only_neighbours() const { return inner + outer == size; }
  bool is_in_order() const { return outer == 0 || first_outer == inner; }

  // Adds that of the elements that follow.
  void append(const Census& next);
};

// Of `size` elements from `first` on. With a `split`, so many must give the inner neighbour and the
// rest the outer one; without, either is right.
Census take_census(const Results& results, std::size_t first, std::size_t size,
                   const Neighbours& neighbours, const Format& to,
                   std::optional<std::size_t> split = {});

}  // namespace castcheck::stochastic
