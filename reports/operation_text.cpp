#include "reports/operation_text.hpp"

#include "reports/odds_text.hpp"
#include "reports/result_text.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

std::string both(const std::string& text, const std::string& value) {
  return text == value ? text : fmt::format("{} ({})", text, value);
}

void add_rows(Rows& rows, const Result& result, const Example& example) {
  const Worded& words = example.worded.value();
  const std::string where =
      example.pass == 0 ? "" : fmt::format(" in the {} build", result.passes[example.pass].build);
  rows.push_back({"input", fmt::format("{} gives {}{}", both(words.input, words.input_value),
                                       both(words.got, words.got_value), where)});
  rows.push_back({"want", fmt::format("{}: {}", both(words.want, words.want_value), words.reason)});
}

}  // namespace

Rows diagnosis_rows(const Result& result, const Diagnosis& diagnosis) {
  if (result.operation == Operation::kCast) return evidence_rows(result, diagnosis);
  Rows rows;
  if (diagnosis.cause != Cause::kLimits) {
    if (diagnosis.inputs != 0) add_rows(rows, result, diagnosis.example);
    std::ranges::copy(site_rows(diagnosis), std::back_inserter(rows));
    return rows;
  }
  for (const Example& example : result.examples) {
    if (example.pass == 0) add_rows(rows, result, example);
  }
  return rows;
}

Rows part_rows(const Result& result) {
  Rows rows = odds_rows(result);
  std::ranges::copy(fact_rows(result), std::back_inserter(rows));
  if (!is_of_one_type(result.operation)) return rows;
  const bool is_limits = result.operation == Operation::kLimits;
  std::erase_if(rows, [&](const auto& row) {
    return row.front() == "rule" || (is_limits && row.front() == "classes");
  });
  rows.insert(rows.begin(), {"type", result.type});
  if (is_limits && !result.message.empty())
    rows.insert(rows.begin() + 1, {"members", result.message});
  return rows;
}

}  // namespace castcheck
