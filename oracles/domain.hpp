// The source codes that a cast is declared for. The subject never sees any other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracles/format.hpp"

namespace castcheck {

// Closed, because the end of the 64-bit codes has no name.
struct CodeRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  bool operator==(const CodeRange&) const = default;
};

// Ascending and apart.
using Domain = std::vector<CodeRange>;

inline Domain whole_domain(const Format& format) { return {{0, low_bits(format.bits())}}; }
Domain intersection(const Domain& a, const Domain& b);
inline bool contains(std::span<const CodeRange> ranges, std::uint64_t code) {
  return std::ranges::any_of(
      ranges, [&](const CodeRange& range) { return range.first <= code && code <= range.last; });
}

inline constexpr std::string_view kDomainSyntax = "finite, non-negative or LOW..HIGH";

// Conditions joined by commas; all must hold. -0 equals 0 unless a lower bound is written +0. A bit
// pattern stands for that input alone, and nothing else admits NaN. Throws Error if the text is bad
// or leaves no input.
Domain parse_domain(std::string_view text, const Format& format);
inline Domain parse_domain_or_whole(std::string_view text, const Format& format) {
  return text.empty() ? whole_domain(format) : parse_domain(text, format);
}

}  // namespace castcheck
