#include "reports/comparison.hpp"

#include <algorithm>

#include "reports/json_parts.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

using Outcome = Comparison::Outcome;

constexpr Names<Outcome, 4> kOutcomeNames{"outcome", {"same", "different", "unknown", "unmatched"}};
constexpr std::size_t kShownRanges = 12;
constexpr std::size_t kShownUnmatched = 3;

std::string range_table(const Comparison& comparison) {
  const Format& from = comparison.from;
  // Of many ranges, the longest show best.
  std::vector<Difference> shown = comparison.ranges;
  std::ranges::sort(shown, {},
                    [](const Difference& one) { return std::pair(~one.inputs, one.first); });
  shown.resize(std::min(shown.size(), kShownRanges));
  std::ranges::sort(shown, {}, &Difference::first);
  Rows rows{{"first", "last", "values", "inputs", "A", "B"}};
  for (const Difference& range : shown) {
    rows.push_back({code_text(from, range.first), code_text(from, range.last),
                    span_text(from, range.first, range.last), count_text(range.inputs),
                    show_output(comparison.to, range.a), show_output(comparison.to, range.b)});
  }
  std::string text = table("<<<><<", rows);
  if (comparison.range_count > shown.size()) {
    text += fmt::format("  and {} more ranges, which --json lists, within {}\n",
                        count_text(comparison.range_count - shown.size()),
                        show_ranges(from, comparison.extent));
  }
  return text;
}

std::string comparison_text(const Comparison& comparison) {
  const std::string names = comparison.a == comparison.b
                                ? comparison.a
                                : fmt::format("A {}, B {}", comparison.a, comparison.b);
  if (comparison.outcome >= Outcome::kUnknown) {
    return fmt::format("NOT COMPARED {}: {}\n", names, comparison.message);
  }
  const std::string inputs = fmt::format("{} inputs ({})", count_text(comparison.inputs),
                                         kCoverageNames[comparison.coverage]);
  std::string text;
  if (comparison.outcome == Outcome::kSame) {
    text = fmt::format("SAME {}: on all {}\n", names, inputs);
  } else if (comparison.differing == 0) {
    text = fmt::format("DIFFERENT {}\n", names);
  } else {
    text = fmt::format("DIFFERENT {}: on {} of {}\n{}", names, count_text(comparison.differing),
                       inputs, range_table(comparison));
  }
  if (comparison.open != 0) {
    text += fmt::format(
        "  {} inputs differ only in what the rules leave open, such as which NaN; --bits shows "
        "them\n",
        count_text(comparison.open));
  }
  return comparison.message.empty() ? text : fmt::format("{}  {}\n", text, comparison.message);
}

Json comparison_json(const Comparison& comparison) {
  const auto range_json = [&](const Difference& range) {
    return Json{{"first", code_text(comparison.from, range.first)},
                {"last", code_text(comparison.from, range.last)},
                {"inputs", range.inputs},
                {"a", output_text(comparison.to, range.a)},
                {"b", output_text(comparison.to, range.b)}};
  };
  Json json{{"a", comparison.a},
            {"b", comparison.b},
            {"from", name_of(comparison.from)},
            {"to", name_of(comparison.to)},
            {"outcome", kOutcomeNames[comparison.outcome]}};
  add_text(json, "message", comparison.message);
  if (comparison.outcome >= Outcome::kUnknown) return json;
  json["coverage"] = kCoverageNames[comparison.coverage];
  json["inputs"] = comparison.inputs;
  json["differing"] = comparison.differing;
  json["open"] = comparison.open;
  json["range_count"] = comparison.range_count;
  json["ranges"] = array_of(comparison.ranges, range_json);
  return json;
}

}  // namespace

std::string describe(const std::vector<Comparison>& comparisons) {
  if (comparisons.size() == 1) return printable(comparison_text(comparisons.front()));
  std::string text;
  std::array<std::size_t, kOutcomeNames.all.size()> counts{};
  for (const Comparison& comparison : comparisons) {
    const std::size_t earlier = counts[static_cast<std::size_t>(comparison.outcome)]++;
    const bool is_quiet = comparison.outcome == Outcome::kSame ||
                          (comparison.outcome == Outcome::kUnmatched && earlier >= kShownUnmatched);
    if (!is_quiet) text += comparison_text(comparison) + '\n';
  }
  return printable(
      text +
      fmt::format("{} the same, {} different, {} not comparable, {} checked on one side only\n",
                  counts[0], counts[1], counts[2], counts[3]));
}

std::string to_json(const std::vector<Comparison>& comparisons) {
  return json_text({{"schema", kSchemaVersion},
                    {"castcheck", CASTCHECK_VERSION},
                    {"comparisons", array_of(comparisons, comparison_json)}});
}

}  // namespace castcheck
