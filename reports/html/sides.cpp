#include "reports/host_text.hpp"
#include "reports/html/sections.hpp"

namespace castcheck::html {

Markup sides(const Report& report) {
  const auto link = [&](const Result& result) {
    const Entry entry{&result, static_cast<std::size_t>(&result - report.results.data())};
    return badge_link(entry, kStandingNames[entry.standing()]);
  };
  Markup rows;
  for (const Sides& pair : sides_of(report.results)) {
    const bool differs = pair.comparison.outcome == HostComparison::Outcome::kDifferent;
    rows += {"<tr><th scope='row'>{}</th><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
             pair.host.id,
             link(pair.host),
             link(pair.device),
             differs ? Markup("<strong>{}</strong>", pair.outcome_text())
                     : Markup("{}", pair.outcome_text()),
             pair.comparison.text};
  }
  if (rows.empty()) return {};
  return {
      "<div class='scroll box'><table class='libraries'><thead><tr><th scope='col'>cast</th>"
      "<th scope='col'>host</th><th scope='col'>GPU</th><th scope='col'>outputs</th>"
      "<th scope='col'>detail</th></tr></thead><tbody>{}</tbody></table></div>",
      rows};
}

}  // namespace castcheck::html
