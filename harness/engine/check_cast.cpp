#include "harness/engine/check_cast.hpp"

#include "generators/all_inputs.hpp"
#include "generators/few_calls.hpp"
#include "harness/build/adapter_source.hpp"
#include "harness/build/compiler_log.hpp"
#include "harness/cast/command.hpp"
#include "harness/engine/diagnose.hpp"
#include "harness/engine/repeat_pass.hpp"
#include "harness/engine/sorted_pass.hpp"
#include "harness/system/stopwatch.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// The share of the progress bar that the sorted pass takes.
double sorted_share(Coverage coverage) { return coverage == Coverage::kExhaustive ? 0.99 : 0.5; }

class Check {
 public:
  Check(const Cast& cast, Coverage coverage, const WorkerPool& pool, Result& result)
      : cast_(cast),
        conversion_(cast.conversion()),
        coverage_(coverage),
        pool_(pool),
        result_(result) {}

  void run(std::span<const Adapter> adapters, std::span<const Trial> trials) {
    if (conversion_.refuses() && cast_.source.device == Device::kGpu) {
      throw Error("the rule has inputs refused by a throw, and device code cannot throw");
    }
    if (conversion_.refuses() && cast_.is_packed())
      throw Error("the rule has inputs refused by a throw, which would end all lanes");
    const std::vector<Subject> subjects = load(adapters);
    if (subjects.empty()) {
      result_.verdict = Verdict::kSkipped;
      result_.message = "needs " + cast_.condition;
      return;
    }
    result_.directed_version = kDirectedVersion;
    result_.layout = subjects.front().layout;
    try {
      const DirectedInputs directed = directed_inputs(cast_);
      const Recording recording(directed, subjects.front().layout);
      run_passes(subjects, recording);
      for (const Trial& trial : trials) run_trial(trial, recording);
      // A shard cannot tell which rule fits best, so it concludes by each.
      const Result before = result_;
      std::vector<Result> by_rule;
      for (std::size_t rule = 0;
           result_.shard && result_.rule_inferred && rule < cast_.rules.size(); ++rule) {
        conclude(subjects.front(), recording, rule);
        by_rule.push_back(std::exchange(result_, before));
        by_rule.back().trace.reset();
      }
      conclude(subjects.front(), recording, best_rule());
      if (result_.shard) result_.shard->by_rule = std::move(by_rule);
    } catch (const Breakdown& breakdown) {
      conclude(breakdown);
    }
  }

 private:
  struct LaterPass {
    RepeatResult found;
    Cause cause;  // What a mismatch that only this pass finds depends on.
    std::string when;
    std::optional<std::size_t> cell;  // In the matrix.
  };

  // The main build must work; the portable one runs where the subject builds that way.
  std::vector<Subject> load(std::span<const Adapter> adapters) {
    for (const Adapter& adapter : adapters) result_.builds.push_back(adapter.info);
    if (const Built& main = adapters.front().built; !adapters.front().exists()) {
      throw Error("the subject does not build: {}",
                  with_advice(main.error, calling_convention(cast_)));
    }
    std::vector<Subject> subjects;
    for (std::size_t i = 0; i < adapters.size(); ++i) {
      if (!adapters[i].exists()) continue;
      if (const auto subject = inspect(cast_, adapters[i], pool_)) {
        subjects.push_back(*subject);
        continue;
      }
      if (cast_.condition.empty()) throw Error("the built subject does not export its adapter");
      result_.builds[i].unavailable = "needs " + cast_.condition;
      if (i == 0) break;
    }
    return subjects;
  }

  void begin_pass(std::string_view name, const Subject& subject, std::uint64_t inputs = 0) {
    result_.passes.push_back(
        {.name = std::string(name), .build = subject.adapter.info.name, .inputs = inputs});
  }

  // Shuffled calls leave out most of the inputs that are refused.
  std::uint64_t repeated_inputs(const Subject& subject, Style style,
                                const Recording& recording) const {
    const auto [begin, end, mismatches] = sorted_.directed;
    if (style == Style::kSingly && subject.callback() != nullptr) {
      const std::vector<std::uint64_t> few = few_positions(recording.inputs, conversion_);
      return std::ranges::lower_bound(few, end) - std::ranges::lower_bound(few, begin);
    }
    std::uint64_t inputs = end - begin;
    if (style == Style::kSingly || !conversion_.refuses()) return inputs;
    for (std::uint64_t at = begin; at < end; ++at) inputs -= recording.is_refusal(at) ? 1 : 0;
    return inputs;
  }

  void run_passes(const std::vector<Subject>& subjects, const Recording& recording) {
    const Subject& main = subjects.front();

    const double share = sorted_share(coverage_);
    WorkerPool pool = pool_;
    pool.on_progress = [&](double done) { pool_.on_progress(share * done); };

    begin_pass("sorted", main);
    sorted_ = run_sorted_pass(main, coverage_, recording, cast_.shard, pool);
    result_.passes.back().inputs = sorted_.tallies[0].inputs();

    pool.on_progress = [&](double) { pool_.on_progress(share); };
    const auto repeat = [&](const Subject& subject, Style style) {
      const bool singly = style == Style::kSingly;
      begin_pass(singly ? "singly" : "shuffled", subject,
                 repeated_inputs(subject, style, recording));
      // An expression that is called singly is no longer inlined; an array call is merely short.
      const bool same_code =
          &subject == &main && (cast_.has_neighbours() || main.callback() != nullptr || !singly);
      const Cause kind = same_code ? Cause::kPosition : Cause::kEnvironment;
      later_.push_back({run_repeat_pass(subject, style, kind, recording, sorted_.directed, pool),
                        kind,
                        fmt::format("is wrong only {}, in the {} build",
                                    singly ? "with one call per input"
                                           : "when shuffled, at odd lengths and offsets",
                                    subject.adapter.info.name)});
    };
    repeat(main, Style::kWhole);
    // An array function has tail code of its own in each build, which must meet every boundary.
    const bool portable_follows =
        subjects.size() > 1 && subjects[1].adapter.info.name == "portable";
    if (cast_.has_neighbours() || !(main.on_gpu() || portable_follows))
      repeat(main, Style::kSingly);
    for (const Subject& other : std::span(subjects).subspan(1)) {
      repeat(other, Style::kSingly);
      if (cast_.has_neighbours()) repeat(other, Style::kWhole);
    }
  }

  void run_trial(const Trial& trial, const Recording& recording) {
    Cell& cell = result_.matrix.emplace_back(trial.cell);
    cell.unavailable = trial.adapter.info.unavailable;
    if (!trial.adapter.exists()) return;
    WorkerPool pool = pool_;
    pool.on_progress = [&](double) { pool_.on_progress(sorted_share(coverage_)); };
    const std::optional<Subject> subject = inspect(cast_, trial.adapter, pool);
    if (!subject) {
      cell.unavailable = "needs " + cast_.condition;
      return;
    }
    begin_pass(kMatrixPass, *subject, repeated_inputs(*subject, trial.style, recording));
    later_.push_back({run_repeat_pass(*subject, trial.style, Cause::kEnvironment, recording,
                                      sorted_.directed, pool, /*is_trial=*/true),
                      Cause::kEnvironment, "is wrong only in some trials of the matrix",
                      result_.matrix.size() - 1});
  }

  const Tally& tally_of(std::size_t pass, std::size_t rule) const {
    return (pass == 0 ? sorted_.tallies : later_[pass - 1].found.tallies)[rule];
  }

  // The rule with the fewest mismatches over all passes outside the matrix; the first on a tie.
  std::size_t best_rule() const {
    std::vector<std::uint64_t> mismatches(cast_.rules.size());
    for (std::size_t rule = 0; rule < mismatches.size(); ++rule) {
      for (std::size_t pass = 0; pass <= later_.size(); ++pass) {
        if (result_.passes[pass].name != kMatrixPass)
          mismatches[rule] += tally_of(pass, rule).mismatches();
      }
    }
    return std::ranges::min_element(mismatches) - mismatches.begin();
  }

  Claim claim() const { return {cast_.from, cast_.to, result_.rule.rule}; }

  Example example(const Mismatch& mismatch, std::size_t pass) const {
    return example_of(claim(), mismatch, pass);
  }

  void conclude(const Subject& main, const Recording& recording, std::size_t rule) {
    result_.rule = cast_.rules[rule];
    WorkerPool pool = pool_;
    pool.on_progress = nullptr;
    const bool varied = std::ranges::any_of(later_, [](auto& pass) { return pass.found.varied; });
    SortedDiagnosis diagnosis = diagnose(main, coverage_, recording, sorted_, rule, varied, pool);
    std::vector<Cause> in_sorted;
    std::ranges::transform(diagnosis.findings, std::back_inserter(in_sorted), &Finding::cause);
    for (std::size_t pass = 0; pass <= later_.size(); ++pass) {
      const Tally& tally = tally_of(pass, rule);
      result_.tally.merge(tally);
      result_.passes[pass].mismatches = tally.mismatches();
      for (const ClassTally& one : tally.classes) {
        for (const Mismatch& mismatch : one.examples.items()) {
          result_.examples.push_back(example(mismatch, pass));
        }
      }
      if (pass != 0 && tally.mismatches() != 0) {
        add_finding(diagnosis.findings, cast_.from, finding_of(later_[pass - 1], rule));
      }
    }
    fill_cells(InputView::of(recording.inputs), rule);
    const AllInputs all(cast_.from, cast_.domain);
    for (const Finding& finding : diagnosis.findings) {
      // The later passes run only directed inputs.
      const bool saw_all =
          coverage_ == Coverage::kExhaustive && std::ranges::count(in_sorted, finding.cause) != 0;
      add_diagnosis(finding, saw_all ? InputView::of(all) : InputView::of(recording.inputs));
    }

    if (diagnosis.exact_fit && !varied && !cast_.is_replay) {
      result_.fits = options_for(claim(), *diagnosis.exact_fit);
    }
    result_.probes = probe(claim(), recording.observed(cast_.to), sorted_.directed);
    if (sorted_.trace && sorted_.trace->size() <= kMaxStoredRamps) result_.trace = sorted_.trace;
    result_.coverage = result_.shard ? Coverage::kShard : coverage_;
    result_.verdict = result_.tally.mismatches() == 0 ? Verdict::kPass : Verdict::kFail;
  }

  void fill_cells(const InputView& directed, std::size_t rule) {
    for (const LaterPass& pass : later_) {
      if (!pass.cell) continue;
      Cell& cell = result_.matrix[*pass.cell];
      cell.changed = pass.found.changed[rule].count();
      cell.wrong = pass.found.changed_and_wrong[rule];
      cell.ranges = pass.found.changed[rule].ranges(cast_.from, directed);
    }
  }

  Finding finding_of(const LaterPass& pass, std::size_t rule) const {
    const Tally& tally = pass.found.tallies[rule];
    Finding finding{
        pass.cause, {.extent = pass.found.extents[rule]}, {{pass.when, tally.mismatches()}}};
    for (const ClassTally& one : tally.classes) {
      for (const Mismatch& mismatch : one.examples.items()) {
        const Value value = decode(cast_.from, mismatch.input);
        finding.tally.offer(mismatch, value, severity_of(claim(), value, mismatch.got));
      }
    }
    return finding;
  }

  void add_diagnosis(const Finding& finding, const InputView& checked) {
    const Mismatch& worst = finding.tally.example;
    // An input counts in one pass only, and every example of a later pass is listed.
    const auto listed = std::ranges::find(result_.examples, worst.input,
                                          [](const Example& one) { return one.mismatch.input; });
    const std::size_t pass = listed == result_.examples.end() ? 0 : listed->pass;
    const bool needs_company =
        finding.cause == Cause::kPosition || worst.place.length != 0 || cast_.is_packed();
    result_.diagnosis.push_back(
        {finding.cause, finding.tally.extent.count(), finding.text(),
         finding.tally.extent.ranges(cast_.from, checked), example(worst, pass),
         replay_command(needs_company ? std::nullopt : std::optional(worst.input)),
         finding.symptoms, finding.tally.severity});
  }

  // Without an input, the whole check runs again.
  std::string replay_command(std::optional<std::uint64_t> input) const {
    const bool is_quick = !input && coverage_ == Coverage::kDirected;
    const bool is_full =
        !input && coverage_ == Coverage::kExhaustive && conversion_.refuses() && is_slow(cast_);
    return command_text(cast_, "check", result_.rule,
                        {input ? "--input" : "", input ? code_text(cast_.from, *input) : "",
                         is_quick ? "--quick" : "", is_full ? "--full" : "", matrix_option(cast_)},
                        input ? "" : cast_.domain_text);
  }

  // The run stops at a crash or hang, so its input is all that the result counts.
  void conclude(const Breakdown& breakdown) {
    const auto& [input, got, place] = breakdown.mismatch;
    result_.verdict = Verdict::kFail;
    PassInfo pass = result_.passes.back();
    pass.inputs = pass.mismatches = 1;
    result_.passes = {pass};
    result_.matrix.clear();
    result_.examples = {example(breakdown.mismatch, 0)};
    result_.diagnosis = {{got.kind == Output::Kind::kHang ? Cause::kHang : Cause::kCrash,
                          1,
                          fmt::format("{} ({} build)", breakdown.text, pass.build),
                          {{input, input, 1, 1}},
                          result_.examples.front(),
                          replay_command(place.length == 0 ? std::optional(input) : std::nullopt)}};
    result_.tally[result_.examples.front().input_class] = {
        .inputs = 1, .mismatches = 1, .examples = {}};
    result_.tally.digest = mix(mix(input));
  }

  const Cast& cast_;
  Conversion conversion_;
  Coverage coverage_;  // As planned.
  const WorkerPool& pool_;
  Result& result_;
  SortedResult sorted_;
  std::vector<LaterPass> later_;
};

}  // namespace

Result blank_result(const Cast& cast, Coverage coverage) {
  Result result;
  result.id = cast.id();
  result.subject = cast.subject;
  result.version = cast.version;
  result.code = cast.code;
  result.is_array = cast.is_array;
  result.lane = cast.lane;
  result.note = cast.note;
  result.definition = cast.definition;
  result.from = cast.from;
  result.to = cast.to;
  result.rule = cast.rules.front();
  result.rule_inferred = cast.rules.size() > 1;
  result.domain = cast.domain_text;
  result.device = cast.source.device;
  if (cast.shard.count > 1) result.shard = ShardInfo{.shard = cast.shard, .whole = coverage};
  return result;
}

bool is_slow(const Cast& cast) {
  // Every maximum of f32 takes 2^36 values.
  if (cast.operation == Operation::kQuantise && cast.source.python && cast.from == kF32)
    return true;
  return cast.slow || (cast.conversion().refuses() && cast.from.bits() >= kMaxExhaustiveBits);
}

DirectedInputs directed_inputs(const Cast& cast) {
  return {cast.from, cast.to, cast.domain, cast.rules.front().rule};
}

Coverage coverage_for(const Cast& cast, bool directed_only) {
  return cast.from.bits() <= (directed_only ? kMaxEnumeratedBits : kMaxExhaustiveBits)
             ? Coverage::kExhaustive
             : Coverage::kDirected;
}

Result check_cast(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                  const WorkerPool& pool, std::span<const Trial> trials) {
  const Stopwatch stopwatch;
  Result result = blank_result(cast, coverage);
  try {
    if (cast.operation == Operation::kStochastic)
      throw Error("stochastic rounding is checked by `castcheck check`, `sweep` and `gate`");
    Check(cast, coverage, pool, result).run(adapters, trials);
  } catch (const Error& error) {
    result.message = error.what();
    result.passes.clear();
    result.matrix.clear();
  }
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace castcheck
