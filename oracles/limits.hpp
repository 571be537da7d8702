// What std::numeric_limits should say of a format, by the definitions in C++'s
// [numeric.limits.members]. round_style is left out: it describes a rule, not a format.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "oracles/format.hpp"

namespace castcheck {

struct Limit {
  enum class Kind : std::uint8_t { kFlag, kNumber, kCode };

  std::string_view member;  // As C++ spells its use: "digits", "max()".
  Kind kind = Kind::kFlag;
  // A number is in two's complement. Empty where the member means nothing for the format, or any
  // value can be defended.
  std::vector<std::uint64_t> right;
  std::string_view meaning;

  // A NaN stands for any that signals as it does.
  bool accepts(const Format& format, std::uint64_t got) const;
};

// The same members in the same order, whatever the format.
std::vector<Limit> limits_of(const Format& format);

}  // namespace castcheck
