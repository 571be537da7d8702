// One call of a subject.
#pragma once

#include <cstdint>
#include <vector>

namespace castcheck {

enum class Route : std::uint8_t {
  kWhole,
  kSingly,      // Through the loop that never inlines the subject.
  kAfterEmpty,  // Whole, after a call of no inputs.
};

// How the subject is called. Its arrays lie this many elements past an aligned address.
struct Manner {
  static constexpr int kOffsets = 64;

  std::uint8_t input_offset = 0;
  std::uint8_t output_offset = 0;
  Route route = Route::kWhole;

  bool operator==(const Manner&) const = default;
};

struct Call {
  std::vector<std::uint64_t> inputs;  // Codes.
  Manner manner;

  bool operator==(const Call&) const = default;
};

}  // namespace castcheck
