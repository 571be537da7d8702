// One call of a subject.
#pragma once

#include <cstdint>
#include <vector>

namespace castcheck {

// How the subject is called: with its arrays this many elements past an aligned address, or through
// the loop that never inlines it.
struct Manner {
  static constexpr int kOffsets = 64;

  std::uint8_t input_offset = 0;
  std::uint8_t output_offset = 0;
  bool singly = false;

  bool operator==(const Manner&) const = default;
};

struct Call {
  std::vector<std::uint64_t> inputs;  // Codes.
  Manner manner;

  bool operator==(const Call&) const = default;
};

}  // namespace castcheck
