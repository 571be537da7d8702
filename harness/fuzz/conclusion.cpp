#include "harness/fuzz/conclusion.hpp"

#include "harness/fuzz/shrink.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

bool is_wrong_in(const Referee& referee, const Call& call) {
  bool is_wrong = false;
  referee.build.run({&call, 1}, {.timeout_seconds = referee.build.timeout_seconds},
                    referee.inspector(), [&](const Flaw& flaw) {
                      is_wrong = is_wrong || flaw.kind == Flaw::Kind::kWrong;
                      return true;
                    });
  return is_wrong;
}

// If a wrong output depends on how the subject is called, that is its cause.
std::optional<std::pair<Cause, std::string>> dependence(const Referee& referee, const Flaw& flaw) {
  if (flaw.call.manner.route == Route::kSingly)
    return {{Cause::kEnvironment, "is wrong only when it is not inlined"}};
  if (flaw.cause == Cause::kPosition) return std::nullopt;
  const std::string when = occasion_text(referee.build.subject.cast.from, flaw.call);
  if (flaw.call != Call{{flaw.input()}, {}})
    return {{Cause::kPosition, fmt::format("is wrong {}, and right in a call of its own", when)}};
  if (is_wrong_in(referee, {std::vector(CASTCHECK_CHUNK, flaw.input()), {}})) return std::nullopt;
  return {{Cause::kPosition, "is wrong in a call of one input, and right in a long call"}};
}

// False if the diagnosis has one already that is alike in `key`.
bool list_once(Diagnosis& diagnosis, const Site& site, std::string Site::* key) {
  const bool is_new = std::ranges::count(diagnosis.sites, site.*key, key) == 0;
  if (is_new) diagnosis.sites.push_back(site);
  return is_new;
}

}  // namespace

std::string occasion_text(const Format& from, const Call& call) {
  const auto& [inputs, manner] = call;
  std::string text = inputs.size() == 1
                         ? fmt::format("on input {}", show_code(from, inputs.front()))
                         : fmt::format("in a call of {} inputs", inputs.size());
  if (manner.route == Route::kAfterEmpty) text = "in a call of no inputs, or just after one";
  if (manner.input_offset + manner.output_offset == 0) return text;
  return fmt::format("{}, with `in` {} and `out` {} elements past an aligned address", text,
                     manner.input_offset, manner.output_offset);
}

Example Conclusion::example(const Referee& referee, const Flaw& flaw, const char* pass) {
  const std::string& build = referee.build.subject.adapter.info.name;
  auto listed = std::ranges::find_if(
      result_.passes, [&](const PassInfo& one) { return one.name == pass && one.build == build; });
  if (listed == result_.passes.end()) listed = result_.passes.insert(listed, {pass, build});
  const std::uint64_t input = flaw.input();
  const bool stands_alone = flaw.call == Call{{input}, {}} && flaw.cause != Cause::kPosition;
  const Place place{static_cast<std::uint32_t>(flaw.call.inputs.size()),
                    static_cast<std::uint32_t>(flaw.index)};
  return result_.examples.emplace_back(
      Example{{input, flaw.got, stands_alone ? Place{} : place},
              expect(cast_.from, input, cast_.to, result_.rule.rule),
              cast_.conversion().classify(input),
              static_cast<std::size_t>(listed - result_.passes.begin())});
}

void Conclusion::add_directed(const Referee& referee, const DirectedInputs& directed,
                              const Replay& replay) {
  const Tally& tally = referee.tallies()[rule_];
  if (tally.inputs() == 0) return;
  directed_ = &directed;
  result_.tally = tally;
  result_.passes = {{"sorted", referee.build.subject.adapter.info.name, tally.inputs()}};
  if (referee.new_findings().empty()) {
    for (ClassTally& one : result_.tally.classes) one = {.inputs = one.inputs};
    return;
  }
  counted_ = &referee;
  result_.passes.front().mismatches = tally.mismatches();
  const InputView view = InputView::of(directed);
  std::vector<Finding> findings;
  std::map<Cause, Flaw> simplest;
  for (Finding finding : referee.new_findings()) {
    // The call that the worst example came in.
    const std::uint64_t position = view.count_below(finding.tally.example.input);
    Flaw flaw{.index = position % CASTCHECK_CHUNK,
              .got = finding.tally.example.got,
              .cause = finding.cause};
    for (std::uint64_t at = position - flaw.index; flaw.call.inputs.size() < CASTCHECK_CHUNK; ++at)
      flaw.call.inputs.push_back(directed.at(std::min(at, directed.size() - 1)));
    const std::vector<CountedRange> ranges = finding.tally.extent.ranges(cast_.from, view);
    const auto is_listed = [&](const Flaw& other) {
      return referee.is_wrong_when_directed(other.input()) &&
             std::ranges::any_of(ranges, [&](const CountedRange& range) {
               return range.first <= other.input() && other.input() <= range.last;
             });
    };
    flaw = shrink(referee.build, flaw, referee.inspector(), is_listed).value_or(flaw);
    if (const auto depends = dependence(referee, flaw)) {
      flaw.cause = depends->first;
      finding = {
          flaw.cause,
          finding.tally,
          {{"is wrong in long, sorted calls, and right in others", finding.tally.extent.count()}}};
    }
    add_finding(findings, cast_.from, finding);
    simplest.try_emplace(flaw.cause, flaw);
  }
  for (const Finding& finding : findings) {
    const Flaw& flaw = simplest.at(finding.cause);
    result_.diagnosis.push_back({finding.cause, finding.tally.extent.count(), finding.text(),
                                 finding.tally.extent.ranges(cast_.from, view),
                                 example(referee, flaw, "sorted"), replay(flaw)});
  }
}

std::string Conclusion::text_of(const Referee& referee, Flaw& flaw) const {
  if (flaw.kind != Flaw::Kind::kWrong) {
    const bool is_subjects_act = flaw.cause != Cause::kUndefinedBehaviour;
    return fmt::format("{}{}{} {}", is_subjects_act ? "the subject " : "", flaw.site.text,
                       is_subjects_act ? "" : ",", occasion_text(cast_.from, flaw.call));
  }
  const auto depends = dependence(referee, flaw);
  if (!depends) return referee.describe(flaw);
  flaw.cause = depends->first;
  return depends->second;
}

void Conclusion::add(const Referee& referee, Flaw flaw, bool repeatable, const Replay& replay) {
  const bool has_state = !repeatable && flaw.kind == Flaw::Kind::kWrong;
  if (has_state) flaw.cause = Cause::kPosition;
  std::string text = has_state ? "is wrong" : text_of(referee, flaw);
  if (!repeatable) text += ", but only after earlier calls, so a replay will not show it";
  const std::uint64_t input = flaw.input();
  const bool counts = inputs_.insert(input).second &&
                      (counted_ == nullptr || !counted_->is_wrong_when_directed(input));

  auto& all = result_.diagnosis;
  auto same = std::ranges::find(all, flaw.cause, &Diagnosis::cause);
  const bool is_first = same == all.end();
  if (is_first) {
    // A run that was cut short says so first.
    const bool ends_run = flaw.cause == Cause::kCrash || flaw.cause == Cause::kHang;
    same = all.insert(ends_run ? all.begin() : all.end(),
                      {.cause = flaw.cause, .text = text, .replay = replay(flaw)});
  } else {
    replay(flaw);
  }
  if (!flaw.site.location.empty())
    list_once(*same, {flaw.site.location, is_first ? "" : text, flaw.site.source}, &Site::location);
  result_.tally.variation += mix(mix(input) + hash_of(flaw.got) + static_cast<int>(flaw.kind)) +
                             std::hash<std::string>{}(flaw.site.source);
  if (!counts) return;

  const Example shown = example(referee, flaw, "fuzzed");
  if (same->inputs++ == 0) {
    same->example = shown;
    if (shown.mismatch.place.length != 0) same->call = flaw.call;
  }
  if (same->ranges.size() < Extent::kMaxRanges) {
    same->ranges.push_back({input, input, 1, 1});
  } else {
    CountedRange& last = same->ranges.back();
    last = {std::min(last.first, input), std::max(last.last, input), last.count + 1,
            last.inputs + 1};
  }
  ++result_.passes[shown.pass].inputs;
  ++result_.passes[shown.pass].mismatches;
  ClassTally& counts_of_class = result_.tally[shown.input_class];
  ++counts_of_class.mismatches;
  if (directed_ == nullptr ||
      InputView::of(*directed_).count_below(input) == directed_->count_through(input)) {
    ++counts_of_class.inputs;
  }
}

void add_undefined(const Site& site, Result& result) {
  auto same = std::ranges::find(result.diagnosis, Cause::kUndefinedBehaviour, &Diagnosis::cause);
  if (same == result.diagnosis.end()) {
    same = result.diagnosis.insert(
        same, {.cause = Cause::kUndefinedBehaviour,
               .text = "the language leaves the result open, whatever these builds give"});
  }
  if (!list_once(*same, site, &Site::source)) return;
  result.tally.variation += std::hash<std::string>{}(site.source);
  result.verdict = Verdict::kFail;
}

void Conclusion::add_right(const Call& call, const std::string& build) {
  if (result_.passes.empty()) result_.passes.push_back({"fuzzed", build});
  for (const std::uint64_t input : call.inputs) {
    if (!inputs_.insert(input).second) continue;
    ++result_.tally[cast_.conversion().classify(input)].inputs;
    ++result_.passes.front().inputs;
  }
}

}  // namespace castcheck
