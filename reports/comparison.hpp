// The outcome of `diff`, as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include "oracles/difference.hpp"
#include "reports/result.hpp"

namespace castcheck {

struct Comparison {
  enum class Outcome : std::uint8_t {
    kSame,
    kDifferent,
    kUnknown,    // Both were checked, but what they kept does not tell.
    kUnmatched,  // Only one was checked.
  };
  static constexpr std::size_t kMaxRanges = 1 << 17;

  std::string a;
  std::string b;
  Format from;
  Format to;
  Outcome outcome = Outcome::kUnknown;
  std::string message;  // What the ranges do not say.

  Coverage coverage = Coverage::kSampled;
  std::uint64_t inputs = 0;
  std::uint64_t differing = 0;
  std::uint64_t open = 0;  // These differ too, but only in what the rules leave open.
  std::uint64_t range_count = 0;
  std::vector<Difference> ranges;    // The first kMaxRanges.
  std::vector<CountedRange> extent;  // Of all.
};

std::string describe(const std::vector<Comparison>& comparisons);
std::string to_json(const std::vector<Comparison>& comparisons);

}  // namespace castcheck
