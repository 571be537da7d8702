#include "reports/html/sections.hpp"
#include "reports/odds_text.hpp"

namespace castcheck::html {
namespace {

// A failure that was not tried on every input is listed too: it may have more faults.
Standing reach_of(const Entry& entry) {
  const Result& result = *entry.result;
  if (!result.was_checked()) return entry.standing();
  if (result.coverage == Coverage::kDirected || result.was_counted()) return Standing::kDirected;
  return result.domain.empty() ? Standing::kPass : Standing::kDomain;
}

std::string reason_of(const Entry& entry) {
  const Result& result = *entry.result;
  if (!result.was_checked() || (!result.message.empty() && !result.was_counted()))
    return result.message;
  if (result.has_every_maximum)
    return "every block maximum was tried, but no run can try every block";
  if (is_of_blocks(result.operation)) return "not every tensor scale can be tried";
  if (result.odds && reach_of(entry) == Standing::kDirected) return odds_shortfall(*result.odds);
  if (result.coverage == Coverage::kDirected) {
    return fmt::format("{} has too many {} to try them all", name_of(result.source()),
                       is_comparison(result.operation) ? "pairs" : "inputs");
  }
  return fmt::format("declared only for the inputs {}", result.domain);
}

Markup reason(const Entries& group) {
  // The anchors go at the top, so that a link shows the reason however long the list is.
  Markup anchors;
  Markup ids;
  for (const Entry& entry : group) {
    if (!entry.result->was_checked()) anchors += {"<span id='{}'></span>", entry.anchor()};
    ids += {"<li>{}</li>", entry.result->id};
  }
  constexpr std::size_t kOpenIds = 8;
  const Standing reach = reach_of(group.front());
  return {
      "<article class='box reason'><div>{}{}</div><pre>{}</pre><details{}><summary>{} "
      "cast{}</summary>"
      "<ul>{}</ul></details></article>\n",
      anchors,
      badge(reach, kStandingNames[reach]),
      reason_of(group.front()),
      group.size() <= kOpenIds ? " open" : "",
      group.size(),
      group.size() == 1 ? "" : "s",
      ids};
}

}  // namespace

Markup shortfalls(const Entries& entries) {
  Markup reasons;
  for (const Standing reach :
       {Standing::kError, Standing::kSkipped, Standing::kDirected, Standing::kDomain}) {
    Entries alike = entries;
    std::erase_if(alike, [&](const Entry& entry) { return reach_of(entry) != reach; });
    for (const Entries& group : grouped(alike, reason_of)) reasons += reason(group);
  }
  return reasons;
}

}  // namespace castcheck::html
