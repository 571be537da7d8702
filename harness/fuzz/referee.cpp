#include "harness/fuzz/referee.hpp"

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

// Inputs that a baseline has as wrong.
struct Allowance {
  std::vector<CodeRange> extents;
  std::uint64_t inputs = 0;

  void add(const Accepted& accepted, Cause cause, const Format& from) {
    const auto one = std::ranges::find(accepted.causes, kCauseNames[cause], &AcceptedCause::cause);
    // The fuzzer has none of the matrix's flags and modes.
    const std::uint64_t elsewhere = cause == Cause::kEnvironment ? accepted.matrix_mismatches : 0;
    if (one == accepted.causes.end() || one->inputs <= elsewhere) return;
    inputs += one->inputs - elsewhere;
    for (const std::string& text : one->extent) extents.push_back(parse_extent(text, from));
  }

  bool covers(const Extent& extent, const Format& from, const InputView& directed) const {
    return extent.count() <= inputs &&
           std::ranges::all_of(extent.ranges(from, directed), [&](const CountedRange& range) {
             return contains(extents, range.first) && contains(extents, range.last);
           });
  }
};

}  // namespace

Referee::Referee(Instrumented instrumented, const DirectedInputs& directed)
    : build(std::move(instrumented)),
      recording_(directed, build.subject.layout),
      directed_(recording_.observed(build.subject.cast.to)),
      flaws_(build.record(recording_)) {
  if (!flaws_.empty() && flaws_.back().is_fatal()) return;
  tallies_ = judge_all(build.subject.cast.conversion(), directed, directed_);
}

void Referee::adopt(std::size_t rule, const Accepted* accepted) {
  const Cast& cast = build.subject.cast;
  claim_ = {cast.from, cast.to, cast.rules[rule].rule};
  // What one build or one kind of call does wrong, a baseline may hold under these two causes.
  Allowance varying;
  if (accepted != nullptr) {
    varying.add(*accepted, Cause::kPosition, cast.from);
    varying.add(*accepted, Cause::kEnvironment, cast.from);
    varying_ = varying.extents;
    for (const AcceptedCause& one : accepted->causes) {
      if (one.cause == kCauseNames[Cause::kUndefinedBehaviour])
        accepted_sites_.insert(one.extent.begin(), one.extent.end());
    }
  }
  if (tallies_[rule].inputs() == 0) return;
  diagnoser_.emplace(claim_, build.subject.layout.kind, directed_, nullptr);
  if (tallies_[rule].mismatches() == 0) return;
  const Attribution attribution = diagnoser_->attribute(directed_, 0, directed_.inputs.size);
  findings_ = diagnoser_->findings(attribution);
  if (accepted != nullptr && std::ranges::all_of(findings_, [&](const Finding& finding) {
        Allowance allowance = varying;
        allowance.add(*accepted, finding.cause, cast.from);
        return allowance.covers(finding.tally.extent, cast.from, directed_.inputs);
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
  if (flaw.kind == Flaw::Kind::kUndefined) accepted_sites_.insert(flaw.site.source);
  if (flaw.kind == Flaw::Kind::kWrong) accepted_outputs_.push_back({flaw.input(), flaw.got, {}});
}

bool Referee::is_accepted(const Flaw& flaw) const {
  if (flaw.kind == Flaw::Kind::kWrong) return is_accepted(flaw.input(), flaw.got);
  return flaw.kind == Flaw::Kind::kUndefined && is_accepted(flaw.site);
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

std::optional<Flaw> Referee::first_wrong(const RunnerProcess& runner, std::size_t call,
                                         bool excuses) const {
  const Journal& journal = runner.journal();
  const Journal::Entry entry = journal.entries[call];
  const auto& [from, to, rule] = claim_;
  // An output that is right for an input is right to the end of its stretch. A cluster of inputs
  // has two: its boundary, which is one alone, and the rest.
  struct Right {
    std::uint64_t first = 1;
    std::uint64_t last = 0;
    std::uint64_t raw = 0;
  };
  std::array<Right, 2> known;
  for (std::size_t i = entry.first; i < entry.first + entry.length; ++i) {
    const std::uint64_t input = journal.inputs[i];
    const std::uint64_t raw = journal.raws[i];
    // Which of the two it is cannot be predicted, so there is no branch on it.
    const auto holds = [&](const Right& right) {
      return static_cast<int>(input >= right.first) & static_cast<int>(input <= right.last) &
             static_cast<int>(raw == right.raw);
    };
    if ((holds(known[0]) | holds(known[1])) != 0 && journal.faults[i] == Output::Kind::kCode)
      continue;
    const Value value = decode(from, input);
    const Output got = build.output(journal, i);
    if (claim_.accepts(value, got)) {
      if (got.kind == Output::Kind::kRefused) continue;  // Its raw word means nothing.
      const std::uint64_t last = stretch_last(from, input, value, to, rule);
      known[last == input && last != known[1].last ? 0 : 1] = {input, last, raw};
    } else if (!(excuses && contains(varying_, input)) && !is_accepted(input, got)) {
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

std::vector<Flaw> Referee::inspect(const RunnerProcess& runner, bool is_searching) const {
  std::vector<Flaw> flaws = runner.flaws();
  std::erase_if(flaws, [&](const Flaw& flaw) { return is_accepted(flaw); });
  const Journal& journal = runner.journal();
  for (Flaw& flaw : flaws) {
    if (flaw.serial < journal.finished)
      flaw.got = build.output(journal, journal.entries[flaw.serial].first);
  }
  for (std::size_t call = 0; call < journal.finished; ++call) {
    const bool excuses = is_searching && !journal.entries[call].is_plain();
    if (std::optional<Flaw> flaw = first_wrong(runner, call, excuses))
      flaws.push_back(*std::move(flaw));
  }
  std::ranges::sort(flaws, {}, [](const Flaw& flaw) { return std::pair(flaw.serial, flaw.kind); });
  return flaws;
}

std::string Referee::describe(const Flaw& wrong) const {
  return diagnoser_ ? diagnoser_->describe(diagnoser_->examine(wrong.input(), wrong.got))
                    : "gives a wrong result";
}

}  // namespace castcheck
