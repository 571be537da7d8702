#include "harness/results/merge.hpp"

#include <algorithm>
#include <map>

#include "generators/all_inputs.hpp"
#include "generators/directed.hpp"
#include "harness/operations/merge_operation.hpp"
#include "harness/results/host_and_device.hpp"
#include "harness/results/lanes.hpp"
#include "harness/stochastic/check_stochastic.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// One cast's results, in the order of their shards.
using Shares = std::vector<const Result*>;

const ShardInfo& shard_of(const NamedReport& named) {
  const std::vector<Result>& results = named.report.results;
  if (results.empty() || !results.front().shard)
    throw Error("'{}' is not the report of a shard", named.name);
  return results.front().shard.value();
}

void require_each_once(std::vector<NamedReport>& shards) {
  for (const NamedReport& named : shards) shard_of(named);
  std::ranges::sort(shards, {}, [](const NamedReport& one) { return shard_of(one).shard.index; });
  const std::uint64_t count = shard_of(shards.front()).shard.count;
  std::vector<const NamedReport*> by_index(count);
  for (const NamedReport& named : shards) {
    const Shard shard = shard_of(named).shard;
    if (shard.count != count) {
      throw Error("'{}' is one of {} shards, but '{}' one of {}", named.name, shard.count,
                  shards.front().name, count);
    }
    if (const NamedReport* earlier = std::exchange(by_index[shard.index - 1], &named)) {
      throw Error("shard {}/{} is repeated: '{}' and '{}'", shard.index, count, earlier->name,
                  named.name);
    }
  }
  const auto gap = std::ranges::find(by_index, nullptr);
  if (gap != by_index.end()) {
    throw Error("shard {}/{} is missing; {} of {} are given", gap - by_index.begin() + 1, count,
                shards.size(), count);
  }
}

std::span<const Result> by_rule(const Result& result) {
  const std::vector<Result>& each = result.shard.value().by_rule;
  return each.empty() ? std::span(&result, 1) : std::span(each);
}

// What all shards of one run have in common. Paths are left out: checkouts may lie anywhere.
std::map<std::string, std::string> identity(const Result& result) {
  std::map<std::string, std::string> facts{
      {"id", result.id},
      {"code", result.code},
      {"definition", result.definition},
      {"formats", fmt::format("{} to {}", name_of(result.from), name_of(result.to))},
      {"domain", result.domain},
      {"coverage", std::string(kCoverageNames[result.shard.value().whole])},
      {"library version", result.version}};
  if (!result.was_checked()) return facts;
  facts["directed version"] = std::to_string(result.directed_version.value_or(0));
  facts["hash of the sources and toolchain"] = result.shard.value().sources;
  for (const BuildInfo& build : result.builds) {
    std::vector<std::string> flags = build.flags;
    for (std::string& flag : flags) {
      if (flag.find('/') != std::string::npos)
        flag = flag.starts_with("-D") ? flag.substr(0, flag.find('=')) : "PATH";
    }
    facts["build"] +=
        fmt::format("{}: {} {}; ", build.name, build.compiler_version, fmt::join(flags, " "));
  }
  if (result.was_cut_short()) return facts;
  if (is_of_blocks(result.operation))
    facts["choice of blocks"] = result.message.empty() ? "full" : "quick";
  for (const Result& one : by_rule(result))
    facts["rule"] += shell_text(options_for(one.rule)) + "; ";
  for (const PassInfo& pass : result.passes)
    facts["list of passes"] += fmt::format("{} {}; ", pass.name, pass.build);
  return facts;
}

Shares shares_of(const std::vector<NamedReport>& shards, std::size_t cast) {
  Shares shares;
  std::map<std::string, std::pair<std::string, std::string>> seen;  // A fact's value, and its file.
  for (const NamedReport& named : shards) {
    const Result& result = named.report.results[cast];
    if (!result.shard || result.shard->shard.index != shard_of(named).shard.index) {
      throw Error("'{}' holds results of different shards", named.name);
    }
    for (const auto& [what, value] : identity(result)) {
      const auto& [first, file] = seen.try_emplace(what, value, named.name).first->second;
      if (value == first) continue;
      throw Error("'{}' is from another run than '{}': for {}, its {} is '{}', not '{}'",
                  named.name, file, result.id, what, value, first);
    }
    shares.push_back(&result);
  }
  return shares;
}

// A pass keeps the lowest few of each class.
void merge_examples(const Shares& shares, Result& merged) {
  std::map<std::pair<std::size_t, InputClass>, ClassTally> kept;
  for (const Result* share : shares) {
    for (const Example& example : share->examples)
      kept[{example.pass, example.input_class}].examples.offer(example.mismatch);
  }
  merged.examples.clear();
  for (const auto& [key, tally] : kept) {
    for (const Mismatch& mismatch : tally.examples.items()) {
      merged.examples.push_back({mismatch,
                                 expect(merged.from, mismatch.input, merged.to, merged.rule.rule),
                                 key.second, key.first});
    }
  }
}

void merge_diagnoses(const Shares& shares, const Domain& domain, Result& merged) {
  // What has no inputs is not shared out: the first shard has it.
  std::erase_if(merged.diagnosis, [](const Diagnosis& one) { return one.inputs != 0; });
  if (merged.tally.mismatches() == 0) return;
  const std::vector<Diagnosis> unshared = std::exchange(merged.diagnosis, {});
  const Format& from = merged.from;
  std::vector<Finding> findings;
  std::map<std::uint64_t, const Diagnosis*> by_example;
  std::map<Cause, bool> in_sorted;
  for (const Result* share : shares) {
    for (const Diagnosis& one : share->diagnosis) {
      if (one.inputs == 0) continue;
      Finding finding{one.cause, {}, one.symptoms};
      for (const CountedRange& range : one.ranges) finding.tally.extent.add(from, range);
      finding.tally.offer(one.example.mismatch, decode(from, one.example.mismatch.input),
                          one.severity);
      add_finding(findings, from, finding);
      by_example[one.example.mismatch.input] = &one;
      in_sorted[one.cause] |= one.example.pass == 0;
    }
  }
  const AllInputs all(from, domain);
  const DirectedInputs directed(from, merged.to, domain, merged.rule.rule);
  for (const Finding& finding : findings) {
    const bool saw_all = merged.coverage == Coverage::kExhaustive && in_sorted[finding.cause];
    Diagnosis& one = merged.diagnosis.emplace_back(*by_example.at(finding.tally.example.input));
    one.inputs = finding.tally.extent.count();
    one.text = finding.text();
    one.ranges =
        finding.tally.extent.ranges(from, saw_all ? InputView::of(all) : InputView::of(directed));
  }
  std::ranges::copy(unshared, std::back_inserter(merged.diagnosis));
}

void merge_cells(const Shares& shares, const Domain& domain, Result& merged) {
  if (merged.matrix.empty()) return;
  const DirectedInputs directed(merged.from, merged.to, domain, merged.rule.rule);
  for (std::size_t i = 0; i < merged.matrix.size(); ++i) {
    Cell& cell = merged.matrix[i];
    Extent changed;
    cell.wrong = 0;
    for (const Result* share : shares) {
      if (i >= share->matrix.size()) continue;
      cell.wrong += share->matrix[i].wrong;
      for (const CountedRange& range : share->matrix[i].ranges) changed.add(merged.from, range);
    }
    cell.changed = changed.count();
    cell.ranges = changed.ranges(merged.from, InputView::of(directed));
  }
}

std::optional<std::vector<Ramp>> merge_traces(const Shares& shares) {
  std::vector<Ramp> trace;
  for (const Result* share : shares) {
    if (!share->trace) return std::nullopt;
    for (const Ramp& ramp : *share->trace) append_ramp(trace, ramp);
    if (trace.size() > kMaxStoredRamps) return std::nullopt;
  }
  return trace;
}

Result merge_by_one_rule(const Shares& shares) {
  if (shares.front()->operation != Operation::kCast) {
    Result merged = merge_operation(shares);
    steady_digest(merged);
    return merged;
  }
  Result merged = *shares.front();
  merged.coverage = merged.shard.value().whole;
  for (const Result* share : std::span(shares).subspan(1)) {
    merged.tally.merge(share->tally);
    for (std::size_t pass = 0; pass < merged.passes.size(); ++pass) {
      merged.passes[pass].inputs += share->passes.at(pass).inputs;
      merged.passes[pass].mismatches += share->passes.at(pass).mismatches;
    }
    std::ranges::copy(share->probes, std::back_inserter(merged.probes));
  }
  std::ranges::sort(merged.probes, {}, &Probe::input_class);

  const Domain domain = parse_domain_or_whole(merged.domain, merged.from);
  const std::uint64_t due =
      merged.coverage == Coverage::kExhaustive
          ? AllInputs(merged.from, domain).size()
          : DirectedInputs(merged.from, merged.to, domain, merged.rule.rule).size();
  if (merged.tally.inputs() != due) {
    throw Error("the shards of {} cover {} of its {} inputs", merged.id, merged.tally.inputs(),
                due);
  }
  merge_examples(shares, merged);
  merge_diagnoses(shares, domain, merged);
  merge_cells(shares, domain, merged);
  merged.verdict = merged.diagnosis.empty() ? Verdict::kPass : Verdict::kFail;
  return merged;
}

Result merge_cast(const Shares& shares) {
  // A single run would have stopped at the first of these.
  const auto trouble = [](const Result* share) {
    if (!share->was_checked()) return share->verdict == Verdict::kError ? 0 : 3;
    if (!share->was_cut_short()) return 4;
    return share->passes.front().name == "sorted" ? 1 : 2;
  };
  const Result* worst = std::ranges::min(shares, {}, trouble);
  if (!worst->was_checked() || worst->was_cut_short()) return *worst;
  if (worst->is_recorded()) {
    Result whole = *worst;
    whole.coverage = whole.shard.value().whole;
    return whole;
  }

  std::vector<Shares> candidates(by_rule(*worst).size());
  for (const Result* share : shares) {
    for (std::size_t rule = 0; rule < candidates.size(); ++rule)
      candidates[rule].push_back(&by_rule(*share)[rule]);
  }
  Result merged = merge_by_one_rule(std::ranges::min(candidates, {}, [](const Shares& candidate) {
    std::uint64_t mismatches = 0;
    for (const Result* share : candidate) {
      for (const PassInfo& pass : share->passes)
        mismatches += pass.name == kMatrixPass ? 0 : pass.mismatches;
    }
    return mismatches;
  }));
  merged.trace = merge_traces(shares);
  merged.message = shares.front()->message;
  merged.device_name = shares.front()->device_name;
  return merged;
}

}  // namespace

Report merge(std::vector<NamedReport> shards) {
  require_each_once(shards);
  // Saved findings are not shared out: the first shard replays them.
  std::vector<Result>& own = shards.front().report.results;
  const auto replays =
      std::ranges::find_if(own, [](const Result& one) { return one.fuzz.has_value(); });
  const std::vector<Result> unshared(replays, own.end());
  own.erase(replays, own.end());
  const NamedReport& first = shards.front();
  for (const NamedReport& named : shards) {
    if (named.report.castcheck != CASTCHECK_VERSION) {
      throw Error("castcheck {} wrote '{}'; merge shards with the version that ran them",
                  named.report.castcheck, named.name);
    }
    if (named.report.results.size() != first.report.results.size()) {
      throw Error("'{}' is from another run than '{}': it has {} casts, not {}", named.name,
                  first.name, named.report.results.size(), first.report.results.size());
    }
  }
  Report merged{.libraries = first.report.libraries};
  for (std::size_t cast = 0; cast < first.report.results.size(); ++cast) {
    const Shares shares = shares_of(shards, cast);
    Result& result = merged.results.emplace_back(merge_cast(shares));
    result.shard.reset();
    result.seconds = 0;
    for (const Result* share : shares) result.seconds += share->seconds;
  }
  std::ranges::copy(unshared, std::back_inserter(merged.results));
  require_one_rule_for_lanes(merged.results);
  compare_with_host(merged.results);
  return merged;
}

}  // namespace castcheck
