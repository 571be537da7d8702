#include "reports/html/page.hpp"

#include <set>

#include "oracles/numbers.hpp"
#include "reports/html/sections.hpp"

namespace castcheck::html {
namespace {

// The build wraps style.css in a string literal.
constexpr Markup::Literal kStyle{
#include "style.css.inc"
};

struct Section {
  std::string_view id;
  std::string_view title;
  Markup body;
};

std::string libraries_text(std::size_t number) {
  return fmt::format("{} {}", number, number == 1 ? "library" : "libraries");
}

Markup scope(const Report& report, const Entries& entries) {
  std::uint64_t inputs = 0;
  std::set<std::string> devices;
  for (const Result& result : report.results) {
    inputs += result.tally.inputs();
    if (result.was_checked()) devices.insert(result.device_name);
  }
  Markup text("{} cast{} in {}; {} inputs checked", entries.size(), entries.size() == 1 ? "" : "s",
              libraries_text(by_library(entries).size()), count_text(inputs));
  if (!devices.empty()) text += {" on {}", fmt::format("{}", fmt::join(devices, " and "))};
  const auto missing = std::ranges::count(report.libraries, false, &LibraryInfo::found);
  if (missing != 0) text += {"; <a href='#libraries'>{} not found</a>", libraries_text(missing)};
  return text;
}

// They are also the key to the badges.
Markup totals(const Entries& entries) {
  Markup items;
  for (const std::string_view name : kStandingNames.all) {
    const Standing standing = kStandingNames.parse(name);
    const std::size_t casts = count(entries, standing);
    if (casts == 0 && standing != Standing::kFail && standing != Standing::kPass) continue;
    items += {"<li class='box'><strong>{}</strong> {}<small>{}</small></li>", casts,
              badge(standing, name), meaning_of(standing)};
  }
  return {"<ul class='totals'>{}</ul>", items};
}

Markup page(const Report& report) {
  const Entries entries = entries_of(report);
  const auto only = [&](auto wanted) {
    Entries some = entries;
    std::erase_if(some, [&](const Entry& entry) { return !wanted(entry.result->operation); });
    return some;
  };
  const Entries real = only([](Operation one) { return one == Operation::kCast; });
  // Where no GPU ran, its columns would only crowd out the others.
  Entries casts = only(std::not_fn(is_of_one_type));
  const auto is_on_gpu = [](const Entry& entry) { return entry.result->device == Device::kGpu; };
  if (std::ranges::none_of(casts, [&](const Entry& entry) {
        return is_on_gpu(entry) && entry.result->verdict != Verdict::kSkipped;
      }))
    std::erase_if(casts, is_on_gpu);
  const std::array<Section, 8> sections{{
      {"matrix", "Verdicts", matrix(casts)},
      {"types", "Types", types(only(is_of_one_type))},
      {"behaviour", "Special values", behaviour(real)},
      {"observations", "Observed", observations(entries)},
      {"sides", "Host and GPU", sides(report)},
      {"libraries", "Libraries", libraries(report.libraries, entries)},
      {"shortfalls", "Not checked in full", shortfalls(entries)},
      {"failures", "Failures", failures(entries)},
  }};
  Markup links;
  Markup content;
  for (const auto& [id, title, body] : sections) {
    if (body.empty()) continue;
    links += {"<a href='#{}'>{}</a>", id, title};
    content += {"<section id='{}'><h2>{}</h2>\n{}</section>\n", id, title, body};
  }
  return {R"(<!DOCTYPE html>
<html lang='en'>
<head>
<meta charset='utf-8'>
<meta http-equiv='Content-Security-Policy' content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name='viewport' content='width=device-width, initial-scale=1'>
<title>castcheck sweep</title>
<style>
{}</style>
</head>
<body>
<nav>{}</nav>
<main>
<header><h1>castcheck sweep <small>{}</small></h1><p class='lead'>{}.</p>{}{}</header>
{}</main>
</body>
</html>
)", Markup(kStyle),         links,  CASTCHECK_VERSION, scope(report, entries),
          totals(entries),    failure_links(entries), content};
}

}  // namespace
}  // namespace castcheck::html

std::string castcheck::to_html(const Report& report) { return html::page(report).source(); }
