#include "reports/html/sections.hpp"

namespace castcheck::html {
namespace {

Markup row(const LibraryInfo& library, Entries entries) {
  const Markup name("<th scope='row'>{}</th><td>{}</td>", library.name, library.title);
  if (!library.found) {
    return {"<tr>{}<td>not found</td><td colspan='2'>{}{}</td></tr>\n", name,
            library.get.empty() ? "" : "To get it: ", library.get};
  }
  std::erase_if(entries, [&](const Entry& entry) { return entry.result->subject != library.name; });
  return {"<tr>{}<td>{}</td><td>{}</td><td><code>{}</code></td></tr>\n", name, library.version,
          entries.empty() ? Markup("none selected") : badge_counts(entries), library.path};
}

}  // namespace

Markup libraries(const std::vector<LibraryInfo>& all, const Entries& entries) {
  Markup rows;
  for (const LibraryInfo& library : all) rows += row(library, entries);
  return {
      "<div class='scroll box'><table class='libraries'><thead><tr><th scope='col'>library</th>"
      "<th scope='col'>what</th><th scope='col'>version</th><th scope='col'>casts</th>"
      "<th scope='col'>where</th></tr></thead><tbody>{}</tbody></table></div>",
      rows};
}

}  // namespace castcheck::html
