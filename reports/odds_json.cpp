#include "reports/odds_json.hpp"

#include "oracles/numbers.hpp"
#include "oracles/stochastic.hpp"
#include "reports/odds_text.hpp"

namespace castcheck {

Json odds_json(const Odds& odds, const Result& result) {
  Json json{
      {"enumerated", odds.is_enumerated},
      {"every_input", odds.ran_every_input},
      {"repeated_inputs", odds.repeated},
      {"draws", odds.draws},
      {"tolerance", stochastic::tolerance_of(result.rule.rule)},
      {"false_alarm", result.coverage == Coverage::kExhaustive ? 0 : stochastic::kFalseAlarm}};
  if (!odds.is_enumerated) return json;
  json["inputs_by_chance"] = odds.by_chance;
  json["variants"] = fitting_variants(odds);
  json["in_order"] = !odds.is_out_of_order;
  if (const auto mean = odds.mean_bias()) json["bias"] = *mean;
  if (odds.worst)
    json["worst"] = {{"bias", odds.worst->bias},
                     {"input", code_text(result.from, odds.worst->input)}};
  json["gap"] = {{"size", odds.gap_size}, {"inputs", odds.gap_inputs}, {"away", odds.gap_away}};
  return json;
}

Odds read_odds(const Stored& json, const Format& from) {
  Odds odds{json.at("enumerated"), json.at("every_input"), count_in(json.at("draws")),
            count_in(json.at("repeated_inputs"))};
  if (odds.draws == 0) throw Error("a repeated input has no draws");
  if (!odds.is_enumerated) return odds;
  odds.by_chance = count_in(json.at("inputs_by_chance"));
  const std::vector<std::string> fitting = json.at("variants");
  const std::vector<std::string_view> all = fitting_variants(odds);
  for (std::size_t i = 0; i < all.size(); ++i)
    odds.misfits |= std::ranges::count(fitting, all[i]) == 0 ? 1U << i : 0;
  odds.is_out_of_order = !json.at("in_order").get<bool>();
  if (json.contains("worst"))
    odds.worst = {json["worst"].at("bias"),
                  parse_pattern(text_in(json["worst"].at("input")), from)};
  const Stored& gap = json.at("gap");
  odds.gap_size = count_in(gap.at("size"));
  odds.gap_inputs = count_in(gap.at("inputs"));
  odds.gap_away = count_in(gap.at("away"));
  return odds;
}

}  // namespace castcheck
