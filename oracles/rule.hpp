// A rule is a set of parts, each of which settles one question about a cast. The defaults are IEEE
// 754's. docs/rules.md describes each part for users.
#pragma once

#include <cstdint>

#include "oracles/format.hpp"

namespace castcheck {

enum class Rounding : std::uint8_t {
  kNearestEven,
  kNearestAway,
  kTowardZero,
  kUp,
  kDown,
  kOdd,
  kNearestZero,
  kNearestOdd,
};

// Whether chance picks the neighbour, and by which of P3109's variants: see stochastic.hpp.
enum class Chance : std::uint8_t { kNone, kAny, kA, kB, kC, kCOdd };

// What an overflow or an infinity gives.
enum class Beyond : std::uint8_t {
  // Infinity; NaN where the target has no infinity; the largest value where it has neither, or
  // where a finite input rounds in that direction. Any value of an integer target.
  kIeee,
  kSaturate,
  kInfinity,  // In any direction.
  kNan,
  kAsNan,  // What a NaN of the same sign gives.
  kWrap,   // Modulo 2^bits, for an integer target.
};

// Which value is compared with the largest, to tell an overflow.
enum class Threshold : std::uint8_t { kRounded, kExact };

enum class NanResult : std::uint8_t {
  kNan,      // Any NaN; any code where the target has none.
  kSign,     // Any NaN with the input's sign.
  kPayload,  // Quiet, with the input's sign and top payload bits.
  kMax,
  kSignedMax,
  kZero,
  kSignedZero,
  kAny,
  kCode,
};

// Which subnormals count as zero.
enum class Flush : std::uint8_t { kNone, kInputs, kOutputs, kBoth };

// The sign of a zero result, where the target has -0.
enum class ZeroSign : std::uint8_t { kSigned, kPositive, kSignedOrPositive, kAny };

// What a negative input gives. -0 and -infinity count as negative.
enum class Negative : std::uint8_t {
  kSigned,  // Any code where the target has no sign.
  kZero,
  kNan,
  kMagnitude,
  kOverflow,  // Zero if it rounds to zero or in that direction, else NaN.
};

// For a target without zero: what zero gives, and anything else below the least value.
enum class Underflow : std::uint8_t {
  kOpen,  // Any code, and the least value.
  kLeast,
  kNan,
};

// An integer type that a cast passes through: what it holds wraps, and only the rest overflows.
enum class Via : std::uint8_t { kNone, kInt32, kInt64 };

// Which inputs the subject must refuse, by throwing.
enum class Refuse : std::uint8_t {
  kNone,
  kOutOfRange,  // An overflow, and a NaN, infinity, sign or zero that the target lacks.
  kMagnitude,   // The same, but a negative wraps into an unsigned integer that holds its magnitude.
  kInexact,     // Whatever would change its value.
};

// What survives a cast.
enum class Keep : std::uint8_t { kValue, kBits };

inline constexpr std::uint64_t kNoClamp = ~std::uint64_t{0};

struct Rule {
  Rounding rounding = Rounding::kNearestEven;
  Beyond overflow = Beyond::kIeee;
  Beyond infinity = Beyond::kIeee;
  Threshold threshold = Threshold::kRounded;
  NanResult nan = NanResult::kNan;
  Flush flush = Flush::kNone;
  ZeroSign zero = ZeroSign::kSigned;
  Negative negative = Negative::kSigned;
  Underflow underflow = Underflow::kOpen;
  std::uint64_t nan_code = 0;      // For NanResult::kCode.
  std::uint64_t clamp = kNoClamp;  // A magnitude that stands in for the target's largest.
  Via via = Via::kNone;
  Refuse refuse = Refuse::kNone;
  Keep keep = Keep::kValue;
  int scale = 0;  // The input is first multiplied by 2^scale.
  // expect() knows nothing of these three.
  Chance chance = Chance::kNone;
  int random_bits = 0;     // That the subject takes as an argument.
  int generator_bits = 0;  // Or that it draws for itself; 0 for the default.

  bool operator==(const Rule&) const = default;

  CASTCHECK_PORTABLE std::uint64_t largest(const Format& to) const {
    return clamp == kNoClamp ? to.max_finite() : clamp;
  }
};

inline constexpr Rule kSaturate{.overflow = Beyond::kSaturate, .infinity = Beyond::kSaturate};
inline constexpr Rule kSaturateFinite{.overflow = Beyond::kSaturate};

constexpr Rule with_rounding(Rule rule, Rounding rounding) {
  rule.rounding = rounding;
  return rule;
}

// A source whose codes stand for their values times the rule's scale.
constexpr Format scaled(Format from, const Rule& rule) {
  from.bias -= rule.scale;
  return from;
}

// A cast with no declared rule is judged by this many at once.
inline constexpr int kMaxRules = 3;

// Every converter to e8m0 that has a nearest mode sends ties up, and C++ truncates to an integer.
constexpr Rounding default_rounding(const Format& target) {
  if (target.is_integer()) return Rounding::kTowardZero;
  return target == kE8m0fnu ? Rounding::kNearestAway : Rounding::kNearestEven;
}

}  // namespace castcheck
