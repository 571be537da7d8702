// A rule says how a cast rounds and what it does beyond the target's largest value.
#pragma once

#include <cstdint>

#include "oracles/format.hpp"

namespace castcheck {

enum class Rounding : std::uint8_t { kNearestEven, kNearestAway, kTowardZero, kUp, kDown, kOdd };

// In every case zero keeps its sign where the target has -0, and underflow is gradual.
enum class Overflow : std::uint8_t {
  // Infinity; NaN where the target has no infinity; the largest value where it has neither, or
  // where a finite input rounds in that direction.
  kIeee,
  kSaturate,        // Overflow and infinity give the largest value.
  kSaturateFinite,  // Only finite overflow does.
};

struct Rule {
  Overflow overflow = Overflow::kIeee;
  Rounding rounding = Rounding::kNearestEven;

  bool operator==(const Rule&) const = default;
};

// A cast with no declared rule is judged by this many at once.
inline constexpr int kMaxRules = 3;

// Every converter to e8m0 that has a nearest mode sends ties up.
constexpr Rounding default_rounding(const Format& target) {
  return target == kE8m0fnu ? Rounding::kNearestAway : Rounding::kNearestEven;
}

}  // namespace castcheck
