// A trace is what a subject returned, as the places where its output changes. Conversions step
// evenly, so a trace packs into a few ramps: the 65,000 steps from f32 to bf16 make under ten.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "oracles/output.hpp"

namespace castcheck {

// The output from `input` up to the next step.
struct Step {
  std::uint64_t input = 0;
  Output output;

  bool operator==(const Step&) const = default;
};

// Steps whose outputs rise by `stride` and whose lengths alternate, as ties-to-even makes them.
struct Ramp {
  Step first;
  std::uint64_t steps = 1;
  std::array<std::uint64_t, 2> lengths{};
  std::uint64_t stride = 0;  // Modulo 2^64.

  constexpr Step at(std::uint64_t k) const {
    return {first.input + ((k + 1) / 2 * lengths[0]) + (k / 2 * lengths[1]),
            {first.output.bits + (k * stride), first.output.kind}};
  }
};

// Appends a step above all earlier ones. A step that repeats the last output adds nothing.
inline void append(std::vector<Ramp>& trace, const Step& step) {
  if (!trace.empty()) {
    Ramp longer = trace.back();
    const Step last = longer.at(longer.steps - 1);
    if (step.output == last.output) return;
    if (longer.steps == 1) longer.stride = step.output.bits - last.output.bits;
    if (longer.steps <= 2) longer.lengths[longer.steps - 1] = step.input - last.input;
    if (longer.at(longer.steps++) == step) {
      trace.back() = longer;
      return;
    }
  }
  trace.push_back({.first = step});
}

// Packs a ramp's steps anew, so that the seam leaves no mark.
inline void append_ramp(std::vector<Ramp>& trace, const Ramp& ramp) {
  for (std::uint64_t k = 0; k < ramp.steps; ++k) append(trace, ramp.at(k));
}

}  // namespace castcheck
