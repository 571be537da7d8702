#include "reports/host_text.hpp"

#include <algorithm>

#include "reports/table.hpp"
#include "reports/text.hpp"

namespace castcheck {

const Result* host_of(const Result& device, std::span<const Result> results) {
  constexpr std::string_view kSuffix = "@gpu";
  if (!device.id.ends_with(kSuffix)) return nullptr;
  const auto host = std::ranges::find(
      results, device.id.substr(0, device.id.size() - kSuffix.size()), &Result::id);
  return host == results.end() ? nullptr : &*host;
}

std::string Sides::outcome_text() const {
  const std::string inputs = count_text(comparison.inputs);
  switch (comparison.outcome) {
    case HostComparison::Outcome::kUnknown: return "not compared";
    case HostComparison::Outcome::kDifferent:
      if (comparison.differing == 0) return "DIFFERENT";
      return fmt::format("DIFFERENT on {} of {} inputs", count_text(comparison.differing), inputs);
    case HostComparison::Outcome::kSame: break;
  }
  if (comparison.open == 0) return fmt::format("same on {} inputs", inputs);
  return fmt::format("same on {} inputs, but for {} that the rule leaves open", inputs,
                     count_text(comparison.open));
}

std::vector<Sides> sides_of(std::span<const Result> results) {
  using Outcome = HostComparison::Outcome;
  std::vector<Sides> all;
  for (const Outcome outcome : {Outcome::kDifferent, Outcome::kUnknown, Outcome::kSame}) {
    for (const Result& device : results) {
      if (!device.host || device.host->outcome != outcome) continue;
      if (const Result* host = host_of(device, results))
        all.push_back({*host, device, *device.host});
    }
  }
  return all;
}

std::string describe_sides(std::span<const Result> results) {
  constexpr std::size_t kShown = 10;
  const std::vector<Sides> all = sides_of(results);
  if (all.empty()) return {};
  Rows rows{{"cast", "host", "GPU", "outputs"}};
  std::array<std::size_t, HostComparison::kOutcomeNames.all.size()> counts{};
  for (const Sides& sides : all) {
    const HostComparison& comparison = sides.comparison;
    const bool is_same = comparison.outcome == HostComparison::Outcome::kSame;
    const std::size_t earlier = counts.at(static_cast<std::size_t>(comparison.outcome))++;
    if (is_same ? all.size() > kShown : earlier >= kShown) continue;
    rows.push_back({sides.host.id, std::string(kVerdictNames[sides.host.verdict]),
                    std::string(kVerdictNames[sides.device.verdict]), sides.outcome_text()});
    if (!is_same) rows.push_back({"", "", "", comparison.text});
  }
  return printable(fmt::format("\nHost and GPU: {} the same, {} different, {} not compared\n{}",
                               counts[0], counts[1], counts[2],
                               rows.size() > 1 ? table("<<<<", rows) : ""));
}

}  // namespace castcheck
