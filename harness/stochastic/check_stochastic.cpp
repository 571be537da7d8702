#include "harness/stochastic/check_stochastic.hpp"

#include "harness/build/adapter_source.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/operations/passes.hpp"
#include "harness/operations/run_grid.hpp"
#include "harness/stochastic/unit_check.hpp"
#include "harness/system/shared_array.hpp"
#include "oracles/numbers.hpp"

namespace castcheck {
namespace stochastic {
namespace {

class StochasticGrid : public Grid {
 public:
  StochasticGrid(const Cast& cast, bool is_full, std::unique_ptr<Rounder> rounder)
      : cast_(cast),
        claim_{cast.from, cast.to, cast.rules.front().rule},
        plan_(cast, is_full),
        noise_(plan_, claim_.rule.random_bits),
        rounder_(std::move(rounder)) {}

  std::uint64_t units() const override { return plan_.units(); }

  // Where no rule was given, the inputs on which the candidates differ choose among them. Wrong
  // odds only break a tie, or a subject that overflows too rarely would be taken to saturate.
  bool has_preview() const override { return cast_.rules.size() > 1; }

  void preview(std::uint64_t unit, Calls& calls) override {
    if (unit != 0) return;
    std::vector<std::uint64_t> beyond;
    std::ranges::copy_if(plan_.few(), std::back_inserter(beyond), [&](std::uint64_t code) {
      const Reason reason =
          neighbours_of(decode(cast_.from, code), cast_.to, claim_.rule).outer.reason;
      return reason == Reason::kOverflow || reason == Reason::kInfinity;
    });
    for (std::size_t i = 0; i < cast_.rules.size(); ++i) {
      wrong_by_rule_[i] = count_wrong(
          {plan_, noise_, *rounder_, calls, {cast_.from, cast_.to, cast_.rules[i].rule}}, beyond);
    }
  }

  void learn(Result& result) override {
    result.rule = cast_.rules[std::ranges::min_element(wrong_by_rule_) - wrong_by_rule_.begin()];
    claim_.rule = result.rule.rule;
  }

  void run(std::uint64_t unit, Calls& calls, Ledger& ledger) override {
    odds_[unit] = check_unit({plan_, noise_, *rounder_, calls, claim_}, plan_.unit(unit),
                             cast_.domain, ledger);
  }

  Worded word(const Case& one) const override { return stochastic::word(claim_, one); }

  std::pair<Cause, std::string> symptom(const Case& first) const override {
    return describe(Complaint::of(first).fault);
  }

  std::vector<std::string> options(const Case& first) const override {
    if (Complaint::of(first).stage == Stage::kRepeat)
      return {"--input", code_text(cast_.from, first.operands[0])};
    if (cast_.domain_text.empty()) return {};
    return {"--domain=" + cast_.domain_text};
  }

  void conclude(Result& result) override {
    Odds& odds = result.odds.emplace(Odds{plan_.enumerates, plan_.has_every_input(), plan_.draws});
    if (const auto& gap = plan_.gap()) odds.gap_size = gap->last - gap->first + 1;
    for (const Odds& one : odds_) odds.merge(one);
    if (!result.shard) result.coverage = plan_.coverage;
    steady_digest(result);
  }

 private:
  const Cast& cast_;
  Claim claim_;
  Plan plan_;
  Noise noise_;
  std::unique_ptr<Rounder> rounder_;
  SharedArray<WrongInputs> wrong_by_rule_{cast_.rules.size()};
  SharedArray<Odds> odds_{plan_.units()};
};

}  // namespace
}  // namespace stochastic

Coverage stochastic_effort(const Cast& cast, bool directed_only) {
  const bool is_less = directed_only && !stochastic::Reach(cast, /*is_full=*/false).repeats_all;
  return is_less ? Coverage::kDirected : Coverage::kExhaustive;
}

Coverage stochastic_coverage(const Cast& cast, Coverage effort) {
  return stochastic::Reach(cast, effort == Coverage::kExhaustive).coverage;
}

void check_stochastic(const Cast& cast, std::span<const Adapter> adapters, Coverage effort,
                      const WorkerPool& pool, Result& result) {
  require_main_build(adapters,
                     fmt::format("{}; with --random-bits, `r` is a {}", calling_convention(cast),
                                 cast.is_array ? "const uint32_t*" : "uint32_t"),
                     result);
  std::map<const Adapter*, Subject> loaded;
  const auto has_cast = [&](std::size_t i) {
    const std::optional<Subject> subject = inspect(cast, adapters[i], pool);
    return subject && loaded.emplace(&adapters[i], *subject).second;
  };
  const std::vector<const Adapter*> passes = choose_passes(cast, adapters, has_cast, result);
  if (passes.empty()) return;
  std::vector<Subject> subjects;
  subjects.reserve(passes.size());
  for (const Adapter* pass : passes) subjects.push_back(loaded.at(pass));
  stochastic::StochasticGrid grid(cast, effort == Coverage::kExhaustive,
                                  adapters.front().callback
                                      ? stochastic::callback_rounder(subjects.front())
                                      : stochastic::compiled_rounder(subjects));
  run_grid(grid, cast, passes, effort, stochastic_effort(cast, is_slow(cast)), pool, result);
}

void steady_digest(Result& result) {
  if (!result.odds || result.rule.rule.random_bits != 0) return;
  std::uint64_t& digest = result.tally.digest = 0;
  for (const Diagnosis& one : result.diagnosis) {
    // A fault near the limit of detection shows in one pass or another.
    if (one.cause != Cause::kEnvironment)
      digest += mix(std::hash<std::string_view>{}(kCauseNames[one.cause]));
  }
  for (std::size_t i = 0; i < result.tally.classes.size(); ++i)
    digest += result.tally.classes[i].mismatches == 0 ? 0 : mix(i);
}

}  // namespace castcheck
