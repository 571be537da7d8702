#include "harness/results/lanes.hpp"

#include <algorithm>

namespace castcheck {

void require_one_rule_for_lanes(std::vector<Result>& results) {
  for (Result& lane : results) {
    if (lane.lane.index == 0 || lane.verdict != Verdict::kPass || !lane.rule_inferred || lane.shard)
      continue;
    std::string id = lane.id;
    id.at(id.find_last_of("0123456789")) = '0';
    const auto first = std::ranges::find(results, id, &Result::id);
    if (first == results.end() || first->verdict != Verdict::kPass ||
        first->rule.name == lane.rule.name)
      continue;
    lane.verdict = Verdict::kError;
    lane.coverage = Coverage::kSampled;  // As for any result that has no inputs.
    lane.tally = {};
    lane.passes.clear();
    lane.matrix.clear();
    lane.probes.clear();
    lane.trace.reset();
    lane.message = fmt::format("it follows the rule {}, but lane 0 follows {}; name the right one",
                               lane.rule.name, first->rule.name);
  }
}

}  // namespace castcheck
