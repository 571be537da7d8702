#include "harness/results/compare.hpp"

#include "generators/all_inputs.hpp"
#include "generators/directed.hpp"
#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

using Outcome = Comparison::Outcome;

Domain domain_of(const Result& result) { return parse_domain_or_whole(result.domain, result.from); }

// Mismatches that only another build or order showed. The trace does not hold them.
std::uint64_t later_mismatches(const Result& result) {
  std::uint64_t count = 0;
  for (const PassInfo& pass : result.passes) count += pass.name == "sorted" ? 0 : pass.mismatches;
  return count;
}

bool digests_are_comparable(const Result& a, const Result& b) {
  if (is_of_blocks(a.operation) &&
      (options_for(a.rule) != options_for(b.rule) || a.tally.inputs() != b.tally.inputs()))
    return false;
  return a.rule.rule == b.rule.rule && a.coverage == b.coverage && domain_of(a) == domain_of(b);
}

// Why the two share no known set of inputs, or nothing.
std::string obstacle(const Result& a, const Result& b) {
  if (a.operation != b.operation) {
    return fmt::format("A is the operation {}, and B {}", kOperationNames[a.operation],
                       kOperationNames[b.operation]);
  }
  if (a.source() != b.source() || a.target() != b.target()) {
    return fmt::format("A converts {} to {}, and B {} to {}", name_of(a.source()),
                       name_of(a.target()), name_of(b.source()), name_of(b.target()));
  }
  if (a.rule.rule.scale != b.rule.rule.scale) return "their scales differ";
  if (intersection(domain_of(a), domain_of(b)).empty()) return "their domains share no input";
  for (const Result* one : {&a, &b}) {
    const char* side = one == &a ? "A" : "B";
    if (one->shard) return fmt::format("{} is one shard; merge them first", side);
    if (one->fuzz) return fmt::format("{} is from fuzzing, which keeps no outputs", side);
    if (one->was_counted())
      return fmt::format("{} rounds by chance, and its draws were only counted", side);
    if (one->coverage == Coverage::kSampled && !one->trace)
      return fmt::format("{} crashed or hung", side);
    if (one->coverage == Coverage::kExhaustive) continue;
    if (one->directed_version != kDirectedVersion) {
      return fmt::format("{} has directed inputs of another version than {}", side,
                         kDirectedVersion);
    }
  }
  return {};
}

void compare_digests(const Result& a, const Result& b, const CompareOptions& options,
                     Comparison& comparison) {
  const std::string lack = fmt::format(
      "the outputs of {} {}", a.trace ? "B" : "A",
      (a.trace ? b : a).is_recorded() ? "stay in their file" : "change too often to keep");
  if (!digests_are_comparable(a, b) || a.passes.empty()) {
    comparison.message = lack + ", and digests compare only under one rule, coverage and domain";
  } else if (options.bits || options.domain) {
    comparison.message = lack + ", and digests cannot serve --bits or --domain";
  } else {
    comparison.inputs = a.passes.front().inputs;
    comparison.outcome = a.tally.digest == b.tally.digest ? Outcome::kSame : Outcome::kDifferent;
    comparison.message = "Compared by digest: " + lack;
  }
}

// An operation keeps no outputs. Options that ask for them must not stop the rest of a report.
void compare_operations(const Result& a, const Result& b, const CompareOptions& options,
                        Comparison& comparison) {
  if (!digests_are_comparable(a, b) || (a.odds && a.tally.inputs() != b.tally.inputs())) {
    comparison.message = "operations compare by digest, so only under one rule and coverage";
    return;
  }
  const bool agree = a.tally.digest == b.tally.digest && a.tally.variation == b.tally.variation;
  if (options.domain || (options.bits && agree)) {
    comparison.outcome = Outcome::kUnmatched;
    comparison.message = "--bits and --domain are for casts between real numbers";
    return;
  }
  comparison.inputs = a.tally.inputs();
  comparison.outcome = agree ? Outcome::kSame : Outcome::kDifferent;
  comparison.message = "Compared by digest";
}

// The inputs of a set that lie in a range.
InputView within(const InputView& inputs, const CodeRange& range) {
  const std::uint64_t begin = inputs.count_below(range.first);
  const std::uint64_t end = inputs.count_through(range.last);
  return {end - begin, [=](std::uint64_t position) { return inputs.at(begin + position); },
          [=](std::uint64_t code) {
            return std::clamp(inputs.count_through(code), begin, end) - begin;
          }};
}

void compare_traces(const Result& a, const Result& b, const InputView& inputs,
                    const CompareOptions& options, Comparison& comparison) {
  Extent extent;
  const auto add = [&](const Difference& range) {
    if (range.is_open && !options.bits) {
      comparison.open += range.inputs;
      return;
    }
    comparison.differing += range.inputs;
    extent.add(a.from, {range.first, range.last, range.inputs});
    if (++comparison.range_count <= Comparison::kMaxRanges) comparison.ranges.push_back(range);
  };
  const Domain shared = intersection(domain_of(a), domain_of(b));
  for (const CodeRange& range :
       intersection(shared, options.domain ? parse_domain(*options.domain, a.from) : shared)) {
    const InputView part = within(inputs, range);
    comparison.inputs += part.size;
    each_difference({a.from, a.to, {a.rule.rule, b.rule.rule}},
                    observe(a.trace.value(), a.from, a.to, part),
                    observe(b.trace.value(), a.from, a.to, part), add);
  }
  comparison.extent = extent.ranges(a.from, inputs);
  comparison.outcome = comparison.differing == 0 ? Outcome::kSame : Outcome::kDifferent;
}

// Equal traces are not the whole of two equal results.
void add_later_passes(const Result& a, const Result& b, const CompareOptions& options,
                      Comparison& comparison) {
  const bool are_known = a.knows_variation && b.knows_variation;
  const bool vary_alike = !are_known || a.tally.variation == b.tally.variation;
  if (later_mismatches(a) + later_mismatches(b) == 0 && vary_alike) return;
  const bool comparable = are_known && digests_are_comparable(a, b);
  if (comparable && a.tally.digest == b.tally.digest && vary_alike) return;
  comparison.message = fmt::format(
      "other builds or orders, which no trace holds, gave other results: A is wrong on {} more "
      "inputs and B on {}",
      count_text(later_mismatches(a)), count_text(later_mismatches(b)));
  if (comparison.outcome != Outcome::kSame) return;
  const bool saw_all =
      !options.domain ||
      intersection(domain_of(a), parse_domain(*options.domain, a.from)) == domain_of(a);
  comparison.outcome = comparable && saw_all ? Outcome::kDifferent : Outcome::kUnknown;
}

}  // namespace

Comparison compare(const Result& a, const Result& b, const CompareOptions& options) {
  Comparison comparison{.a = a.id,
                        .b = b.id,
                        .from = a.from,
                        .to = a.to,
                        .message = obstacle(a, b),
                        .coverage = std::max(a.coverage, b.coverage)};
  if (!comparison.message.empty()) return comparison;
  if (a.operation != Operation::kCast) {
    compare_operations(a, b, options, comparison);
    return comparison;
  }
  if (!a.trace || !b.trace) {
    compare_digests(a, b, options, comparison);
    if (comparison.outcome == Outcome::kSame) add_later_passes(a, b, options, comparison);
    return comparison;
  }
  const Domain domain = intersection(domain_of(a), domain_of(b));
  if (comparison.coverage == Coverage::kExhaustive) {
    compare_traces(a, b, InputView::of(AllInputs(a.from, domain)), options, comparison);
  } else {
    // A domain adds its own ends to the directed inputs.
    const auto ran_ends = [&](const Result& one) {
      return one.coverage == Coverage::kExhaustive || domain_of(one) == domain;
    };
    // A rule that refuses has a subset of the other's inputs.
    const Rule& sparser = (a.rule.rule.refuse == Refuse::kNone ? b : a).rule.rule;
    const DirectedInputs directed(
        a.from, a.to, ran_ends(a) && ran_ends(b) ? domain : whole_domain(a.from), sparser);
    compare_traces(a, b, InputView::of(directed), options, comparison);
  }
  if (comparison.inputs == 0) {
    comparison.outcome = Outcome::kUnknown;
    comparison.message = "no input that both were checked on is in the domain";
    return comparison;
  }
  add_later_passes(a, b, options, comparison);
  if (domain != whole_domain(a.from) || options.domain) {
    comparison.message +=
        comparison.message.empty() ? "within a domain only" : "; within a domain only";
  }
  return comparison;
}

}  // namespace castcheck
