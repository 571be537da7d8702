// The three arrays that a block subject is given, to and from the words of a call. The runner has
// this too, so it needs nothing linked.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "harness/engine/words.hpp"
#include "oracles/blocks/claim.hpp"

namespace castcheck {

// What an adapter exports, under its entry's symbol with this after it.
using BlockFunction = void(void* in, std::uint8_t* scales, void* out, std::size_t n,
                           float tensor_scale);

// On a call's last word, if the subject wrote on to the end of a ragged block. That is no fault.
inline constexpr std::uint64_t kPaddedMark = kOverrunMark << 1;

using Bytes = std::span<std::uint8_t>;

constexpr std::size_t element_bytes(const BlockClaim& claim, std::size_t length) {
  return claim.packing == Packing::kNone ? length : (length + 1) / 2;
}
constexpr std::size_t input_bytes(const BlockClaim& claim, std::size_t length) {
  return claim.quantises ? length * claim.wide.storage_bytes() : element_bytes(claim, length);
}
// A quantiser may pad its last block.
constexpr std::size_t output_bytes(const BlockClaim& claim, std::size_t length) {
  return claim.quantises ? element_bytes(claim, claim.blocks(length) * claim.size())
                         : length * claim.wide.storage_bytes();
}

struct BlockArrays {
  static constexpr std::uint8_t kPrefill = 0xa5;
  static constexpr std::uint8_t kOtherPrefill = 0x5a;

  const BlockClaim& claim;
  Bytes in;
  Bytes scales;
  Bytes out;

  // A block's scale is that of its first word.
  void store(std::span<const std::uint64_t> inputs) const {
    if (claim.quantises) {
      with_word(claim.wide.storage_bytes(), [&]<class Word>(Word) {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          const auto word = static_cast<Word>(inputs[i]);
          __builtin_memcpy(&in[i * sizeof word], &word, sizeof word);
        }
      });
      return;
    }
    std::ranges::fill(in, 0);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      in[byte_of(i)] |= element_in(inputs[i]) << shift(i);
      if (i % claim.size() == 0) scales[i / claim.size()] = scale_in(inputs[i]);
    }
  }

  void pass_to(BlockFunction* function, std::size_t length) const {
    function(in.data(), scales.data(), out.data(), length,
             std::bit_cast<float>(claim.tensor_scale));
  }

  void prefill(std::uint8_t byte) const {
    std::ranges::fill(out, byte);
    if (claim.quantises) std::ranges::fill(scales, byte);
  }

  void load(std::span<std::uint64_t> outputs) const {
    if (!claim.quantises) {
      for (std::size_t i = 0; i < outputs.size(); ++i)
        outputs[i] = load_word(out.data(), i, claim.wide.storage_bytes());
      return;
    }
    const std::uint64_t mask = low_bits(claim.packing == Packing::kNone ? 8 : 4);
    const int size_bits = std::countr_zero(claim.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = coded_word(scales[i >> size_bits], out[byte_of(i)] >> shift(i) & mask);
    }
  }

  // Any prefill is also a code, so only a second call with another tells what was left unwritten.
  // A remote subject returns arrays of its own, which may fall short only of a ragged block.
  template <class Invoke>
  void convert(std::span<const std::uint64_t> inputs, std::span<std::uint64_t> outputs,
               bool is_remote, Invoke invoke) const {
    const auto once = [&](std::uint8_t byte, std::span<std::uint64_t> words) {
      store(inputs);
      prefill(byte);
      invoke();
      load(words);
    };
    once(kPrefill, outputs);
    if (is_remote && inputs.size() % claim.size() == 0) return;
    std::vector<std::uint64_t> again(outputs.size());
    once(kOtherPrefill, again);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::uint64_t change = outputs[i] ^ again[i];
      if (claim.quantises && scale_in(change) != 0) outputs[i] |= kUnwrittenScaleMark;
      if ((claim.quantises ? element_in(change) : change) != 0) outputs[i] |= kUnwrittenMark;
    }
    const auto is_written = [](std::uint8_t byte) { return byte != kOtherPrefill; };
    if (claim.quantises &&
        std::ranges::any_of(out.subspan(element_bytes(claim, inputs.size())), is_written))
      outputs.back() |= kPaddedMark;
  }

 private:
  std::size_t byte_of(std::size_t index) const {
    return claim.packing == Packing::kNone ? index : claim.nibble(index) / 2;
  }
  std::size_t shift(std::size_t index) const {
    return claim.packing == Packing::kNone ? 0 : 4 * (claim.nibble(index) % 2);
  }
};

}  // namespace castcheck
