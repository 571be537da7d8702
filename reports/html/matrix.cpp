#include "reports/html/sections.hpp"

namespace castcheck::html {
namespace {

// A library's GPU casts stand apart, so that a column speaks for one device.
auto column_of(const Entry& entry) {
  return std::pair(entry.result->subject, entry.result->device);
}

Markup cell(const Entries& row, const Entry& column) {
  Markup badges;
  for (const Entry& entry : row) {
    if (column_of(entry) == column_of(column)) badges += badge_link(entry, entry.variant());
  }
  return {"<td>{}</td>", badges};
}

// A custom format's options go in small print, to keep the column narrow.
Markup row_heading(const Format& format) {
  const std::vector<std::string> parts = split(name_of(format), ',');
  Markup options;
  for (const std::string& part : std::span(parts).subspan(1)) options += {",<wbr>{}", part};
  return {"<th scope='row'>{}<small>{}</small></th>", parts.front(), options};
}

Markup source_table(const Entries& entries) {
  const std::vector<Entries> columns = grouped(entries, column_of);
  Markup head;
  for (const Entries& column : columns) {
    const auto [library, device] = column_of(column.front());
    head += {"<th scope='col'>{}{}</th>", library,
             device == Device::kGpu ? Markup(" <small>GPU</small>") : Markup()};
  }
  Markup rows;
  for (const Entries& row : by_target(entries)) {
    Markup cells;
    for (const Entries& column : columns) cells += cell(row, column.front());
    rows += {"<tr>{}{}</tr>\n", row_heading(row.front().result->to), cells};
  }
  return {
      "<div class='scroll'><table class='matrix'><thead><tr><th scope='col'>to</th>{}</tr></thead>"
      "<tbody>{}</tbody></table></div>",
      head, rows};
}

}  // namespace

Markup matrix(const Entries& entries) {
  Markup tables;
  for (const Entries& source : by_source(entries)) {
    tables += fold(fmt::format("from {}", name_of(source.front().result->from)), source,
                   tables.empty(), source_table(source));
  }
  return {
      "<p class='lead'>Each mark is one cast, judged by its own rule, and links to its details. "
      "An empty cell has no cast in this sweep.</p>{}",
      tables};
}

}  // namespace castcheck::html
