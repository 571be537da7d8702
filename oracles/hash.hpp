// The integer mixer behind digests and seeded inputs. Stored reports depend on it: do not change
// it.
#pragma once

#include <cstdint>

namespace castcheck {

inline constexpr std::uint64_t kMixIncrement = 0x9e3779b97f4a7c15;
inline constexpr std::uint64_t kMixFirstFactor = 0xbf58476d1ce4e5b9;
inline constexpr std::uint64_t kMixSecondFactor = 0x94d049bb133111eb;

// One step of SplitMix64, a bijection.
constexpr std::uint64_t mix(std::uint64_t x) {
  x += kMixIncrement;
  x = (x ^ (x >> 30)) * kMixFirstFactor;
  x = (x ^ (x >> 27)) * kMixSecondFactor;
  return x ^ (x >> 31);
}

}  // namespace castcheck
