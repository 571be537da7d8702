#include "harness/fuzz/shrink.hpp"

#include "generators/simpler_calls.hpp"

namespace castcheck {
namespace {

using namespace std::chrono_literals;

// Each step that still hangs costs a timeout, so a short one stands in until the last run.
constexpr double kTrialTimeout = 0.2;
constexpr auto kBudget = 3s;

std::vector<Call> simpler_than(const Flaw& flaw, const Cast& cast) {
  // Only a wrong output says which input it belongs to.
  const bool is_known = flaw.kind == Flaw::Kind::kWrong;
  return simpler_calls(call_format(cast), call_domain(cast), flaw.call, {flaw.index, is_known});
}

}  // namespace

std::optional<Flaw> shrink(const Instrumented& build, const Flaw& flaw,
                           const Instrumented::Inspect& inspect,
                           const std::function<bool(const Flaw&)>& allows) {
  const auto first_among = [&](std::span<const Call> calls, const RunnerOptions& options) {
    std::optional<Flaw> found;
    const auto deadline = std::chrono::steady_clock::now() + kBudget;
    build.run(calls, options, inspect, [&](const Flaw& other) {
      if (other.is_like(flaw) && (!allows || allows(other))) {
        found = other;
      }
      return !found && std::chrono::steady_clock::now() < deadline;
    });
    return found;
  };
  const RunnerOptions trial{.timeout_seconds = std::min(build.timeout_seconds, kTrialTimeout)};
  const RunnerOptions in_earnest{.timeout_seconds = build.timeout_seconds, .names_lines = true};
  const auto deadline = std::chrono::steady_clock::now() + kBudget;
  Flaw best = flaw;
  while (std::chrono::steady_clock::now() < deadline) {
    const std::optional<Flaw> simpler = first_among(simpler_than(best, build.subject.cast), trial);
    if (!simpler) break;
    best = *simpler;
  }
  const std::optional<Flaw> again = first_among({&best.call, 1}, in_earnest);
  return again || best.call == flaw.call ? again : first_among({&flaw.call, 1}, in_earnest);
}

}  // namespace castcheck
