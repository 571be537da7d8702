#include "harness/operations/merge_operation.hpp"

#include <algorithm>
#include <map>

#include "harness/operations/ledger.hpp"

namespace castcheck {
namespace {

std::uint64_t number_of(const Example& example) { return example.mismatch.input; }

void join(Diagnosis& into, const Diagnosis& more) {
  into.inputs += more.inputs;
  if (number_of(more.example) < number_of(into.example))
    std::tie(into.example, into.replay) = std::tie(more.example, more.replay);
  std::map<std::string, std::uint64_t> counts(into.symptoms.begin(), into.symptoms.end());
  for (const auto& [text, inputs] : more.symptoms) counts[text] += inputs;
  into.symptoms.assign(counts.begin(), counts.end());
  std::ranges::sort(into.symptoms, {},
                    [](const auto& one) { return std::pair(~one.second, one.first); });
  into.text = Finding{.symptoms = into.symptoms}.text();
}

}  // namespace

void add_diagnosis(std::vector<Diagnosis>& all, const Diagnosis& more) {
  const auto same = std::ranges::find(all, more.cause, &Diagnosis::cause);
  if (same == all.end()) {
    all.push_back(more);
  } else {
    join(*same, more);
  }
  std::ranges::sort(all, {},
                    [](const Diagnosis& one) { return std::pair(~one.inputs, one.cause); });
}

Result merge_operation(std::span<const Result* const> shares) {
  Result merged = *shares.front();
  merged.coverage = merged.shard.value().whole;
  for (const Result* share : shares.subspan(1)) {
    merged.tally.merge(share->tally);
    if (merged.odds) merged.odds->merge(share->odds.value());
    for (std::size_t pass = 0; pass < merged.passes.size(); ++pass) {
      merged.passes[pass].inputs += share->passes.at(pass).inputs;
      merged.passes[pass].mismatches += share->passes.at(pass).mismatches;
    }
    std::ranges::copy(share->examples, std::back_inserter(merged.examples));
    for (const Diagnosis& one : share->diagnosis) add_diagnosis(merged.diagnosis, one);
  }
  if (merged.tally.inputs() == 0) throw Error("the shards of {} cover no input", merged.id);
  std::ranges::sort(merged.examples, {}, number_of);
  merged.examples.resize(std::min(merged.examples.size(), Ledger::kExamples));
  merged.verdict = merged.tally.mismatches() == 0 ? Verdict::kPass : Verdict::kFail;
  return merged;
}

}  // namespace castcheck
