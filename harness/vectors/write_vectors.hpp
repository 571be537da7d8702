// Writes a cast's inputs with their right outputs, as text, in ascending order of input.
#pragma once

#include "harness/cast/cast.hpp"

namespace castcheck {

enum class VectorForm : std::uint8_t { kHex, kCsv, kJson };
inline constexpr Names<VectorForm, 3> kVectorFormNames{"form", {"hex", "csv", "json"}};

struct VectorCounts {
  std::uint64_t inputs = 0;
  std::uint64_t open = 0;  // With more than one right output.
};

// Of the cast's shard. Throws Error, before it writes, if no one rule is settled.
VectorCounts write_vectors(const Cast& cast, Coverage coverage, VectorForm form,
                           const Writer& write);

}  // namespace castcheck
