#include "reports/html/entries.hpp"

namespace castcheck::html {
namespace {

std::string_view sign_of(Standing standing) {
  static constexpr Names<Standing, 6> kSigns{"sign", {"✗", "!", "✓", "⊂", "~", "–"}};
  return kSigns[standing];
}

std::ptrdiff_t rank_of(const Format& format) {
  const auto named = named_formats();
  return std::ranges::find(named, format, &NamedFormat::format) - named.begin();
}

std::vector<Entries> by_format(std::span<const Entry> entries, Scalar (Result::*side)() const,
                               bool (*comes_first)(const Format&)) {
  auto groups = grouped(entries, [&](const Entry& entry) { return (entry.result->*side)(); });
  std::ranges::sort(groups, {}, [&](const Entries& group) {
    const auto [format, is_complex, blocking] = (group.front().result->*side)();
    return std::tuple(is_complex, blocking, !comes_first(format), rank_of(format),
                      group.front().index);
  });
  return groups;
}

}  // namespace

std::string_view meaning_of(Standing standing) {
  static constexpr Names<Standing, 6> kMeanings{
      "meaning",
      {"some results are wrong", "could not be checked", "every input is right",
       "right, but tried only in its domain", "right, but tried only at boundaries",
       "did not run here"}};
  return kMeanings[standing];
}

Standing Entry::standing() const {
  switch (result->verdict) {
    case Verdict::kFail: return Standing::kFail;
    case Verdict::kError: return Standing::kError;
    case Verdict::kSkipped: return Standing::kSkipped;
    case Verdict::kPass: break;
  }
  if (result->coverage != Coverage::kExhaustive) return Standing::kDirected;
  return result->domain.empty() ? Standing::kPass : Standing::kDomain;
}

std::string Entry::variant() const {
  std::string_view rest = result->id;
  const std::string stem = fmt::format("{}/{}-{}-", result->subject, name_of(result->source()),
                                       name_of(result->target()));
  if (!rest.starts_with(stem)) return {};
  rest.remove_prefix(stem.size());
  if (result->device == Device::kGpu) rest = rest.substr(0, rest.rfind('@'));
  return std::string(rest);
}

Entries entries_of(const Report& report) {
  Entries entries;
  for (const Result& result : report.results) entries.push_back({&result, entries.size()});
  return entries;
}

std::size_t count(std::span<const Entry> entries, Standing standing) {
  return std::ranges::count(entries, standing, &Entry::standing);
}

std::vector<Entries> by_source(std::span<const Entry> entries) {
  return by_format(entries, &Result::source, [](const Format& format) { return format == kF32; });
}

std::vector<Entries> by_target(std::span<const Entry> entries) {
  return by_format(entries, &Result::target, [](const Format& format) {
    return !format.is_integer() && format.bits() <= 16 &&
           rank_of(format) < std::ssize(named_formats());
  });
}

std::vector<Entries> by_library(std::span<const Entry> entries) {
  return grouped(entries, [](const Entry& entry) { return entry.result->subject; });
}

Markup badge(Standing standing, std::string_view label) {
  return {"<span class='badge {}'><b>{}</b>{}</span>", kStandingNames[standing], sign_of(standing),
          label};
}

Markup badge_link(const Entry& entry, std::string_view label) {
  const Standing standing = entry.standing();
  return {"<a class='badge {}' href='#{}' title='{}: {}'><b>{}</b>{}</a>",
          kStandingNames[standing],
          entry.anchor(),
          entry.result->id,
          meaning_of(standing),
          sign_of(standing),
          label};
}

Markup badge_counts(std::span<const Entry> entries) {
  Markup badges;
  for (const std::string_view name : kStandingNames.all) {
    const Standing standing = kStandingNames.parse(name);
    const std::size_t casts = count(entries, standing);
    if (casts != 0) badges += badge(standing, fmt::format("{} {}", casts, name));
  }
  return {"<span class='counts'>{}</span>", badges};
}

std::string cast_text(std::span<const Entry> entries) {
  const Result& result = *entries.front().result;
  return fmt::format("{} → {}", name_of(result.from), name_of(result.to));
}

Markup fold(std::string_view title, std::span<const Entry> entries, bool is_open,
            const Markup& body) {
  return {"<details{}><summary><span class='title'>{}</span> {}</summary>{}</details>\n",
          is_open ? " open" : "", title, badge_counts(entries), body};
}

}  // namespace castcheck::html
