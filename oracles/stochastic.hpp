// Stochastic rounding. Let v in [0, 1) be the discarded part of a magnitude, in last places. The
// result is the neighbour away from zero with the chance v, and else the one toward zero. That is
// settled with no upper limit on the exponent; the rule's other parts then apply as ever, so NaN,
// infinity and a value that the target holds have one result.
//
// With an N-bit random value r, the variants of P3109 4.0, section 4.7.4, round away when
// k + r >= 2^N, where k is v * 2^N made whole: A truncates it, B rounds its ties away, and C rounds
// them to even.
#pragma once

#include <array>
#include <cstdint>

#include "oracles/output.hpp"

namespace castcheck::stochastic {

enum class Pick : std::uint8_t { kInner, kOuter, kNeither };

struct Neighbours {
  Expected inner;  // Toward zero.
  Expected outer;
  bool is_by_chance = false;  // No output is right as both.

  Pick pick_of(const Output& got, const Format& to) const {
    if (accepts(inner, got, to)) return Pick::kInner;
    return accepts(outer, got, to) ? Pick::kOuter : Pick::kNeither;
  }
};
Neighbours neighbours_of(const Value& input, const Format& to, const Rule& rule);

// The next three are for an input whose neighbours are by chance.

// v, exactly, unless that lies below the range of a double.
double discarded_part(const Value& input, const Format& to, const Rule& rule);

// Of the 2^random_bits values of r, how many may round away.
struct Share {
  std::uint64_t least;
  std::uint64_t most;
};
// A variant has one k. Chance::kAny takes either whole number beside v * 2^N.
Share share_of(const Value& input, const Format& to, const Rule& rule, Chance chance);

// The least r with which the rule's variant rounds away; 2^random_bits if it never does.
std::uint64_t least_away(const Value& input, const Format& to, const Rule& rule);

inline constexpr std::array kVariants{Chance::kA, Chance::kB, Chance::kC, Chance::kCOdd};

// Where the random bits cannot be enumerated, draws are counted. Each is taken to be independent of
// the others in its test, and to round away with a chance that is within tolerance_of() v.
inline constexpr int kDefaultGeneratorBits = 8;
double tolerance_of(const Rule& rule);

// A cast gets at most 2^33 tests, and a right subject fails each with a chance of at most 2^-67. So
// whatever the tests have in common, it fails any with a chance of at most this.
inline constexpr double kFalseAlarm = 0x1p-34;

// How far beyond the tolerance a chance can be, and still pass half of its tests on so many draws.
double resolution(std::uint64_t draws);

// Whether `away` is too few (-1) or too many (1) for draws whose mean v is `mean`; else 0.
int implausibility(std::uint64_t away, std::uint64_t draws, double mean, double tolerance);

}  // namespace castcheck::stochastic
