// While all inputs are directed ones, they fill a table. From the first other one on, all results
// are kept as spans, and judged a batch at a time. A sweep of a narrowing cast is one batch.
#include "harness/vectors/verify.hpp"

#include "generators/all_inputs.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/engine/diagnose.hpp"
#include "harness/system/stopwatch.hpp"
#include "harness/vectors/directed_table.hpp"
#include "oracles/numbers.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// The terms of adjacent ranges telescope, so their sum tells whether ranges tile a domain.
std::uint64_t tile(std::uint64_t first, std::uint64_t last) { return mix(last + 1) - mix(first); }

class Verifier {
 public:
  Verifier(const Cast& cast, Result& result)
      : cast_(cast),
        result_(result),
        conversion_(cast.conversion()),
        layout_{
            cast.to.is_integer() && cast.to.is_signed ? Layout::Kind::kSigned : Layout::Kind::kCode,
            cast.to.storage_bytes()},
        directed_(directed_inputs(cast)),
        table_(directed_, layout_),
        spans_(cast.from.bits()) {}

  void add(std::span<const Reading> readings) {
    const std::uint64_t mask = ~low_bits(cast_.to.padding_bits);
    for (const auto& [input, raw] : readings) {
      if (!cast_.domain_text.empty() && !contains(cast_.domain, input)) {
        ++outside_;
        continue;
      }
      if (!has_spans_ && table_.add(input, raw & mask, arbiter_)) continue;
      if (!has_spans_) leave_table();
      add_span(input, raw & mask);
    }
  }

  void conclude() {
    if (!has_spans_ && table_.is_complete()) {
      const Observed all = table_.recording().observed(cast_.to);
      tallies_ = judge_all(conversion_, directed_, all);
      result_.coverage = coverage_for(cast_, /*directed_only=*/true);
      report(all, all);
      return;
    }
    if (!has_spans_) leave_table();
    judge_spans();
    if (tallies_[0].inputs() == 0)
      throw Error("there are no results{}", outside_ == 0 ? "" : " in the domain");
    const Observed batch = observe_spans();
    const bool holds_directed = directed_met_ == directed_.size();
    if (holds_directed) result_.coverage = Coverage::kDirected;
    if (tiles_domain()) result_.coverage = Coverage::kExhaustive;
    report(holds_directed && batches_ == 0 ? at_directed(batch) : batch, batch);
  }

 private:
  Claim claim(std::size_t rule) const { return {cast_.from, cast_.to, conversion_.rules[rule]}; }
  Output output(std::uint64_t raw) const { return read_output(layout_, raw, cast_.to); }

  // The output that more rules reject.
  std::uint64_t worse(std::uint64_t input, std::uint64_t a, std::uint64_t b) {
    bool only_a = false;
    bool only_b = false;
    const Value value = decode(cast_.from, input);
    for (std::size_t rule = 0; rule < conversion_.rules.size(); ++rule) {
      const bool rejects_a = !claim(rule).accepts(value, output(a));
      if (rejects_a == claim(rule).accepts(value, output(b))) (rejects_a ? only_a : only_b) = true;
    }
    if (only_a && only_b) {
      throw Error(
          "the input {} gives both {} and {}, which are right by different rules; choose "
          "one with --rule",
          code_text(cast_.from, input), word_text(cast_.to, a), word_text(cast_.to, b));
    }
    if (only_a == only_b) return std::min(a, b);
    unsteady_ = std::min(input, unsteady_.value_or(input));
    return only_a ? a : b;
  }

  void leave_table() {
    has_spans_ = true;
    table_.each([&](std::uint64_t input, std::uint64_t raw) { add_span(input, raw); });
  }

  void add_span(std::uint64_t input, std::uint64_t raw) {
    if (spans_.add(input, raw)) return;
    const Tallies before = tallies_;
    judge_spans();
    const Observed batch = observe_spans();
    ++batches_;
    for (std::size_t rule = 0; rule < conversion_.rules.size(); ++rule) {
      if (tallies_[rule].mismatches() != before[rule].mismatches()) explain(rule, batch, batch);
    }
    spans_.clear();
    spans_.add(input, raw);
  }

  // Up to 32 bits, inputs are numbered as in an exhaustive check, which gives its digest.
  void judge_spans() {
    spans_.sort(arbiter_);
    if (spans_.size() == 0) return;
    may_repeat_ = may_repeat_ || (batches_ != 0 && spans_.all().front().first <= highest_);
    highest_ = std::max(highest_, spans_.all().back().last);
    meet_directed();
    if (cast_.from.bits() > kMaxExhaustiveBits) {
      judge_in(spans_);
    } else {
      judge_in(AllInputs(cast_.from, cast_.domain));
    }
  }

  // Scattered inputs each need the oracle, whose results are slow to pass through memory.
  template <InputSet Inputs>
  [[gnu::flatten, gnu::noinline]] void judge_in(const Inputs& inputs) {
    Judge judge(conversion_, inputs, tallies_);
    std::uint64_t tiling = tiling_;
    for (const auto& [first, last, raw] : spans_.all()) {
      const std::uint64_t end = inputs.count_through(last);
      judge.add(end - (last - first + 1), end, output(raw));
      tiling += tile(first, last);
    }
    tiling_ = tiling;
  }

  // Moves on to the first directed input that the spans lack.
  void meet_directed() {
    while (directed_met_ < directed_.size()) {
      const std::uint64_t input = directed_.at(directed_met_);
      const std::uint64_t through = spans_.count_through(input);
      if (through == 0) return;
      const std::uint64_t last = spans_.span_at(through - 1).first.last;
      if (last < input) return;
      directed_met_ = last == input ? directed_met_ + 1 : directed_.count_through(last);
    }
  }

  Observed observe_spans() const {
    return {InputView::of(spans_), [this](std::uint64_t begin, std::uint64_t limit) {
              const auto [raw, end] = spans_.run_from(begin, limit);
              return Run{begin, end, output(raw)};
            }};
  }

  Observed at_directed(const Observed& batch) const {
    return {
        InputView::of(directed_), [&](std::uint64_t begin, std::uint64_t limit) {
          const auto [span, end] = spans_.span_at(batch.inputs.count_below(directed_.at(begin)));
          return Run{begin, std::min(limit, directed_.count_through(span.last)), output(span.raw)};
        }};
  }

  bool tiles_domain() const {
    std::uint64_t whole = 0;
    for (const auto& [first, last] : cast_.domain) whole += tile(first, last);
    return cast_.from.bits() <= kMaxExhaustiveBits && whole == tiling_ &&
           tallies_[0].inputs() == AllInputs(cast_.from, cast_.domain).size();
  }

  // Returns formats and a rule by which all outputs are right, unless these are only some.
  std::optional<Claim> explain(std::size_t rule, const Observed& evidence, const Observed& all) {
    const Diagnoser diagnoser(claim(rule), layout_.kind, evidence, batches_ == 0 ? &all : nullptr);
    for (const Finding& finding : diagnoser.findings(diagnoser.attribute(all, 0, all.inputs.size)))
      add_finding(findings_[rule], cast_.from, finding);
    return diagnoser.exact_fit();
  }

  // `all` is the last batch, or the table.
  void report(const Observed& evidence, const Observed& all) {
    const std::size_t rule = best_rule(tallies_, conversion_.rules.size());
    const Tally& tally = result_.tally = tallies_[rule];
    result_.rule = cast_.rules[rule];
    result_.layout = layout_;
    result_.directed_version = kDirectedVersion;
    result_.passes = {{std::string(kFilePass), "", tally.inputs(), tally.mismatches()}};
    result_.verdict = tally.mismatches() == 0 ? Verdict::kPass : Verdict::kFail;
    result_.message = remarks();
    if (batches_ == 0) result_.probes = probe(claim(rule), evidence, {0, evidence.inputs.size});
    if (tally.mismatches() == 0) return;

    const std::optional<Claim> fit = explain(rule, evidence, all);
    if (fit) result_.fits = options_for(claim(rule), *fit);
    for (const ClassTally& one : tally.classes) {
      for (const Mismatch& mismatch : one.examples.items())
        result_.examples.push_back(example_of(claim(rule), mismatch));
    }
    for (const Finding& finding : findings_[rule]) {
      result_.diagnosis.push_back({finding.cause, finding.tally.extent.count(), finding.text(),
                                   ranges_of(finding.tally.extent, all.inputs),
                                   example_of(claim(rule), finding.tally.example), "",
                                   finding.symptoms, finding.tally.severity});
    }
  }

  // Which inputs earlier batches had is not kept, so a range of them stands for all its codes.
  std::vector<CountedRange> ranges_of(const Extent& extent, const InputView& last_batch) const {
    const InputView codes{0, {}, [](std::uint64_t code) { return code + 1; }};
    std::vector<CountedRange> ranges =
        extent.ranges(cast_.from, batches_ == 0 ? last_batch : codes);
    for (CountedRange& range : ranges) range.inputs = std::max(range.inputs, range.count);
    return ranges;
  }

  std::string remarks() const {
    std::vector<std::string> all;
    if (result_.coverage == Coverage::kSampled) {
      all.push_back(fmt::format(
          "the results lack some of the {} inputs that `castcheck vectors` writes{}",
          count_text(directed_.size()), may_repeat_ ? ", or have them out of order" : ""));
    }
    if (may_repeat_ && result_.coverage != Coverage::kExhaustive)
      all.emplace_back("they are many and unsorted, so an input that comes twice may count twice");
    if (outside_ != 0)
      all.push_back(
          fmt::format("{} line(s) outside the domain are left out", count_text(outside_)));
    if (unsteady_) {
      all.push_back(fmt::format("the input {} has both a right and a wrong result",
                                code_text(cast_.from, *unsteady_)));
    }
    return fmt::format("{}", fmt::join(all, "; "));
  }

  const Cast& cast_;
  Result& result_;
  Conversion conversion_;
  Layout layout_;
  DirectedInputs directed_;
  DirectedTable table_;
  Spans spans_;
  Arbiter arbiter_ = std::bind_front(&Verifier::worse, this);

  Tallies tallies_;
  std::array<std::vector<Finding>, kMaxRules> findings_;
  bool has_spans_ = false;
  std::uint64_t batches_ = 0;  // Before the one in spans_.
  std::uint64_t directed_met_ = 0;
  std::uint64_t tiling_ = 0;
  std::uint64_t highest_ = 0;
  bool may_repeat_ = false;
  std::uint64_t outside_ = 0;
  std::optional<std::uint64_t> unsteady_;
};

}  // namespace

void require_plain(Operation operation) {
  if (operation != Operation::kCast)
    throw Error(
        "block, complex and stochastic casts have no vectors; `castcheck check` takes them");
}

void require_plain(const Cast& cast) {
  require_plain(cast.operation);
  if (cast.conversion().refuses())
    throw Error("the rule has inputs refused by a throw, which a line of text cannot show");
}

Result verify(const Cast& cast, const VerifyOptions& options) {
  const Stopwatch stopwatch;
  Result result = blank_result(cast, Coverage::kSampled);
  try {
    require_plain(cast);
    LineReader reader(cast.source.file, cast.from, cast.to, options.columns);
    Verifier verifier(cast, result);
    for (auto readings = reader.next(); !readings.empty(); readings = reader.next())
      verifier.add(readings);
    verifier.conclude();
    if (result.verdict == Verdict::kPass && result.coverage > options.required) {
      throw Error("all {} results are right, but their coverage is {}, not {}",
                  count_text(result.tally.inputs()), kCoverageNames[result.coverage],
                  kCoverageNames[options.required]);
    }
    // A file is not shared out: each shard reads all of it, and the merge takes the first.
    if (result.shard) {
      result.shard->whole = std::exchange(result.coverage, Coverage::kShard);
      result.shard->sources = digest_text(result.tally.digest);
    }
  } catch (const Error& error) {
    result = blank_result(cast, Coverage::kSampled);
    result.message = error.what();
  }
  result.device_name = "a file of results";
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace castcheck
