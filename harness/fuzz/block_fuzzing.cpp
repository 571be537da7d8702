#include "harness/fuzz/block_fuzzing.hpp"

#include "harness/cast/command.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/fuzz/conclusion.hpp"
#include "harness/fuzz/search.hpp"
#include "harness/fuzz/shrink.hpp"
#include "harness/operations/merge_operation.hpp"
#include "harness/runner/block_calls.hpp"

namespace castcheck {
namespace {

// A finding must fit a file.
std::vector<Call> directed_calls(const BlockClaim& claim) {
  std::vector<Call> calls;
  for (const BlockCall& call : directed_block_calls(claim)) {
    const BlockWords words = call.words();
    for (WordSpan rest = words; !rest.empty(); rest = rest.subspan(calls.back().inputs.size())) {
      const WordSpan part = rest.first(std::min(rest.size(), Journal::kLongestCall));
      calls.push_back({{part.begin(), part.end()}, {}});
    }
  }
  return calls;
}

Flaw stray_throw(const RunnerProcess& runner, std::size_t serial) {
  return {.kind = Flaw::Kind::kCrash,
          .call = runner.call(serial),
          .got = {0, Output::Kind::kCrash},
          .site = {.text = "threw, though it takes other ragged calls"},
          .cause = Cause::kCrash,
          .serial = serial};
}

bool has_cause(const Accepted* accepted, Cause cause) {
  return accepted != nullptr &&
         std::ranges::count(accepted->causes, kCauseNames[cause], &AcceptedCause::cause) != 0;
}

}  // namespace

BlockFuzzing::BlockFuzzing(const Cast& cast, std::vector<Instrumented> builds,
                           const Accepted* accepted, const FuzzOptions& options, Result& result)
    : cast_(cast),
      options_(options),
      result_(result),
      saved_(options.folder, cast),
      builds_(std::move(builds)),
      claim_(fuzzed_claim(cast, 0)) {
  if (builds_.empty()) return;
  for (const Instrumented& build : builds_)
    result.passes.push_back({"fuzzed", build.subject.adapter.info.name});
  probe(accepted);
  const bool applies = accepted != nullptr && accepted->rule == result.rule.name &&
                       accepted->parts == result.rule.overrides;
  for (const AcceptedCause& one : applies ? accepted->causes : std::vector<AcceptedCause>{})
    result.fuzz.value().accepted.push_back(one.cause);
  if (directed_.empty()) run_directed(applies ? accepted : nullptr);
}

// The rule is the baseline's, or else the best fit.
void BlockFuzzing::probe(const Accepted* accepted) {
  struct Died {};
  std::vector<BlockClaim> claims;
  claims.reserve(cast_.rules.size());
  for (std::size_t rule = 0; rule < cast_.rules.size(); ++rule)
    claims.push_back(fuzzed_claim(cast_, rule));
  RunnerProcess runner = builds_.front().start({builds_.front().timeout_seconds});
  Journal& journal = runner.journal();
  try {
    Probed probed = probe_blocks(claims, [&](const BlockClaim&, WordSpan inputs) {
      journal.clear();
      std::ranges::copy(inputs, journal.add(inputs.size(), {}).begin());
      if (!runner.resume()) throw Died{};
      if (journal.faults[0] == Output::Kind::kRefused) return BlockWords{};
      return BlockWords(journal.raws.begin(), journal.raws.begin() + std::ssize(inputs));
    });
    for (std::size_t rule = 0; accepted != nullptr && rule < claims.size(); ++rule) {
      if (cast_.rules[rule].name == accepted->rule) probed.rule = rule;
    }
    claim_ = claims[probed.rule];
    probed_ = probed;
    report_probes(cast_, probed, {&claim_, 1}, result_);
  } catch (const Died&) {
    directed_ = {runner.flaws().back()};
  }
}

void BlockFuzzing::run_directed(const Accepted* accepted) {
  const std::vector<Call> calls = directed_calls(claim_);
  for (const Call& call : calls) {
    each_block(claim_, call.inputs, call.inputs, [&](std::size_t, WordSpan in, WordSpan) {
      ++directed_tally_[class_of_block(claim_, in)].inputs;
    });
  }
  for (std::size_t build = 0; build < builds_.size() && directed_.empty(); ++build) {
    for (const Call& call : calls) directed_values_ += call.inputs.size();
    builds_[build].run(calls, {builds_[build].timeout_seconds}, inspector(), [&](const Flaw& flaw) {
      const auto is_alike = [&](const Flaw& other) { return other.is_like(flaw); };
      if (flaw.block && has_cause(accepted, flaw.cause)) {
        known_symptoms_.insert(flaw.block->symptom);
      } else if (std::ranges::none_of(directed_, is_alike)) {
        directed_.emplace_back(flaw).build = build;
      }
      return !flaw.is_fatal();
    });
  }
}

// Of each call, the first wrong block for each symptom.
std::vector<Flaw> BlockFuzzing::inspect(const RunnerProcess& runner) const {
  const Journal& journal = runner.journal();
  std::vector<Flaw> flaws;
  for (std::size_t serial = 0; serial < journal.finished; ++serial) {
    const auto [first, length, manner] = journal.entries[serial];
    if (journal.faults[first] == Output::Kind::kRefused) {
      if (!probed_.may_refuse(claim_, length)) flaws.push_back(stray_throw(runner, serial));
      continue;
    }
    const BlockWords inputs = proper_call(claim_, std::span(journal.inputs).subspan(first, length));
    std::set<std::size_t> seen;
    each_block(
        claim_, inputs, std::span(journal.raws).subspan(first, length),
        [&](std::size_t block, WordSpan in, WordSpan out) {
          const BlockVerdict verdict = judge_block(claim_, probed_.habits, in, out);
          for (const Case& one : cases_of(claim_, verdict, in, out)) {
            if (known_symptoms_.contains(one.symptom) || !seen.insert(one.symptom).second) continue;
            const auto symptom = static_cast<BlockSymptom>(one.symptom);
            const std::size_t index =
                symptom == verdict.scale ? verdict.largest : verdict.first_wrong;
            flaws.push_back({.call = runner.call(serial),
                             .index = (block * claim_.size()) + index,
                             .got = one.got[0],
                             .cause = describe_symptom(claim_, probed_.habits, symptom).first,
                             .serial = serial,
                             .block = one});
          }
        });
  }
  for (const Flaw& flaw : runner.flaws()) {
    if (flaw.is_fatal() || !known_sites_.contains(flaw.site.source)) flaws.push_back(flaw);
  }
  return flaws;
}

Instrumented::Inspect BlockFuzzing::inspector() const {
  return [this](const RunnerProcess& runner) { return inspect(runner); };
}

void BlockFuzzing::add(const Flaw& flaw, const fs::path& file, Result& result) const {
  const Case one = flaw.block.value_or(
      Case{.operands = call_operands(claim_, proper_call(claim_, flaw.call.inputs))});
  Worded words = word_block(claim_, one);
  std::string text;
  if (flaw.block) {
    text = describe_symptom(claim_, probed_.habits, static_cast<BlockSymptom>(one.symptom)).second;
  } else {
    words.got = kCauseNames[flaw.cause];
    words.got_value = "no result";
    text =
        fmt::format("{}{}, in {}", flaw.cause == Cause::kUndefinedBehaviour ? "" : "the subject ",
                    flaw.site.text, words.input);
  }
  const Example& example = result.examples.emplace_back(
      Example{{result.examples.size()}, {}, one.input_class, flaw.build, words});
  add_diagnosis(result.diagnosis, {flaw.cause,
                                   1,
                                   text,
                                   {},
                                   example,
                                   command_text(cast_, "fuzz", result.rule, {"--replay", file}, ""),
                                   {{text, 1}}});
  if (!flaw.site.location.empty()) {
    std::ranges::find(result.diagnosis, flaw.cause, &Diagnosis::cause)
        ->sites.push_back({flaw.site.location, "", flaw.site.source});
  }
  // A run that was cut short says so first.
  std::ranges::stable_partition(result.diagnosis, [](const Diagnosis& other) {
    return other.cause == Cause::kCrash || other.cause == Cause::kHang;
  });
  ++result.tally[one.input_class].inputs;
  ++result.tally[one.input_class].mismatches;
  ++result.passes[flaw.build].inputs;
  ++result.passes[flaw.build].mismatches;
  result.tally.variation += mix(mix(one.operands[0]) + hash_of(flaw.got) + one.got[1].bits) +
                            std::hash<std::string>{}(flaw.site.source);
}

std::vector<Flaw> BlockFuzzing::replay(std::span<const SavedCall> saved, Result& result) const {
  std::vector<Flaw> flaws;
  for (const SavedCall& one : saved) {
    const std::size_t before = flaws.size();
    for (std::size_t build = 0; build < builds_.size() && flaws.size() == before; ++build) {
      const RunnerOptions options{builds_[build].timeout_seconds, /*names_lines=*/true};
      result.fuzz.value().conversions += one.call.inputs.size();
      builds_[build].run({&one.call, 1}, options, inspector(), [&](const Flaw& flaw) {
        flaws.emplace_back(flaw).build = build;
        add(flaws.back(), one.file, result);
        return true;
      });
    }
    if (flaws.size() != before) continue;
    ++result.tally[InputClass::kNormal].inputs;
    ++result.passes.front().inputs;
  }
  result.fuzz.value().replayed = saved.size();
  return flaws;
}

void BlockFuzzing::accept(const std::vector<Flaw>& flaws) {
  for (const Flaw& flaw : flaws) {
    if (flaw.block) known_symptoms_.insert(flaw.block->symptom);
    if (flaw.kind == Flaw::Kind::kUndefined) known_sites_.insert(flaw.site.source);
  }
  std::erase_if(directed_, [&](const Flaw& flaw) {
    return flaw.block ? known_symptoms_.contains(flaw.block->symptom)
                      : !flaw.is_fatal() && known_sites_.contains(flaw.site.source);
  });
}

void BlockFuzzing::fuzz(const Accepted* replayed) {
  saved_.prepare();
  Result earlier = result_;
  std::vector<Flaw> flaws = replay(saved_.findings(), earlier);
  if (replayed != nullptr && replayed->variation == earlier.tally.variation)
    accept(std::exchange(flaws, {}));
  if (!directed_.empty()) flaws = directed_;
  FuzzInfo& info = result_.fuzz.value();
  info.conversions = directed_values_;
  result_.tally = directed_tally_;
  result_.passes.front().inputs = directed_tally_.inputs();
  std::vector<Searched> searched;
  for (const Instrumented& build : builds_) {
    searched.push_back({build, inspector()});
    for (const Site& site : build.at_start) add_undefined(site, result_);
  }
  if (flaws.empty() && result_.diagnosis.empty()) {
    FuzzOptions options = options_;
    if (cast_.source.python) options.jobs = 1;
    if (const auto found = search(searched, saved_.corpus(), options, info)) flaws = {*found};
  }
  for (const Flaw& flaw : flaws) {
    Flaw simplest = shrink(builds_[flaw.build], flaw, inspector(), [&](const Flaw& other) {
                      return !flaw.block || other.block.value().symptom == flaw.block->symptom;
                    }).value_or(flaw);
    simplest.build = flaw.build;
    add(simplest, saved_.save(simplest), result_);
  }
}

}  // namespace castcheck
