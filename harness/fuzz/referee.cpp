#include "harness/fuzz/referee.hpp"

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

// A call that no array function treats as a tail.
bool is_plain(const Journal::Entry& entry) {
  return entry.length % 256 == 0 && entry.manner == Manner{};
}

bool has_cause(const Accepted& accepted, Cause cause) {
  return std::ranges::count(accepted.causes, kCauseNames[cause], &AcceptedCause::cause) != 0;
}

// What one build does wrong, a baseline may hold as `environment`.
bool covers(const Accepted& accepted, const Finding& finding, const Format& from,
            const InputView& directed) {
  std::vector<CodeRange> extents;
  std::uint64_t inputs = 0;
  for (const AcceptedCause& one : accepted.causes) {
    if (one.cause != kCauseNames[finding.cause] && one.cause != kCauseNames[Cause::kEnvironment] &&
        one.cause != kCauseNames[Cause::kPosition]) {
      continue;
    }
    inputs += one.inputs;
    for (const std::string& text : one.extent) extents.push_back(parse_extent(text, from));
  }
  const auto is_covered = [&](std::uint64_t code) { return contains(extents, code); };
  return finding.tally.extent.count() <= inputs &&
         std::ranges::all_of(finding.tally.extent.ranges(from, directed), [&](const auto& range) {
           return is_covered(range.first) && is_covered(range.last);
         });
}

}  // namespace

Referee::Referee(const Instrumented& instrumented, const DirectedInputs& directed)
    : build(instrumented),
      recording_(directed, build.subject.layout),
      directed_(recording_.observed(build.subject.cast.to)),
      flaws_(build.record(recording_)) {
  if (!flaws_.empty() && flaws_.back().is_fatal()) return;
  const Conversion conversion = build.subject.cast.conversion();
  Judge judge(conversion, directed, tallies_);
  directed_.each_run(0, directed.size(), [&](const Run& run) {
    judge.add(run.begin, run.end, run.output);
    return true;
  });
}

void Referee::adopt(std::size_t rule, const Accepted* accepted) {
  const Cast& cast = build.subject.cast;
  claim_ = {cast.from, cast.to, cast.rules[rule].rule};
  if (accepted != nullptr) {
    accepts_variation_ =
        has_cause(*accepted, Cause::kPosition) || has_cause(*accepted, Cause::kEnvironment);
    for (const Flaw& flaw : flaws_) {
      if (has_cause(*accepted, Cause::kUndefinedBehaviour)) accept(flaw);
    }
  }
  if (tallies_[rule].inputs() == 0) return;
  diagnoser_.emplace(claim_, build.subject.layout.kind, directed_, nullptr);
  if (tallies_[rule].mismatches() == 0) return;
  const Attribution attribution = diagnoser_->attribute(directed_, 0, directed_.inputs.size);
  findings_ = diagnoser_->findings(attribution);
  if (accepted != nullptr && std::ranges::all_of(findings_, [&](const Finding& finding) {
        return covers(*accepted, finding, cast.from, directed_.inputs);
      })) {
    accepted_ = attribution;
    findings_.clear();
  }
}

bool Referee::is_wrong_when_directed(std::uint64_t input) const {
  const std::uint64_t position = directed_.inputs.count_below(input);
  return diagnoser_ && position < directed_.inputs.count_through(input) &&
         !claim_.accepts(decode(claim_.from, input), directed_.output_at(position));
}

void Referee::accept(const Flaw& flaw) {
  if (flaw.kind == Flaw::Kind::kUndefined) accepted_sites_.insert(flaw.site.location);
  if (flaw.kind == Flaw::Kind::kWrong) accepted_outputs_.push_back({flaw.input(), flaw.got, {}});
}

bool Referee::is_accepted(const Flaw& flaw) const {
  if (flaw.kind == Flaw::Kind::kWrong) return is_accepted(flaw.input(), flaw.got);
  return flaw.kind == Flaw::Kind::kUndefined && accepted_sites_.contains(flaw.site.location);
}

// A named symptom is accepted wherever it shows. One that nothing explains is accepted only beside
// directed inputs that are wrong too: one with the same output, or both.
bool Referee::is_accepted(std::uint64_t input, const Output& got) const {
  if (accepted_ && diagnoser_) {
    const Symptom symptom = diagnoser_->examine(input, got);
    if (diagnoser_->cause(symptom) != Cause::kUnexplained &&
        accepted_->symptoms[static_cast<std::size_t>(symptom.kind)][symptom.detail] != 0) {
      return true;
    }
    const InputView& inputs = directed_.inputs;
    int wrong = 0;
    for (const std::uint64_t position :
         {inputs.count_through(input) - 1, inputs.count_below(input)}) {
      if (position >= inputs.size) continue;
      const std::uint64_t neighbour = inputs.at(position);
      const Output output = directed_.output_at(position);
      if (claim_.accepts(decode(claim_.from, neighbour), output)) continue;
      if (output == got) return true;
      if (neighbour != input &&
          diagnoser_->cause(diagnoser_->examine(neighbour, output)) == Cause::kUnexplained)
        ++wrong;
    }
    if (wrong == 2) return true;
  }
  return std::ranges::any_of(
      accepted_outputs_, [&](const Mismatch& one) { return one.input == input && one.got == got; });
}

std::optional<Flaw> Referee::first_wrong(const RunnerProcess& runner, std::size_t call) const {
  const Journal& journal = runner.journal();
  const Journal::Entry entry = journal.entries[call];
  const auto& [from, to, rule] = claim_;
  // An output that is right for an input is right to the end of its stretch.
  CodeRange right{1, 0};
  std::uint64_t right_raw = 0;
  for (std::size_t i = entry.first; i < entry.first + entry.length; ++i) {
    const std::uint64_t input = journal.inputs[i];
    if (input >= right.first && input <= right.last && journal.raws[i] == right_raw &&
        journal.faults[i] == Output::Kind::kCode) {
      continue;
    }
    const Value value = decode(from, input);
    const Output got = build.output(journal, i);
    if (claim_.accepts(value, got)) {
      right = {input, stretch_last(from, input, value, to, rule)};
      right_raw = journal.raws[i];
    } else if (!is_accepted(input, got)) {
      return Flaw{.call = runner.call(call),
                  .index = i - entry.first,
                  .got = got,
                  .cause = diagnoser_ ? diagnoser_->cause(diagnoser_->examine(input, got))
                                      : Cause::kUnexplained,
                  .serial = call};
    }
  }
  return std::nullopt;
}

std::vector<Flaw> Referee::inspect(const RunnerProcess& runner) const {
  std::vector<Flaw> flaws = runner.flaws();
  std::erase_if(flaws, [&](const Flaw& flaw) { return is_accepted(flaw); });
  const Journal& journal = runner.journal();
  for (Flaw& flaw : flaws) {
    if (flaw.serial < journal.finished)
      flaw.got = build.output(journal, journal.entries[flaw.serial].first);
  }
  for (std::size_t call = 0; call < journal.finished; ++call) {
    if (accepts_variation_ && !is_plain(journal.entries[call])) continue;
    if (std::optional<Flaw> flaw = first_wrong(runner, call)) flaws.push_back(*std::move(flaw));
  }
  std::ranges::sort(flaws, {}, [](const Flaw& flaw) { return std::pair(flaw.serial, flaw.kind); });
  return flaws;
}

std::string Referee::describe(const Flaw& wrong) const {
  return diagnoser_ ? diagnoser_->describe(diagnoser_->examine(wrong.input(), wrong.got))
                    : "gives a wrong result";
}

}  // namespace castcheck
