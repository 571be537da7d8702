#include "harness/engine/diagnose.hpp"

#include "generators/all_inputs.hpp"
#include "harness/system/process.hpp"
#include "oracles/period.hpp"

namespace castcheck {
namespace {

// Fewer inputs than this are cheap to look at one by one.
constexpr std::uint64_t kLeastPlainUnit = 1 << 17;
// More mismatches than this, each with a look of its own, take over a few seconds.
constexpr std::uint64_t kMostExamined = 1 << 24;

bool is_mostly_wrong(const Unit& unit, std::size_t rule) {
  return 2 * unit.mismatches[rule] > kLeastPlainUnit + (unit.end - unit.begin);
}

// Whether too many mismatches lie where the outputs, or the right ones, change every few inputs.
bool is_overwhelming(const Cast& cast, std::span<const Unit> units, std::size_t rule,
                     bool is_kept) {
  const AllInputs inputs(cast.from, cast.domain);
  std::uint64_t dense = 0;
  for (const Unit& unit : units) {
    if (unit.mismatches[rule] == 0) continue;
    if (!is_kept ||
        steps_densely(cast.from, inputs.at(unit.end - 1), cast.to, cast.rules[rule].rule))
      dense += unit.mismatches[rule];
  }
  return dense > kMostExamined;
}

// Runs of neighbouring units that have a mismatch, short enough to share out.
std::vector<Unit> failing_spans(std::span<const Unit> units, std::size_t rule) {
  constexpr std::size_t kSpans = 64;
  const std::uint64_t longest = units.back().end / kSpans;
  std::vector<Unit> spans;
  for (const Unit& unit : units) {
    if (unit.mismatches[rule] == 0) continue;
    if (!spans.empty() && spans.back().end == unit.begin &&
        unit.end - spans.back().begin <= longest) {
      spans.back().end = unit.end;
    } else {
      spans.push_back(unit);
    }
  }
  return spans;
}

std::vector<Attribution> attribute_kept(const Diagnoser& diagnoser, const Observed& all,
                                        std::span<const Unit> spans, unsigned jobs) {
  std::vector<Attribution> parts(spans.size());
  parallel_for(spans.size(), jobs, [&](std::size_t i) {
    parts[i] = diagnoser.attribute(all, spans[i].begin, spans[i].end);
  });
  return parts;
}

// What the directed inputs show of a range. An integer's binade is so long that
// a unit may hold none, and then those of the binade speak for one that is mostly wrong.
Attribution attribute_directed(const Diagnoser& diagnoser, const Format& from,
                               const Observed& directed, const CountedRange& range,
                               bool mostly_wrong) {
  const InputView& inputs = directed.inputs;
  std::uint64_t begin = inputs.count_below(range.first);
  std::uint64_t end = inputs.count_through(range.last);
  if (begin == end && mostly_wrong) {
    begin = inputs.count_below(binade_of(from, range.first).first);
    end = inputs.count_through(binade_of(from, range.last).last());
  }
  return diagnoser.attribute(directed, begin, end);
}

// Where the directed inputs show mismatches and no cause for any, a second run would add nothing.
std::vector<Attribution> attribute_dropped(const Diagnoser& diagnoser, const Subject& subject,
                                           const Observed& directed, std::span<const Unit> units,
                                           std::size_t rule, const WorkerPool& pool) {
  const Format& from = subject.cast.from;
  const AllInputs inputs(from, subject.cast.domain);
  const auto extent_of = [&](const Unit& unit) {
    return CountedRange{inputs.at(unit.begin), inputs.at(unit.end - 1), unit.mismatches[rule]};
  };
  Attribution unexplained;
  std::vector<Unit> again;
  for (const Unit& unit : units) {
    const CountedRange range = extent_of(unit);
    if (range.count == 0) continue;
    Attribution seen =
        attribute_directed(diagnoser, from, directed, range, is_mostly_wrong(unit, rule));
    if (seen.inputs() == 0 || seen.inputs() != seen.inputs(Cause::kUnexplained)) {
      again.push_back(unit);
      continue;
    }
    seen.widen(from, range);
    unexplained.merge(from, seen);
  }
  std::vector<Attribution> parts = attribute_again(subject, again, diagnoser, pool);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    // A subject with state need not repeat itself.
    if (parts[i].inputs() != again[i].mismatches[rule]) parts[i].widen(from, extent_of(again[i]));
  }
  parts.push_back(unexplained);
  return parts;
}

// A subject that wraps where it should saturate is wrong in a new way on each of billions of
// inputs. This takes the units that are mostly wrong where only one symptom is possible, and clears
// them.
Attribution attribute_plain(const Diagnoser& diagnoser, const Cast& cast, const Observed& directed,
                            std::span<Unit> units, std::size_t rule) {
  const AllInputs inputs(cast.from, cast.domain);
  Attribution plain;
  while (!units.empty()) {
    CountedRange range{inputs.at(units.front().begin)};
    std::size_t count = 0;
    for (const Unit& unit : units) {
      if (!is_mostly_wrong(unit, rule) ||
          !diagnoser.symptom_throughout(range.first, inputs.at(unit.end - 1))) {
        break;
      }
      range.last = inputs.at(unit.end - 1);
      range.count += unit.mismatches[rule];
      ++count;
    }
    if (const auto whole = count == 0 ? std::nullopt : diagnoser.attribute_whole(directed, range)) {
      plain.merge(cast.from, *whole);
      for (Unit& unit : units.first(count)) unit.mismatches[rule] = 0;
    }
    units = units.subspan(std::max<std::size_t>(count, 1));
  }
  return plain;
}

// The same for the units that are right throughout for the other formats that the subject fits.
Attribution attribute_other_formats(const Diagnoser& diagnoser, const Subject& subject,
                                    const Observed& directed, std::span<Unit> units,
                                    std::size_t rule, const WorkerPool& pool) {
  const Cast& cast = subject.cast;
  const std::optional<Claim> other = diagnoser.other_formats();
  // A code is not read anew for another target.
  if (!other || (other->to != cast.to && subject.layout.kind != Layout::Kind::kValue)) return {};
  const auto is_tried = [&](const Unit& unit) { return is_mostly_wrong(unit, rule); };
  std::vector<Unit> tried;
  std::ranges::copy_if(units, std::back_inserter(tried), is_tried);
  const std::vector<std::uint64_t> mismatches =
      judge_again(subject, tried, {other->from, other->to, {other->rule}}, pool);
  const AllInputs inputs(cast.from, cast.domain);
  Attribution whole;
  std::size_t index = 0;
  for (Unit& unit : units) {
    if (!is_tried(unit) || mismatches[index++] != 0) continue;
    const CountedRange range{inputs.at(unit.begin), inputs.at(unit.end - 1), unit.mismatches[rule]};
    Attribution seen =
        attribute_directed(diagnoser, cast.from, directed, range, /*mostly_wrong=*/true);
    if (seen.inputs() == 0 || region_of(cast.from, range.first) != region_of(cast.from, range.last))
      continue;
    seen.widen(cast.from, range, Cause::kWrongFormat, {Symptom::Kind::kWrongFormat});
    whole.merge(cast.from, seen);
    unit.mismatches[rule] = 0;
  }
  return whole;
}

// Stands in where no run that was attributed showed a mismatch again.
void ensure_example(CauseTally& tally, const Claim& claim, const Tally& judged) {
  for (const ClassTally& one : judged.classes) {
    if (tally.remoteness >= 0 || one.mismatches == 0) continue;
    const Mismatch& mismatch = one.examples.items().front();
    const Value value = decode(claim.from, mismatch.input);
    tally.offer(mismatch, value, severity_of(claim, value, mismatch.got));
  }
}

// A fault that the same code does not show in other calls depends on position, whatever it looks
// like. One that another build does not show keeps its name, if it has one.
std::vector<Finding> in_light_of_later_passes(const std::vector<Finding>& findings,
                                              const Diagnoser& diagnoser, const Cast& cast,
                                              const Recording& recording, const Unit& judged,
                                              std::size_t rule) {
  const Observed directed = recording.observed(cast.to);
  const Attribution all = diagnoser.attribute(directed, judged.begin, judged.end);
  const auto righted_by = [&](Cause kind) {
    Attribution righted;
    for (std::uint64_t at = judged.begin; at < judged.end; ++at) {
      if ((recording.righted[at] & Recording::righted_by(kind, rule)) == 0) continue;
      diagnoser.add(directed.run_from(at, at + 1), directed.inputs, righted);
    }
    return righted;
  };
  const Attribution elsewhere = righted_by(Cause::kPosition);
  const Attribution otherwise = righted_by(Cause::kEnvironment);
  std::vector<Finding> revised;
  for (Finding finding : findings) {
    const auto clears = [&](const Attribution& righted) {
      const std::uint64_t wrong = all.inputs(finding.cause);
      return finding.cause != Cause::kPosition && wrong != 0 &&
             10 * righted.inputs(finding.cause) >= 9 * wrong;
    };
    if (clears(elsewhere)) {
      finding = {
          Cause::kPosition,
          finding.tally,
          {{"is wrong in long, sorted calls, and right in others", finding.tally.extent.count()}}};
    } else if (clears(otherwise)) {
      if (finding.cause == Cause::kUnexplained) finding.cause = Cause::kEnvironment;
      for (auto& [text, inputs] : finding.symptoms)
        text += ", but not in another build or when not inlined";
    }
    add_finding(revised, cast.from, finding);
  }
  return revised;
}

}  // namespace

SortedDiagnosis diagnose(const Subject& subject, Coverage coverage, const Recording& recording,
                         const SortedResult& sorted, std::size_t rule, bool varied,
                         const WorkerPool& pool) {
  const Tally& judged = sorted.tallies[rule];
  if (judged.mismatches() == 0) return {};
  const Cast& cast = subject.cast;
  const Claim claim{cast.from, cast.to, cast.rules[rule].rule};
  // Every shard forms its explanations from all the directed inputs, so that they agree.
  std::optional<Recording> whole;
  if (cast.shard.count > 1) {
    run_sorted_pass(subject, Coverage::kDirected, whole.emplace(recording.inputs, recording.layout),
                    {}, pool);
  }
  const Observed directed = (whole ? *whole : recording).observed(cast.to);
  const AllInputs inputs(cast.from, cast.domain);
  std::optional<Observed> all;
  if (coverage == Coverage::kDirected) {
    all = recording.observed(cast.to);
  } else if (sorted.trace) {
    all = observe(*sorted.trace, cast.from, cast.to, InputView::of(inputs));
  }

  const Observed* const kept = all ? &*all : nullptr;
  const Diagnoser diagnoser(claim, subject.layout.kind, directed, whole ? &directed : kept);
  std::vector<Unit> units = sorted.units;
  Attribution total;
  bool reads_trace = all.has_value();
  if (coverage == Coverage::kExhaustive) {
    total = attribute_plain(diagnoser, cast, directed, units, rule);
    if (is_overwhelming(cast, units, rule, reads_trace)) {
      reads_trace = false;
      total.merge(cast.from,
                  attribute_other_formats(diagnoser, subject, directed, units, rule, pool));
    }
  }
  for (const Attribution& part :
       reads_trace ? attribute_kept(diagnoser, *kept, failing_spans(units, rule), pool.jobs)
                   : attribute_dropped(diagnoser, subject, directed, units, rule, pool)) {
    total.merge(cast.from, part);
  }
  if (total.inputs() != judged.mismatches()) {
    throw Error("the diagnosis counts {} of {} mismatches", total.inputs(), judged.mismatches());
  }
  ensure_example(total.causes[static_cast<std::size_t>(Cause::kUnexplained)], claim, judged);
  std::vector<Finding> findings = diagnoser.findings(total);
  if (varied)
    findings =
        in_light_of_later_passes(findings, diagnoser, cast, recording, sorted.directed, rule);
  return {findings, whole ? std::nullopt : diagnoser.exact_fit()};
}

Example example_of(const Claim& claim, const Mismatch& mismatch, std::size_t pass) {
  const Value value = decode(claim.from, mismatch.input);
  const Expected want = claim.expect(value);
  return {mismatch, want, classify(value, claim.to, claim.rule, want), pass};
}

std::vector<std::string> options_for(const Claim& declared, const Claim& fit) {
  std::vector<std::string> options;
  if (fit.from != declared.from) options.insert(options.end(), {"--from", name_of(fit.from)});
  if (fit.to != declared.to) options.insert(options.end(), {"--to", name_of(fit.to)});
  std::ranges::copy(options_for(closest_name(fit.rule, fit.from, fit.to)),
                    std::back_inserter(options));
  return options;
}

std::vector<Probe> probe(const Claim& claim, const Observed& directed, const Unit& judged) {
  const auto& [from, to, rule] = claim;
  std::vector<Probe> probes;
  const auto add = [&](InputClass input_class, std::uint64_t input) {
    const std::uint64_t position = directed.inputs.count_below(input);
    if (position < judged.begin || position >= judged.end || directed.inputs.at(position) != input)
      return;
    probes.push_back({input_class, input, directed.output_at(position)});
  };
  if (from.has_nan()) add(InputClass::kNan, from.nan());
  if (from.has_infinity()) add(InputClass::kInfinity, from.infinity());
  if (from.has_negative_zero()) add(InputClass::kNegativeZero, from.sign_bit());
  const Claim unscaled = claim.unscaled();
  const auto zone = [&](std::uint64_t input) {
    return unscaled.zone(decode(unscaled.from, input));
  };
  if (rule.keep == Keep::kBits) return probes;
  if (zone(from.max_finite()) == Zone::kBeyond) add(InputClass::kSaturation, from.max_finite());
  if (from.is_integer()) return probes;
  const std::uint64_t least =
      to.is_integer() ? 1 : outer_magnitude(decode(to, to.has_zero ? 1 : 0), unscaled.from);
  if (least <= from.max_finite() && zone(least) == Zone::kTiny) add(InputClass::kSubnormal, least);
  return probes;
}

}  // namespace castcheck
