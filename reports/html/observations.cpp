#include "reports/html/sections.hpp"
#include "reports/operation_text.hpp"

namespace castcheck::html {

Markup definitions(const Rows& rows) {
  Markup items;
  for (const auto& row : rows) items += {"<dt>{}</dt><dd>{}</dd>", row.front(), row.back()};
  return items;
}

Markup observations(const Entries& entries) {
  Markup articles;
  for (const Entry& entry : entries) {
    const Result& result = *entry.result;
    if (result.verdict != Verdict::kPass || (!result.odds && result.observed.empty())) continue;
    articles +=
        {"<article class='box observed'><header><h4>{} {}</h4></header>"
         "<dl class='facts'><dt>code</dt><dd><pre>{}</pre></dd>{}</dl></article>\n",
         badge_link(entry, ""), result.id, result.code, definitions(part_rows(result))};
  }
  if (articles.empty()) return {};
  return {"<p class='lead'>What the casts that pass did where the rule leaves a choice.</p>{}",
          articles};
}

}  // namespace castcheck::html
