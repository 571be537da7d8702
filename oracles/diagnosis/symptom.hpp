// What is wrong with one result. A cause is a family of symptoms.
#pragma once

#include <string>

#include "oracles/diagnosis/models.hpp"
#include "oracles/names.hpp"

namespace castcheck {

enum class Cause : std::uint8_t {
  kNanLost,
  kWrongFormat,
  kInfinity,
  kOverflow,
  kSubnormalFlush,
  kSubnormal,
  kTruncation,
  kRoundingMode,
  kTiesAway,
  kDoubleRounding,
  kStickyBits,
  kNegativeZero,
  kPosition,
  kEnvironment,
  kUndefinedBehaviour,
  kLimits,
  kComparison,
  kCrash,
  kHang,
  kUnexplained,
  kBlockScale,
  kNibbleOrder,
  kStochasticBias,
};
inline constexpr Names<Cause, 23> kCauseNames{
    "cause",
    {"nan-lost",    "wrong-format",  "infinity",       "overflow",    "subnormal-flush",
     "subnormal",   "truncation",    "rounding-mode",  "ties-away",   "double-rounding",
     "sticky-bits", "negative-zero", "position",       "environment", "undefined-behaviour",
     "limits",      "comparison",    "crash",          "hang",        "unexplained",
     "block-scale", "nibble-order",  "stochastic-bias"}};

// What came out, in a word.
enum class Sort : std::uint8_t { kZero, kNumber, kInfinity, kNan, kLargest };

struct Symptom {
  enum class Kind : std::uint8_t {
    // `detail` is a model's index.
    kDirection,
    kFirstStep,
    kSubnormalModel,
    // `detail` is an Sort.
    kNanLost,
    kInfinity,
    kOverflow,
    kEarlyOverflow,
    // `detail` is an InputClass.
    kRefused,
    kNotRefused,
    kOtherBits,
    // `detail` is a Mixup.
    kWrongFormat,
    // `detail` is unused.
    kNanBits,
    kClamp,
    kFlushedInput,
    kFlushedResult,
    kUnflushed,
    kSubnormalMisrounded,
    kSubnormalFar,
    kZeroLosesSign,
    kZeroGainsSign,
    kZeroIsNan,
    kOutOfRange,
    kFalseFraction,
    kTrueZero,
    kUnwritten,
    kOverrun,
    kStrayBits,
    kNanResult,
    kWrongSign,
    kForeign,
    kNear,
    kFar,
    kIrregular,
  };
  static constexpr std::size_t kKinds = static_cast<std::size_t>(Kind::kIrregular) + 1;
  static constexpr std::size_t kDetails = ModelFit::kMaxModels;

  Kind kind = Kind::kFar;
  std::size_t detail = 0;

  bool operator==(const Symptom&) const = default;
};

// `claim` is the one that the models were fitted to.
Cause cause_of(const Symptom& symptom, const Claim& claim, const ModelFit& fit);
std::string describe(const Symptom& symptom, const Claim& claim, const ModelFit& fit);

}  // namespace castcheck
