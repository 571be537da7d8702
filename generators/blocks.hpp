// The blocks that a quantiser or a dequantiser is given. No set depends on the scale rule, or on
// what the subject does.
#pragma once

#include <functional>
#include <vector>

#include "oracles/blocks/claim.hpp"

namespace castcheck {

using BlockWords = std::vector<std::uint64_t>;

// One call, made only when it is due.
struct BlockCall {
  BlockClaim claim;  // With the call's tensor scale.
  std::function<BlockWords()> words;
  bool is_misaligned = false;
  bool tries_elements = false;  // Rather than the scale.
};

// Boundary maxima, midpoints under every scale, special blocks and every short length; or for a
// dequantiser, every element with every scale.
std::vector<BlockCall> directed_block_calls(const BlockClaim& claim);
// What a full check adds: the same in every position, and midpoints with every single lower bit.
std::vector<BlockCall> further_block_calls(const BlockClaim& claim);

// Blocks near 1 that every rule takes to the same exact codes. The last value is a maximum.
BlockWords plain_blocks(const BlockClaim& claim, std::size_t length);
// A maximum in each position: first positive, then negative.
BlockWords moved_maximum(const BlockClaim& claim, std::uint64_t magnitude);
// Evenly spread maxima, over which any two scale rules differ often.
BlockWords spread_maxima(const BlockClaim& claim);
// The values and midpoints of one scale, each with its neighbours. `bits` adds single lower bits.
BlockWords midpoint_blocks(const BlockClaim& claim, std::uint64_t scale, bool bits);
// Every element, or every pair of packed ones, moved on by `shift` places. The scales vary.
BlockWords coded_blocks(const BlockClaim& claim, std::uint64_t scale, std::size_t shift);
// Maxima on and beside the places at which some rule changes its scale.
BlockWords boundary_blocks(const BlockClaim& claim, std::uint64_t biased_exponent);

// One share of all finite maxima, in rows of blocks. From row to row only the maxima change. Those
// of f32 each get one position and sign; those of a 16-bit format get all.
class MaximaShare {
 public:
  static std::uint64_t count(const BlockClaim& claim);
  MaximaShare(const BlockClaim& claim, std::uint64_t index);

  std::size_t rows() const { return rows_; }
  std::size_t width() const { return width_; }  // In blocks.
  std::uint64_t step() const { return step_; }  // Of a maximum, from one row to the next.
  // The index in a row of a block's maximum.
  std::size_t place(std::size_t block) const {
    return (block * size_) + ((block + index_) % size_);
  }
  const BlockWords& first_row() const { return first_row_; }

 private:
  std::uint64_t index_;
  std::size_t size_;
  std::size_t width_;
  std::uint64_t step_;
  std::size_t rows_;
  BlockWords first_row_;
};

}  // namespace castcheck
