#include "harness/engine/check_cast.hpp"

#include "generators/all_inputs.hpp"
#include "harness/build/adapter_source.hpp"
#include "harness/engine/repeat_pass.hpp"
#include "harness/engine/sorted_pass.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// The share of the progress bar that the sorted pass takes.
double sorted_share(Coverage coverage) { return coverage == Coverage::kExhaustive ? 0.99 : 0.5; }

class Check {
 public:
  Check(const Cast& cast, const WorkerPool& pool, Result& result)
      : cast_(cast), conversion_(cast.conversion()), pool_(pool), result_(result) {}

  void run(std::span<const Adapter> adapters, Coverage coverage) {
    const std::vector<Subject> subjects = load(adapters);
    if (subjects.empty()) {
      result_.verdict = Verdict::kSkipped;
      result_.message = "needs " + cast_.condition;
      return;
    }
    result_.directed_version = kDirectedVersion;
    try {
      run_passes(subjects, coverage);
    } catch (const Breakdown& breakdown) {
      conclude(breakdown);
      return;
    }
    result_.coverage = coverage;
    conclude();
  }

 private:
  struct Findings {
    Tallies tallies;
    std::string cause;  // What a mismatch that only this pass finds depends on.
    std::string when;
  };

  // The main build must work; the portable one runs where the subject builds that way.
  std::vector<Subject> load(std::span<const Adapter> adapters) {
    for (const Adapter& adapter : adapters) result_.builds.push_back(adapter.info);
    if (const Built& main = adapters.front().built; !main.library) {
      throw Error("the subject does not build: {}\n  {}", main.error, calling_convention(cast_));
    }
    std::vector<Subject> subjects;
    for (std::size_t i = 0; i < adapters.size(); ++i) {
      if (!adapters[i].built.library) continue;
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

  void begin_pass(const char* name, const Subject& subject, std::uint64_t inputs) {
    result_.passes.push_back({.name = name, .build = subject.adapter.info.name, .inputs = inputs});
  }

  void run_passes(const std::vector<Subject>& subjects, Coverage coverage) {
    const Subject& main = subjects.front();
    const DirectedInputs directed(cast_.from, cast_.to);
    const Recording recording(directed, main.layout);
    const double share = sorted_share(coverage);
    WorkerPool pool = pool_;
    pool.on_progress = [&](double done) { pool_.on_progress(share * done); };

    begin_pass("sorted", main,
               coverage == Coverage::kExhaustive ? AllInputs(cast_.from).size() : directed.size());
    SortedResult sorted = run_sorted_pass(main, coverage, recording, pool);
    result_.trace = std::move(sorted.trace);
    findings_.push_back({sorted.tallies, "unexplained", "in the sorted pass"});

    pool.on_progress = [&](double) { pool_.on_progress(share); };
    const auto repeat = [&](const Subject& subject, Style style) {
      const bool singly = style == Style::kSingly;
      begin_pass(singly ? "singly" : "shuffled", subject, directed.size());
      // An expression that is called singly is no longer inlined; an array call is merely short.
      const bool same_code = &subject == &main && (cast_.is_array || !singly);
      findings_.push_back({run_repeat_pass(subject, style, recording, pool),
                           same_code ? "position" : "environment",
                           fmt::format("only {}, in the {} build",
                                       singly ? "with one call per input"
                                              : "when shuffled, at odd lengths and offsets",
                                       subject.adapter.info.name)});
    };
    repeat(main, Style::kWhole);
    // An array function has tail code of its own in each build, which must meet every boundary.
    const bool portable_follows =
        subjects.size() > 1 && subjects[1].adapter.info.name == "portable";
    if (!main.on_gpu() && (cast_.is_array || !portable_follows)) repeat(main, Style::kSingly);
    for (const Subject& other : std::span(subjects).subspan(1)) {
      repeat(other, Style::kSingly);
      if (cast_.is_array) repeat(other, Style::kWhole);
    }
  }

  // The rule with the fewest mismatches over all passes; the first on a tie.
  std::size_t best_rule() const {
    std::vector<std::uint64_t> mismatches(conversion_.rules.size());
    for (std::size_t rule = 0; rule < mismatches.size(); ++rule) {
      for (const Findings& pass : findings_) mismatches[rule] += pass.tallies[rule].mismatches();
    }
    return std::ranges::min_element(mismatches) - mismatches.begin();
  }

  void add_example(const Mismatch& mismatch, std::size_t pass) {
    result_.examples.push_back({mismatch,
                                expect(cast_.from, mismatch.input, cast_.to, result_.rule),
                                conversion_.classify(mismatch.input), pass});
  }

  void add_cause(const std::string& name, std::uint64_t inputs, const std::string& what) {
    if (inputs == 0) return;
    result_.diagnosis.push_back({name, inputs,
                                 fmt::format("{} {} {}", count_text(inputs),
                                             inputs == 1 ? "input is" : "inputs are", what)});
  }

  void conclude() {
    const std::size_t rule = best_rule();
    result_.rule = conversion_.rules[rule];
    for (std::size_t pass = 0; pass < findings_.size(); ++pass) {
      const auto& [tallies, cause, when] = findings_[pass];
      const Tally& tally = tallies[rule];
      result_.tally.merge(tally);
      result_.passes[pass].mismatches = tally.mismatches();
      add_cause("position", tally.misplaced,
                "left unwritten, or next to a write outside the array");
      add_cause(cause, tally.mismatches() - tally.misplaced, "wrong " + when);
      for (const ClassTally& one : tally.classes) {
        for (const Mismatch& mismatch : one.examples.items()) add_example(mismatch, pass);
      }
    }
    result_.verdict = result_.tally.mismatches() == 0 ? Verdict::kPass : Verdict::kFail;
  }

  // The run stops at a crash or hang, so its input is all that the result counts.
  void conclude(const Breakdown& breakdown) {
    result_.verdict = Verdict::kFail;
    result_.trace.reset();
    PassInfo& pass = result_.passes.back();
    pass.inputs = pass.mismatches = 1;
    result_.diagnosis.push_back({output_text(cast_.to, breakdown.mismatch.got), 1,
                                 fmt::format("{} ({} build)", breakdown.text, pass.build)});
    result_.passes = {pass};
    add_example(breakdown.mismatch, 0);
    result_.tally[result_.examples.front().input_class] = {
        .inputs = 1, .mismatches = 1, .examples = {}};
    result_.tally.digest = mix(mix(breakdown.mismatch.input));
  }

  const Cast& cast_;
  Conversion conversion_;
  const WorkerPool& pool_;
  Result& result_;
  std::vector<Findings> findings_;  // By pass.
};

}  // namespace

Result blank_result(const Cast& cast) {
  const std::vector<Rule> rules = cast.conversion().rules;
  Result result;
  result.id = cast.id();
  result.subject = cast.subject;
  result.version = cast.version;
  result.code = cast.code;
  result.note = cast.note;
  result.from = cast.from;
  result.to = cast.to;
  result.rule = rules.front();
  result.rule_inferred = rules.size() > 1;
  result.device = cast.source.device;
  return result;
}

Coverage coverage_for(const Cast& cast, bool directed_only) {
  return cast.from.bits() <= (directed_only ? kMaxEnumeratedBits : kMaxExhaustiveBits)
             ? Coverage::kExhaustive
             : Coverage::kDirected;
}

Result check_cast(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                  const WorkerPool& pool) {
  const auto started = std::chrono::steady_clock::now();
  Result result = blank_result(cast);
  try {
    Check(cast, pool, result).run(adapters, coverage);
  } catch (const Error& error) {
    result.message = error.what();
    result.passes.clear();
    result.trace.reset();
  }
  result.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  return result;
}

}  // namespace castcheck
