#include "reports/html/card.hpp"

#include "reports/markup.hpp"
#include "reports/operation_text.hpp"
#include "reports/result_text.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace castcheck::html {
namespace {

Markup card_table(const Rows& rows) {
  Markup lines;
  for (const auto& row : rows) {
    lines +=
        {"<tr><th scope='row' style='text-align:left'>{}</th>"
         "<td style='text-align:left;font-family:monospace'>{}</td></tr>",
         row.front(), row.back()};
  }
  return {"<table style='margin:.3em 0'>{}</table>", lines};
}

Markup card(const Result& result) {
  Markup causes;
  for (const Diagnosis& one : result.diagnosis) {
    Rows rows = diagnosis_rows(result, one);
    if (one.inputs > 1 && !one.ranges.empty())
      rows.insert(rows.begin(), {"within", show_ranges(result.from, one.ranges)});
    causes += {"<p><b>{}</b>, {}: {}</p>{}", kCauseNames[one.cause], size_text(result, one),
               one.text, card_table(rows)};
  }
  const std::string text = describe_result(result);
  return {
      "<div class='castcheck' style='border-left:4px solid {};padding-left:.8em'>"
      "<p><strong>{}</strong></p>{}{}</div>",
      result.verdict == Verdict::kPass ? "#2e9e55" : "#d9363e", text.substr(0, text.find('\n')),
      causes, card_table(part_rows(result))};
}

}  // namespace
}  // namespace castcheck::html

std::string castcheck::to_html_card(const Result& result) { return html::card(result).source(); }
