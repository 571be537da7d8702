// The hot loop of the oracle on arrays: a block of words through a table.
#pragma once

#include <cstddef>
#include <cstdint>

namespace castcheck::native {

inline constexpr std::size_t kBlock = 512;

// An entry is an output xor this, so that 0 can mean unknown. That one output always seems unknown.
inline constexpr std::uint32_t kEntryMask = 0xa5a5a5a5;
constexpr int entry_bytes(int output_bytes) { return output_bytes == 8 ? 8 : 4; }

// With a shift of 2, 1000b has the key 10b, and 1001b to 1111b have 11b.
template <class Word>
constexpr std::uint32_t key_of(Word word, int shift) {
  const auto below = static_cast<Word>((Word{1} << shift) - 1);
  return static_cast<std::uint32_t>((word | ((word & below) + below)) >> shift);
}

struct Words {
  const void* in;
  int in_bytes;
  void* out;
  int out_bytes;
};

// For at most kBlock words. False if an entry is unknown; the outputs then mean nothing.
bool look_up(const Words& words, std::size_t begin, std::size_t end, int shift, const void* table);

}  // namespace castcheck::native
