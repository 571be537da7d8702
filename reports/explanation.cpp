#include "reports/explanation.hpp"

#include <algorithm>

#include "reports/json_parts.hpp"
#include "reports/reason_text.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kNameColumns = 88;

struct Neighbours {
  std::optional<std::uint64_t> below;
  std::optional<std::uint64_t> above;
};

// Neither may be NaN. A double would not tell all 64-bit integers apart.
bool is_less(const Value& a, const Value& b) {
  const auto magnitude = [](const Value& one) {
    return std::tuple(one.kind, one.exponent, one.significand);
  };
  const auto is_below_zero = [](const Value& one) {
    return one.negative && one.kind != Value::Kind::kZero;
  };
  if (is_below_zero(a) != is_below_zero(b)) return is_below_zero(a);
  return is_below_zero(a) ? magnitude(b) < magnitude(a) : magnitude(a) < magnitude(b);
}

// The target's finite values on either side; the same one twice for an exact input.
Neighbours neighbours_of(const Explanation& explanation) {
  const Format& to = explanation.to;
  const Value value = decode(explanation.from, explanation.input.code);
  if (value.kind == Value::Kind::kNan || to.is_bool()) return {};
  const std::uint64_t below = expect(value, to, with_rounding(kSaturate, Rounding::kDown)).code;
  const std::uint64_t above = expect(value, to, with_rounding(kSaturate, Rounding::kUp)).code;
  Neighbours neighbours;
  if (!is_less(value, decode(to, below))) neighbours.below = below;
  if (!is_less(decode(to, above), value)) neighbours.above = above;
  return neighbours;
}

Expected expected_by(const Explanation& explanation, const Rule& rule) {
  return expect(explanation.from, explanation.input.code, explanation.to, rule);
}

std::string reason_by(const Explanation& explanation, const Rule& rule) {
  return reason_text(explanation.from, explanation.input.code, explanation.to, rule);
}

std::vector<std::string> accepting_rules(const Explanation& explanation, const Answer& answer) {
  std::vector<std::string> names;
  for (const NamedRule& rule : answer.rules) {
    if (answer.got && accepts(expected_by(explanation, rule.rule), *answer.got, explanation.to)) {
      names.push_back(rule.name);
    }
  }
  return names;
}

// Names that differ only in their number, such as ONNX's opsets, become onnx-19..25.
std::vector<std::string> abridged(const std::vector<std::string>& names) {
  constexpr std::string_view kSeries = "onnx-";
  std::vector<std::string> brief;
  for (const std::string& name : names) {
    if (!name.starts_with(kSeries)) {
      brief.push_back(name);
      continue;
    }
    const std::size_t number_end = kSeries.size() + 2;
    const auto same = std::ranges::find_if(brief, [&](const std::string& other) {
      return other.starts_with(kSeries) && other.ends_with("-nosat") == name.ends_with("-nosat");
    });
    if (same == brief.end()) {
      brief.push_back(name);
    } else {
      *same = fmt::format("{}..{}", same->substr(0, number_end), name.substr(kSeries.size()));
    }
  }
  return brief;
}

// The rules that agree on a result and its reason share an entry.
template <class Name>
std::string grouped(const Explanation& explanation, std::span<const NamedRule> rules, Name name) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const NamedRule& rule : rules) {
    const std::string result =
        fmt::format("{}: {}", show_expected(explanation.to, expected_by(explanation, rule.rule)),
                    reason_by(explanation, rule.rule));
    auto group = std::ranges::find(groups, result, [](const auto& one) { return one.first; });
    if (group == groups.end()) group = groups.insert(group, {result, {}});
    group->second.emplace_back(name(rule));
  }
  std::string text;
  for (const auto& [result, names] : groups) {
    text += fmt::format("  {}", result);
    std::size_t column = kNameColumns;
    for (const std::string& one : abridged(names)) {
      const bool wraps = column + one.size() > kNameColumns;
      column = (wraps ? 0 : column + 2) + one.size();
      text += (wraps ? "\n      " : "  ") + one;
    }
    text += '\n';
  }
  return text;
}

std::string neighbours_text(const Explanation& explanation) {
  const auto [below, above] = neighbours_of(explanation);
  const std::string to = name_of(explanation.to);
  const auto show = [&](std::uint64_t code) { return show_code(explanation.to, code); };
  if (below && above) {
    return below == above
               ? fmt::format("In {} it is exactly {}.\n", to, show(*below))
               : fmt::format("In {} it lies between {} and {}.\n", to, show(*below), show(*above));
  }
  if (below)
    return fmt::format("In {} it lies above the largest finite value, {}.\n", to, show(*below));
  if (above)
    return fmt::format("In {} it lies below the lowest finite value, {}.\n", to, show(*above));
  return {};
}

// Builds that agree share a row.
std::string answers_text(const Explanation& explanation) {
  Rows rows;
  for (const Answer& answer : explanation.answers) {
    const bool builds_agree = std::ranges::all_of(explanation.answers, [&](const Answer& other) {
      return other.id != answer.id || other.got == answer.got;
    });
    const std::string name =
        builds_agree ? answer.id : fmt::format("{} ({})", answer.id, answer.build);
    if (!rows.empty() && rows.back().front() == name) continue;
    const std::vector<std::string> right = accepting_rules(explanation, answer);
    std::string verdict = answer.message.substr(0, answer.message.find('\n'));
    if (verdict.empty()) {
      const NamedRule& rule = answer.rules.front();
      verdict =
          right.empty()
              ? "WRONG by " + (answer.rules.size() > 1 ? "each general rule" : show_rule(rule))
              : fmt::format("right by {}", answer.rules.size() > 1
                                               ? fmt::format("{}", fmt::join(right, ", "))
                                               : show_rule(rule));
    }
    rows.push_back({name, short_version(answer.version),
                    answer.got ? show_output(explanation.to, *answer.got) : "-", verdict});
  }
  return rows.empty() ? "  None that is installed has this cast.\n" : table("<<<<", rows);
}

}  // namespace

std::string describe(const Explanation& explanation) {
  const auto& [code, was_rounded] = explanation.input;
  Parts overrides = explanation.directions.front().overrides;
  overrides.erase("round");
  return printable(fmt::format(
      "{} {} {} in {}.\n{}\nRules\n{}\nDirections, with {}\n{}\nLibraries\n{}", explanation.typed,
      was_rounded ? "rounds to" : "is", show_code(explanation.from, code),
      name_of(explanation.from), neighbours_text(explanation),
      grouped(explanation, explanation.rules,
              [](const NamedRule& rule) {
                return rule.overrides.empty() ? rule.name
                                              : '[' + shell_text(options_for(rule)) + ']';
              }),
      shell_text(options_for({explanation.directions.front().name, overrides, {}, {}})),
      grouped(explanation, explanation.directions,
              [](const NamedRule& rule) { return kRoundingNames[rule.rule.rounding]; }),
      answers_text(explanation)));
}

std::string to_json(const Explanation& explanation) {
  const Format& to = explanation.to;
  const auto code_json = [](const Format& format, std::optional<std::uint64_t> code) {
    return code ? Json{{"code", code_text(format, *code)}, {"value", value_text(format, *code)}}
                : Json();
  };
  const auto rule_json = [&](const NamedRule& rule) {
    const Expected expected = expected_by(explanation, rule.rule);
    Json json{{"rule", rule.name},
              {"round", kRoundingNames[rule.rule.rounding]},
              {"options", options_for(rule)},
              {"want", expected_text(to, expected)},
              {"want_value", expected_meaning(to, expected)},
              {"reason", reason_by(explanation, rule.rule)}};
    add_text(json, "rule_caveat", rule.caveat);
    return json;
  };
  const auto answer_json = [&](const Answer& answer) {
    Json json{{"id", answer.id}, {"version", answer.version}, {"build", answer.build}};
    if (answer.got) {
      json["got"] = output_text(to, *answer.got);
      json["got_value"] = output_meaning(to, *answer.got);
      json["right_by"] = accepting_rules(explanation, answer);
    }
    add_text(json, "message", answer.message);
    return json;
  };
  const auto [below, above] = neighbours_of(explanation);
  return json_text({{"schema", kSchemaVersion},
                    {"castcheck", CASTCHECK_VERSION},
                    {"from", name_of(explanation.from)},
                    {"to", name_of(to)},
                    {"input", code_json(explanation.from, explanation.input.code)},
                    {"input_was_rounded", explanation.input.was_rounded},
                    {"below", code_json(to, below)},
                    {"above", code_json(to, above)},
                    {"rules", array_of(explanation.rules, rule_json)},
                    {"directions", array_of(explanation.directions, rule_json)},
                    {"libraries", array_of(explanation.answers, answer_json)}});
}

}  // namespace castcheck
