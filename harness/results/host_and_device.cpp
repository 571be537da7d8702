#include "harness/results/host_and_device.hpp"

#include "harness/results/compare.hpp"
#include "reports/host_text.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

HostComparison compare_sides(const Result& host, const Result& device) {
  using Sides = HostComparison::Outcome;
  if (host.was_cut_short() || device.was_cut_short()) {
    const bool both = host.was_cut_short() && device.was_cut_short();
    return {.outcome = both ? Sides::kUnknown : Sides::kDifferent,
            .text = fmt::format("{} crashed or hung", both ? "both" : "only one side")};
  }
  const Comparison found = compare(host, device, {});
  HostComparison sides{Sides::kUnknown, found.inputs, found.differing, found.open};
  if (found.outcome == Comparison::Outcome::kSame) sides.outcome = Sides::kSame;
  // The two sides shuffle into calls of other lengths, so one fault can show on other inputs.
  const bool may_be_one_fault = found.differing == 0 && host.trace && device.trace &&
                                host.tally.variation != 0 && device.tally.variation != 0;
  if (found.outcome == Comparison::Outcome::kDifferent && !may_be_one_fault)
    sides.outcome = Sides::kDifferent;
  if (!found.ranges.empty()) {
    const Difference& first = found.ranges.front();
    sides.text =
        fmt::format("{} gives {} on the host and {} on the GPU", show_code(host.from, first.first),
                    show_output(host.to, first.a), show_output(host.to, first.b));
  } else if (!found.message.empty()) {
    sides.text = fmt::format("A is the host and B the GPU. {}", found.message);
  }
  return sides;
}

}  // namespace

void compare_with_host(std::vector<Result>& results) {
  for (Result& device : results) {
    device.host.reset();
    const Result* host = host_of(device, results);
    if (host != nullptr && host->was_checked() && device.was_checked() && !device.shard)
      device.host = compare_sides(*host, device);
  }
}

}  // namespace castcheck
