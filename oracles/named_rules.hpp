// Rules by name: the three general ones, and those that an authority gives for some targets.
// docs/rules.md has the sources.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "oracles/rule_parts.hpp"

namespace castcheck {

// What a user said. With no rule, an integer target means c++, a floating one of 16 bits and wider
// ieee, and a narrower one may follow any general rule.
struct Declaration {
  std::optional<std::string> rule;
  Parts parts;  // These override the rule's.
};

struct NamedRule {
  std::string name;
  Parts overrides;  // How `rule` departs from what the name means, by default, for this target.
  Rule rule;
  std::string caveat;  // What about the rule is unconfirmed or only observed.
};

// The rules to judge by, at most kMaxRules. Throws Error if a name or a part does not suit the
// formats, or if the rounding is stochastic.
std::vector<NamedRule> resolve(const Declaration& declaration, const Format& from,
                               const Format& to);
// The same, for a caller that can judge stochastic rounding.
std::vector<NamedRule> resolve_with_chance(const Declaration& declaration, const Format& from,
                                           const Format& to);

// Whether a rule that covers the cast has this direction.
bool rounds(const std::string& name, Rounding direction, const Format& from, const Format& to);

// Each rule that covers the cast, in its default direction.
std::vector<NamedRule> rules_covering(const Format& from, const Format& to);

// A rule as a departure from the one with this name.
NamedRule name_as(const std::string& name, const Rule& rule, const Format& from, const Format& to);

// A rule as the general one that needs the fewest overrides.
NamedRule simplest_name(const Rule& rule, const Format& to);

// The same; but to an integer, or with refusals, any rule that covers the cast may serve.
NamedRule closest_name(const Rule& rule, const Format& from, const Format& to);

// The options that declare a rule: --rule ieee --flush inputs.
std::vector<std::string> options_for(const NamedRule& rule);

struct RuleFamily {
  std::string_view names;
  std::string_view meaning;
};
std::span<const RuleFamily> rule_families();

}  // namespace castcheck
