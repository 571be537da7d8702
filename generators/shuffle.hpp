// The directed inputs in a fixed, mixed order, cut into calls of uneven length and alignment.
// Sorted inputs hide swapped lanes, bad tails and state; this order shows them.
//
// A batch takes strips of consecutive inputs from all over the set, which keeps it cheap to make,
// and then permutes them. Every directed input is in at least one batch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "generators/directed.hpp"

namespace castcheck {

class Shuffle {
 public:
  static constexpr std::size_t kBatch = 4096;

  // Consecutive positions of the directed set.
  struct Strip {
    std::uint64_t position;
    std::size_t length;
  };
  // The next `length` inputs, with the arrays this many elements past an aligned address.
  struct Call {
    std::size_t length;
    std::size_t input_offset;
    std::size_t output_offset;
  };
  static constexpr std::size_t kMaxOffset = 64;

  Shuffle(const DirectedInputs& inputs, const Format& from);

  std::uint64_t batches() const;
  // Laid end to end, a batch's strips hold kBatch inputs.
  std::vector<Strip> strips(std::uint64_t batch) const;
  // Which of those comes first, second, and so on.
  std::span<const std::uint16_t> order(std::uint64_t batch) const;
  static std::vector<Call> calls(std::uint64_t batch);

 private:
  std::uint64_t size_;
  std::uint64_t strip_count_;
  std::uint64_t stride_;
  std::vector<std::uint64_t> specials_;  // Positions.
  std::vector<std::uint16_t> order_;     // A permutation, twice, so that any rotation is a span.
};

}  // namespace castcheck
