#include "oracles/observed.hpp"

namespace castcheck {
namespace {

// The last step at or below a word.
std::uint64_t step_index(const Ramp& ramp, std::uint64_t word) {
  if (ramp.steps == 1) return 0;
  const std::uint64_t offset = word - ramp.first.input;
  if (offset < ramp.lengths[0]) return 0;
  if (ramp.steps == 2) return 1;
  const std::uint64_t period = ramp.lengths[0] + ramp.lengths[1];
  return std::min(ramp.steps - 1,
                  (offset / period * 2) + (offset % period < ramp.lengths[0] ? 0 : 1));
}

}  // namespace

Observed observe(std::span<const Ramp> trace, const Format& from, const Format& to,
                 const InputView& inputs) {
  return {inputs, [=](std::uint64_t begin, std::uint64_t limit) {
            const std::uint64_t word = from.word(inputs.at(begin));
            const auto next = std::ranges::upper_bound(
                trace, word, {}, [](const Ramp& ramp) { return ramp.first.input; });
            const Ramp& ramp = next[-1];
            const std::uint64_t step = step_index(ramp, word);
            Run run{begin, limit, ramp.at(step).output};
            if (run.output.kind == Output::Kind::kCode) run.output.bits >>= to.padding_bits;
            if (step + 1 < ramp.steps || next != trace.end()) {
              const Step after = step + 1 < ramp.steps ? ramp.at(step + 1) : next->first;
              run.end =
                  std::min(limit, inputs.count_through((after.input - 1) >> from.padding_bits));
            }
            return run;
          }};
}

}  // namespace castcheck
