// Calls a quantiser or a dequantiser from inside a worker.
#pragma once

#include <functional>

#include "generators/blocks.hpp"
#include "harness/blocks/arrays.hpp"
#include "oracles/blocks/judge.hpp"

namespace castcheck {

struct BlockSubject {
  // Converts `length` elements. A subject's exception passes through.
  std::function<void(const BlockArrays&, std::size_t length)> call;
  // It returns arrays of its own, so a call is dear, and writes all its blocks or fails.
  bool is_remote = false;
};

// Arrays with guard bytes around them.
class GuardedArrays {
 public:
  // Misaligned arrays start one element past an aligned address.
  GuardedArrays(const BlockClaim& claim, std::size_t length, bool is_misaligned = false);
  GuardedArrays(const GuardedArrays&) = delete;
  GuardedArrays& operator=(const GuardedArrays&) = delete;

  const BlockArrays& arrays() const { return arrays_; }
  bool is_intact() const;

 private:
  Bytes make(std::size_t which, std::size_t bytes, std::size_t offset);

  std::size_t length_;
  std::array<std::vector<std::uint8_t>, 3> rooms_;
  BlockArrays arrays_;
};

// With marks for what the subject left unwritten or overran. Empty if it threw, and `may_refuse`.
BlockWords convert_blocks(const BlockSubject& subject, const BlockClaim& claim, WordSpan inputs,
                          bool is_misaligned = false, bool may_refuse = false);

}  // namespace castcheck
