#include "reports/html/plot.hpp"
#include "reports/html/sections.hpp"
#include "reports/operation_text.hpp"
#include "reports/result_text.hpp"
#include "reports/text.hpp"

namespace castcheck::html {
namespace {

Markup ranges(const Format& from, const Diagnosis& diagnosis) {
  if (diagnosis.inputs <= 1 || diagnosis.ranges.empty()) return {};
  Markup items;
  for (const CountedRange& range : diagnosis.ranges) {
    items += {"<li>{} <small>{}</small></li>", show_range(from, range), share_text(range)};
  }
  return {"<dt>where</dt><dd><ul class='ranges'>{}</ul></dd>", items};
}

Markup cause(const Result& result, const Diagnosis& diagnosis) {
  return {
      "<section class='cause'><h5>{} <small>{}</small></h5><p>{}</p>"
      "<dl>{}{}<dt>replay</dt><dd><pre class='replay'>{}</pre></dd></dl></section>",
      kCauseNames[diagnosis.cause],
      size_text(result, diagnosis),
      diagnosis.text,
      ranges(result.from, diagnosis),
      definitions(diagnosis_rows(result, diagnosis)),
      diagnosis.replay};
}

Markup failure(const Entry& entry) {
  const Result& result = *entry.result;
  Markup causes;
  for (const Diagnosis& diagnosis : result.diagnosis) causes += cause(result, diagnosis);
  return {
      "<article class='box failure' id='{0}'><header><h4><a href='#{0}'>{1}</a></h4><p>{2}</p>"
      "</header>{3}{4}<dl class='facts'><dt>code</dt><dd><pre>{5}</pre></dd>{6}</dl></article>\n",
      entry.anchor(),
      result.id,
      failure_text(result),
      result.operation == Operation::kCast ? plot(result) : Markup(),
      causes,
      result.code,
      definitions(part_rows(result))};
}

Markup index_row(const Entry& entry) {
  const Result& result = *entry.result;
  return {"<tr><th scope='row'><a href='#{}'>{}</a></th><td>{}</td><td>{}</td><td>{}</td></tr>\n",
          entry.anchor(),
          result.id,
          count_text(result.tally.mismatches()),
          kCoverageNames[result.coverage],
          causes_text(result)};
}

Markup library_failures(Entries entries) {
  std::ranges::sort(entries, is_worse, [](const Entry& one) -> auto& { return *one.result; });
  Markup rows;
  Markup articles;
  for (const Entry& entry : entries) {
    rows += index_row(entry);
    articles += failure(entry);
  }
  const Markup index(
      "<div class='scroll box'><table class='index'><thead><tr><th scope='col'>cast</th>"
      "<th scope='col'>mismatches</th><th scope='col'>coverage</th><th scope='col'>causes</th>"
      "</tr></thead><tbody>{}</tbody></table></div>",
      rows);
  const Result& first = *entries.front().result;
  return {"<h3 id='failures-{}'>{} <small>{}</small></h3>{}{}",
          std::ranges::min(entries, {}, &Entry::index).index,
          first.subject,
          first.version,
          entries.size() > 1 ? index : Markup(),
          articles};
}

std::vector<Entries> failed_by_library(Entries entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.standing() != Standing::kFail; });
  return by_library(entries);
}

}  // namespace

Markup failure_links(const Entries& entries) {
  Markup links;
  for (const Entries& library : failed_by_library(entries)) {
    links += {"<a href='#failures-{}'>{} <small>{}</small></a>", library.front().index,
              library.front().result->subject, library.size()};
  }
  if (links.empty()) return {};
  return {"<p class='links'><span>Failures by library:</span>{}</p>", links};
}

Markup failures(const Entries& entries) {
  Markup body;
  for (const Entries& library : failed_by_library(entries)) body += library_failures(library);
  if (body.empty()) return {};
  return {
      "<p class='lead'>A plot has a lane for each cause, over the inputs on a logarithmic scale. A "
      "bar spans a range of inputs, and is filled as high as the share of them that is wrong. The "
      "shaded part of a lane is the target's normal range.</p>{}{}",
      failure_links(entries), body};
}

}  // namespace castcheck::html
