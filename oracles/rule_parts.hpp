// The parts of a rule as text. Options, manifest keys and report fields all come from this table.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracles/names.hpp"
#include "oracles/rule.hpp"

namespace castcheck {

inline constexpr Names<Rounding, 8> kRoundingNames{
    "rounding direction",
    {"nearest-even", "nearest-away", "toward-zero", "up", "down", "odd", "nearest-zero",
     "nearest-odd"}};

// A stochastic rule has these in place of a direction.
inline constexpr Names<Chance, 6> kChanceNames{
    "rounding direction",
    {"", "stochastic", "stochastic-a", "stochastic-b", "stochastic-c", "stochastic-c-odd"}};
std::string_view round_name(const Rule& rule);

struct RulePart {
  std::string name;
  std::string meaning;
  std::vector<std::string> choices;  // The first is the default.
  std::string other;                 // What else it takes, such as "a code".
  std::function<void(Rule&, std::string_view text, const Format& to)> set;  // Throws Error.
  std::function<std::string(const Rule&, const Format& to)> get;

  std::string help() const;
};
std::span<const RulePart> rule_parts();

// Values by the part's name.
using Parts = std::map<std::string, std::string, std::less<>>;

// Throws Error for a value that cannot be read.
Rule with_parts(Rule rule, const Parts& parts, const Format& to);
// The fewest parts that turn `base` into `rule`.
Parts differences(const Rule& base, const Rule& rule, const Format& to);
// Why a rule asks for something that the formats lack, or nothing.
std::string_view obstacle(const Rule& rule, const Format& from, const Format& to);

}  // namespace castcheck
