#include "harness/fuzz/shrink.hpp"

#include "generators/hard_cases.hpp"

namespace castcheck {
namespace {

using namespace std::chrono_literals;

// Each step that still hangs costs a timeout, so a short one stands in until the last run.
constexpr double kTrialTimeout = 0.2;
constexpr auto kBudget = 3s;
// Up to here every shorter length is tried, and each input on its own.
constexpr std::size_t kShort = 70;

void add_shorter(const Flaw& flaw, std::vector<Call>& calls) {
  const auto& [inputs, manner] = flaw.call;
  const std::size_t size = inputs.size();
  const auto add_part = [&](std::size_t first, std::size_t length) {
    const auto part = std::span(inputs).subspan(first, length);
    calls.push_back({{part.begin(), part.end()}, manner});
  };
  // Only a wrong output says which input it belongs to.
  for (std::size_t i = 0; size > 1 && flaw.kind != Flaw::Kind::kWrong && i < size; ++i)
    add_part(i, 1);
  for (std::size_t length = 1; length < size;
       length += length < kShort ? 1 : std::min(length, (size - length + 1) / 2)) {
    calls.push_back({std::vector(length, flaw.input()), manner});
    add_part(std::min(flaw.index, size - length), length);
    add_part(0, length);
    add_part(size - length, length);
  }
}

void add_simpler(const Cast& cast, const Flaw& flaw, std::vector<Call>& calls) {
  const std::vector<std::uint64_t>& inputs = flaw.call.inputs;
  const auto simpler = [&](std::uint64_t code) {
    std::vector<std::uint64_t> codes = simpler_inputs(cast.from, code);
    std::erase_if(codes, [&](std::uint64_t one) { return !contains(cast.domain, one); });
    return codes;
  };
  const auto is_simpler = [&](std::uint64_t a, std::uint64_t b) {
    return complexity(cast.from, a) < complexity(cast.from, b);
  };
  // All the neighbours at once, and then each distinct input wherever it stands.
  const std::uint64_t least = std::ranges::min(inputs, is_simpler);
  const std::vector<std::uint64_t> fillers = simpler(least);
  const std::uint64_t filler = fillers.empty() ? least : fillers.front();
  Call alone{std::vector(inputs.size(), filler), flaw.call.manner};
  alone.inputs[flaw.index] = flaw.input();
  if (alone != flaw.call) calls.push_back(alone);
  std::vector<std::uint64_t> seen;
  for (std::size_t i = 0; i < inputs.size() && seen.size() < 4; ++i) {
    const std::uint64_t code = inputs[(flaw.index + i) % inputs.size()];
    if (std::ranges::count(seen, code) != 0) continue;
    seen.push_back(code);
    for (const std::uint64_t other : simpler(code)) {
      std::ranges::replace(calls.emplace_back(flaw.call).inputs, code, other);
    }
  }
}

std::vector<Call> simpler_calls(const Cast& cast, const Flaw& flaw) {
  std::vector<Call> calls;
  const auto [input_offset, output_offset, singly] = flaw.call.manner;
  const auto add = [&](int in, int out) {
    calls.push_back(
        {flaw.call.inputs, {static_cast<std::uint8_t>(in), static_cast<std::uint8_t>(out)}});
  };
  if (flaw.call.manner != Manner{}) add(0, 0);
  for (int offset = 0; offset < input_offset; ++offset) add(offset, output_offset);
  for (int offset = 0; offset < output_offset; ++offset) add(input_offset, offset);
  add_shorter(flaw, calls);
  add_simpler(cast, flaw, calls);
  return calls;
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
    const std::optional<Flaw> simpler = first_among(simpler_calls(build.subject.cast, best), trial);
    if (!simpler) break;
    best = *simpler;
  }
  const std::optional<Flaw> again = first_among({&best.call, 1}, in_earnest);
  return again || best.call == flaw.call ? again : first_among({&flaw.call, 1}, in_earnest);
}

}  // namespace castcheck
