#include "reports/odds_text.hpp"

#include "oracles/stochastic.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

std::string bias_text(double bias) { return bias == 0 ? "0" : fmt::format("{:+}", bias); }

std::string variant_text(const Odds& odds) {
  const std::vector<std::string_view> names = fitting_variants(odds);
  if (names.empty()) return "none of A, B and C";
  const std::string which =
      odds.misfits == 0 ? "A, B and C alike" : fmt::format("{}", fmt::join(names, " or "));
  return fmt::format("{}{}{}", odds.is_out_of_order ? "the odds of " : "", which,
                     odds.is_out_of_order ? ", with the values of r in another order" : "");
}

}  // namespace

std::vector<std::string_view> fitting_variants(const Odds& odds) {
  constexpr std::array<std::string_view, stochastic::kVariants.size()> kNames{"A", "B", "C",
                                                                              "C-odd"};
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (odds.by_chance != 0 && (odds.misfits >> i & 1U) == 0) names.push_back(kNames[i]);
  }
  return names;
}

Rows odds_rows(const Result& result) {
  if (!result.odds) return {};
  const Odds& odds = *result.odds;
  const std::uint64_t others = result.tally.inputs() - odds.repeated;
  Rows rows{{"tried",
             fmt::format("{} input{} with {}{} {}{}", count_text(odds.repeated),
                         odds.repeated == 1 ? "" : "s", odds.is_enumerated ? "all " : "",
                         count_text(odds.draws), odds.is_enumerated ? "values of r" : "draws each",
                         others == 0 ? ""
                                     : fmt::format(", and {} {} with one or a few",
                                                   odds.ran_every_input ? "all other" : "another",
                                                   count_text(others)))}};
  if (odds.by_chance != 0) rows.push_back({"variant", variant_text(odds)});
  if (const auto mean = odds.mean_bias()) {
    rows.push_back({"bias", fmt::format("{} last places, the exact mean from 1 to the next value",
                                        bias_text(*mean))});
  }
  if (odds.worst && odds.worst->bias != 0) {
    rows.push_back({"worst", fmt::format("{} last places, at {}", bias_text(odds.worst->bias),
                                         show_code(result.from, odds.worst->input))});
  } else if (odds.worst) {
    rows.push_back({"worst", "no bias at any of these inputs"});
  }
  if (!odds.is_enumerated) {
    rows.push_back(
        {"odds", fmt::format("may be off by 2^{}{}, and up to {:.2f} more can go unseen",
                             std::ilogb(stochastic::tolerance_of(result.rule.rule)),
                             result.rule.rule.random_bits == 0 ? " (see --generator-bits)" : "",
                             stochastic::resolution(odds.draws))});
    rows.push_back({"risk", fmt::format("a right subject fails with a chance below {:.0e}",
                                        stochastic::kFalseAlarm)});
  }
  return rows;
}

std::string odds_shortfall(const Odds& odds) {
  return odds.is_enumerated ? "there are too many pairs of an input and a random value to try all"
                            : "the random bits cannot be enumerated, so draws were counted";
}

}  // namespace castcheck
