#include "reports/html/sections.hpp"

namespace castcheck::html {
namespace {

// A library's GPU casts stand apart, so that a column speaks for one device.
auto column_of(const Entry& entry) {
  return std::pair(entry.result->subject, entry.result->device);
}

// An operation that passes has no details elsewhere, so its anchor is here.
Markup mark(const Entry& entry, std::string_view label) {
  const Result& result = *entry.result;
  if (result.operation == Operation::kCast || result.verdict != Verdict::kPass)
    return badge_link(entry, label);
  return {"<span id='{}'>{}</span>", entry.anchor(), badge_link(entry, label)};
}

Markup cell(const Entries& row, const Entry& column) {
  Markup badges;
  for (const Entry& entry : row) {
    if (column_of(entry) == column_of(column)) badges += mark(entry, entry.variant());
  }
  return {"<td>{}</td>", badges};
}

// A custom format's options go in small print, to keep the column narrow.
Markup row_heading(const Scalar& target) {
  const std::vector<std::string> parts = split(name_of(target), ',');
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
    rows += {"<tr>{}{}</tr>\n", row_heading(row.front().result->target()), cells};
  }
  return {
      "<div class='scroll'><table class='matrix'><thead><tr><th scope='col'>to</th>{}</tr></thead>"
      "<tbody>{}</tbody></table></div>",
      head, rows};
}

Markup type_row(const Entries& parts, std::span<const std::string_view> operations) {
  Markup cells;
  for (const std::string_view name : operations) {
    Markup badges;
    for (const Entry& entry : parts) {
      if (kOperationNames[entry.result->operation] == name) badges += mark(entry, "");
    }
    cells += {"<td>{}</td>", badges};
  }
  const Result& first = *parts.front().result;
  return {"<tr><th scope='row'>{} <small>{}</small></th>{}</tr>\n", first.type, first.subject,
          cells};
}

}  // namespace

Markup types(const Entries& entries) {
  if (entries.empty()) return {};
  const auto operations =
      std::span(kOperationNames.all).subspan(static_cast<int>(Operation::kLimits));
  Markup head;
  for (const std::string_view name : operations) head += {"<th scope='col'>{}</th>", name};
  Markup rows;
  for (const Entries& parts : grouped(entries, [](const Entry& entry) {
         return std::pair(entry.result->subject, entry.result->type);
       })) {
    rows += type_row(parts, operations);
  }
  return {
      "<p class='lead'>What each type does besides converting. A part that it lacks is marked as "
      "skipped.</p><div class='scroll box'><table class='matrix types'><thead><tr>"
      "<th scope='col'>type</th>{}</tr></thead><tbody>{}</tbody></table></div>",
      head, rows};
}

Markup matrix(const Entries& entries) {
  if (entries.empty()) return {};
  Markup tables;
  for (const Entries& source : by_source(entries)) {
    tables += fold(fmt::format("from {}", name_of(source.front().result->source())), source,
                   tables.empty(), source_table(source));
  }
  return {
      "<p class='lead'>Each mark is one cast, judged by its own rule, and links to its details. "
      "An empty cell has no cast in this sweep.</p>{}",
      tables};
}

}  // namespace castcheck::html
