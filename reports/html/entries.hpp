// The results as the page lists them: numbered, grouped, and each with a badge that links to it.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "reports/markup.hpp"
#include "reports/result.hpp"

namespace castcheck::html {

// A verdict together with how far it reaches. Only kPass speaks for every input of the format.
enum class Standing : std::uint8_t { kFail, kError, kPass, kDomain, kDirected, kSkipped };
inline constexpr Names<Standing, 6> kStandingNames{
    "standing", {"fail", "error", "pass", "domain", "directed", "skipped"}};

std::string_view meaning_of(Standing standing);

struct Entry {
  const Result* result = nullptr;
  std::size_t index = 0;  // In the report.

  Standing standing() const;
  // The id of the one element that tells most about the cast. No text of a user's is in it.
  std::string anchor() const { return fmt::format("cast-{}", index); }
  // The name that tells it from the library's other casts between the same formats, if any.
  std::string variant() const;
};
using Entries = std::vector<Entry>;

Entries entries_of(const Report& report);
std::size_t count(std::span<const Entry> entries, Standing standing);

// Entries with equal keys, in order of first appearance.
template <class Key>
std::vector<Entries> grouped(std::span<const Entry> entries, const Key& key) {
  std::vector<std::invoke_result_t<Key, const Entry&>> keys;
  std::vector<Entries> groups;
  for (const Entry& entry : entries) {
    auto own = key(entry);
    const std::size_t at = std::ranges::find(keys, own) - keys.begin();
    if (at == keys.size()) {
      keys.push_back(std::move(own));
      groups.emplace_back();
    }
    groups[at].push_back(entry);
  }
  return groups;
}

// Named formats come in their order, before any others. But f32 leads the sources, and the formats
// of low precision lead the targets.
std::vector<Entries> by_source(std::span<const Entry> entries);
std::vector<Entries> by_target(std::span<const Entry> entries);
std::vector<Entries> by_library(std::span<const Entry> entries);

// A sign and a label, which differ by standing in shape as well as colour.
Markup badge(Standing standing, std::string_view label);
// The same as a link to the entry.
Markup badge_link(const Entry& entry, std::string_view label);
// A badge with a count for each standing that occurs.
Markup badge_counts(std::span<const Entry> entries);
// "f32 → bf16", of the group's first entry.
std::string cast_text(std::span<const Entry> entries);
// A section that opens on a click.
Markup fold(std::string_view title, std::span<const Entry> entries, bool is_open,
            const Markup& body);

}  // namespace castcheck::html
