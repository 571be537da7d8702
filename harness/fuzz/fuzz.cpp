#include "harness/fuzz/fuzz.hpp"

#include "harness/build/compilers.hpp"
#include "harness/cast/command.hpp"
#include "harness/dispatch/check_part.hpp"
#include "harness/fuzz/block_fuzzing.hpp"
#include "harness/fuzz/conclusion.hpp"
#include "harness/fuzz/python_runner.hpp"
#include "harness/fuzz/saved.hpp"
#include "harness/fuzz/search.hpp"
#include "harness/fuzz/shrink.hpp"
#include "harness/python/casts.hpp"
#include "harness/system/stopwatch.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// The instrumented builds of one cast, with their directed inputs run.
class Fuzzing {
 public:
  Fuzzing(const Cast& cast, const std::vector<Instrumented>& builds, const Accepted* accepted,
          const FuzzOptions& options, Result& result)
      : cast_(cast),
        options_(options),
        result_(result),
        saved_(options.folder, cast),
        directed_(directed_inputs(cast)) {
    referees_.resize(builds.size());
    parallel_for(builds.size(), options.jobs, [&](std::size_t i) {
      referees_[i] = std::make_unique<Referee>(builds[i], directed_);
    });
    if (builds.empty()) return;
    result.layout = builds.front().subject.layout;
    result.rule = cast.rules[rule_ = choose_rule(accepted)];
    const bool applies = accepted != nullptr && accepted->rule == result.rule.name &&
                         accepted->parts == result.rule.overrides;
    parallel_for(builds.size(), options.jobs,
                 [&](std::size_t i) { referees_[i]->adopt(rule_, applies ? accepted : nullptr); });
    for (const AcceptedCause& one : applies ? accepted->causes : std::vector<AcceptedCause>{})
      result.fuzz.value().accepted.push_back(one.cause);
  }

  bool is_skipped() const { return referees_.empty(); }

  // `replayed` is what the baseline holds of the saved findings; it may be null.
  void fuzz(const Accepted* replayed) {
    saved_.prepare();
    Result earlier = result_;
    std::vector<Flaw> flaws = replay(saved_.findings(), earlier);
    if (replayed != nullptr && replayed->variation == earlier.tally.variation) {
      for (const Flaw& flaw : std::exchange(flaws, {})) {
        for (const auto& referee : referees_) referee->accept(flaw);
      }
    }

    const auto show = [&](const Flaw& flaw) { return replay_command(flaw, saved_.save(flaw)); };
    const auto has_news = [](const auto& referee) { return !referee->new_findings().empty(); };
    const auto counted = std::ranges::find_if(referees_, has_news);
    Conclusion conclusion(cast_, rule_, result_);
    conclusion.add_directed(counted == referees_.end() ? *referees_.front() : **counted, directed_,
                            show);
    if (!result_.diagnosis.empty()) flaws.clear();
    add_sanitizers_flaws(flaws);
    result_.fuzz.value().conversions = result_.tally.inputs() * referees_.size();
    if (result_.diagnosis.empty() && flaws.empty()) {
      std::vector<Searched> builds;
      for (const auto& referee : referees_) {
        const auto inspect = [&](const RunnerProcess& runner) {
          return referee->inspect(runner, /*is_searching=*/true);
        };
        builds.push_back({referee->build, inspect, referee->varies()});
      }
      if (auto found = search(builds, saved_.corpus(), options_, result_.fuzz.value()))
        flaws = {*found};
    }
    for (const Flaw& flaw : distinct(flaws)) {
      // Another build is named only if the first does not show it too.
      const Referee* referee = referees_.front().get();
      std::optional<Flaw> simplest = shrunk(*referee, flaw);
      if (!simplest && flaw.build != 0)
        simplest = shrunk(*(referee = referees_[flaw.build].get()), flaw);
      conclusion.add(*referee, simplest.value_or(flaw), simplest.has_value(), show);
    }
  }

  // Each call runs alone, in each build until one shows a flaw.
  std::vector<Flaw> replay(std::span<const SavedCall> saved, Result& result) const {
    Conclusion conclusion(cast_, rule_, result);
    std::vector<Flaw> flaws;
    for (const SavedCall& one : saved) {
      const std::size_t before = flaws.size();
      for (std::size_t build = 0; build < referees_.size() && flaws.size() == before; ++build) {
        const Referee& referee = *referees_[build];
        const RunnerOptions options{referee.build.timeout_seconds, /*names_lines=*/true};
        result.fuzz.value().conversions += one.call.inputs.size();
        referee.build.run({&one.call, 1}, options, referee.inspector(), [&](const Flaw& flaw) {
          flaws.emplace_back(flaw).build = build;
          conclusion.add(referee, flaw, true,
                         [&](const Flaw& last) { return replay_command(last, one.file); });
          return true;
        });
      }
    }
    for (const SavedCall& one : saved)
      conclusion.add_right(one.call, referees_.front()->build.subject.adapter.info.name);
    result.fuzz.value().replayed = saved.size();
    return flaws;
  }

 private:
  // The baseline's, or else the one with the fewest mismatches.
  std::size_t choose_rule(const Accepted* accepted) const {
    std::vector<std::pair<bool, std::uint64_t>> misfits;
    for (const NamedRule& rule : cast_.rules) {
      std::uint64_t mismatches = 0;
      for (const auto& referee : referees_)
        mismatches += referee->tallies()[misfits.size()].mismatches();
      misfits.emplace_back(accepted == nullptr || accepted->rule != rule.name, mismatches);
    }
    return std::ranges::min_element(misfits) - misfits.begin();
  }

  // Of the start and of the directed inputs.
  void add_sanitizers_flaws(std::vector<Flaw>& flaws) {
    for (std::size_t build = 0; build < referees_.size(); ++build) {
      const Referee& referee = *referees_[build];
      for (const Flaw& flaw : referee.flaws()) {
        if (!referee.is_accepted(flaw)) flaws.emplace_back(flaw).build = build;
      }
      for (const Site& site : referee.build.at_start) {
        if (!referee.is_accepted(site)) add_undefined(site, result_);
      }
    }
  }

  // It must not turn into a fault that the baseline accepts.
  static std::optional<Flaw> shrunk(const Referee& referee, const Flaw& flaw) {
    return shrink(referee.build, flaw, referee.inspector(), [&](const Flaw& other) {
      return other.kind != Flaw::Kind::kWrong || !referee.may_vary(other.input()) ||
             (other.input() == flaw.input() && other.got == flaw.got);
    });
  }

  // The builds of one source mostly share their flaws.
  static std::vector<Flaw> distinct(const std::vector<Flaw>& flaws) {
    std::vector<Flaw> kept;
    for (const Flaw& flaw : flaws) {
      if (std::ranges::none_of(kept, [&](const Flaw& other) { return other.is_like(flaw); }))
        kept.push_back(flaw);
    }
    return kept;
  }

  std::string replay_command(const Flaw& flaw, const fs::path& file) const {
    const bool is_one_input = flaw.call == Call{{flaw.input()}, {}};
    std::vector<std::string> options{"--replay", file};
    if (is_one_input) options = {"--input", code_text(cast_.from, flaw.input())};
    return command_text(cast_, "fuzz", result_.rule, options, cast_.domain_text);
  }

  const Cast& cast_;
  const FuzzOptions& options_;
  Result& result_;
  Saved saved_;
  DirectedInputs directed_;
  std::vector<std::unique_ptr<Referee>> referees_;
  std::size_t rule_ = 0;
};

std::vector<SavedCall> findings_of(const Cast& cast, const fs::path& folder) {
  return can_be_fuzzed(cast) ? Saved(folder, cast).findings() : std::vector<SavedCall>{};
}

const Accepted* entry_of(const Baseline& baseline, const std::string& id) {
  const auto entry = baseline.find(id);
  return entry == baseline.end() ? nullptr : &entry->second;
}

template <class Work>
std::vector<Result> each_cast(std::vector<Cast>& casts, const Baseline& baseline,
                              const FuzzOptions& options, Work work) {
  std::vector<const Cast*> all;
  for (Cast& cast : casts) {
    if (cast.source.python) continue;
    cast.source.compiler = fuzzing_compiler(cast.source.compiler);
    cast.source.instruments = Instruments::kFuzzer;
    all.push_back(&cast);
  }
  const auto adapters = build_adapters(all, std::nullopt, options.jobs);
  auto next = adapters.begin();
  python::Checker in_python;
  std::vector<Result> results;
  for (const Cast& cast : casts) {
    const Stopwatch stopwatch;
    Result blank = blank_part(cast, Coverage::kSampled);
    blank.device_name = cpu_name();
    blank.fuzz = {.seed = options.seed};
    Result result = blank;
    const auto run = [&]<class Kind>(std::type_identity<Kind>) {
      Adapter unbuilt;
      const double timeout = options.timeout_seconds;
      const std::vector<Instrumented> builds =
          cast.source.python ? load_python_build(cast, in_python.servers_for(*cast.source.python),
                                                 unbuilt, timeout, result)
                             : load_builds(cast, *next++, timeout, result);
      Kind fuzzing(cast, builds, entry_of(baseline, cast.id()), options, result);
      if (fuzzing.is_skipped()) {
        result.verdict = Verdict::kSkipped;
        result.message = "needs " + cast.condition;
      } else {
        work(cast, fuzzing, result);
        result.verdict = result.diagnosis.empty() ? Verdict::kPass : Verdict::kFail;
      }
    };
    try {
      is_of_blocks(cast.operation) ? run(std::type_identity<BlockFuzzing>{})
                                   : run(std::type_identity<Fuzzing>{});
    } catch (const Error& error) {
      blank.builds = result.builds;
      (result = blank).message = error.what();
    }
    result.seconds = stopwatch.seconds();
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace

bool can_be_fuzzed(const Cast& cast) {
  if (is_of_blocks(cast.operation)) return true;
  const bool may_be_lacking = cast.part && cast.part->is_optional;
  return cast.source.device == Device::kCpu && cast.operation == Operation::kCast &&
         !may_be_lacking && !cast.source.python && !cast.is_recorded;
}

std::vector<Result> fuzz_casts(std::vector<Cast> casts, const Baseline& baseline,
                               const FuzzOptions& options) {
  // Read first, so that a typing error costs no build.
  std::optional<Call> only;
  if (options.finding) only = read_finding(*options.finding, casts.front());
  if (options.input && is_of_blocks(casts.front().operation))
    throw Error("one input is no block; replay a finding with --replay");
  if (options.input)
    only = Call{{parse_input(trimmed(*options.input), casts.front().from).code}, {}};
  if (only && !is_in_domain(*only, casts.front()))
    throw Error("what is to be replayed lies outside the domain");
  return each_cast(casts, baseline, options, [&](const Cast& cast, auto& fuzzing, Result& result) {
    if (only) {
      fuzzing.replay(std::array{SavedCall{options.finding.value_or(""), *only}}, result);
    } else {
      fuzzing.fuzz(entry_of(baseline, findings_id(cast)));
    }
  });
}

bool has_findings(const Cast& cast, const fs::path& folder) {
  return !findings_of(cast, folder).empty();
}

std::vector<Result> replay_findings(std::vector<Cast> casts, std::span<const Result> checked,
                                    const FuzzOptions& options) {
  Baseline today;
  for (const Result& result : checked) {
    if (result.was_checked() && !result.was_cut_short()) today[result.id] = accept(result);
  }
  std::map<std::string, std::vector<SavedCall>> saved;
  for (const Cast& cast : casts) saved[cast.id()] = findings_of(cast, options.folder);
  std::erase_if(casts, [&](const Cast& cast) { return saved.at(cast.id()).empty(); });
  std::vector<Result> results =
      each_cast(casts, today, options, [&](const Cast& cast, auto& fuzzing, Result& result) {
        fuzzing.replay(saved.at(cast.id()), result);
      });
  for (std::size_t i = 0; i < results.size(); ++i) results[i].id = findings_id(casts[i]);
  return results;
}

}  // namespace castcheck
