// The calls to try in place of one that fails: better aligned, shorter, or with simpler inputs.
// Each is simpler than the last, so shrinking ends.
#pragma once

#include <span>
#include <vector>

#include "generators/hard_cases.hpp"
#include "oracles/call.hpp"
#include "oracles/domain.hpp"

namespace castcheck {

// The input that a failure is laid to.
struct Suspect {
  std::size_t index = 0;
  bool is_known = false;  // Else any input may be the one.
};

inline void add_aligned(const Call& call, std::vector<Call>& calls) {
  const auto [input_offset, output_offset, route] = call.manner;
  const auto add = [&](std::uint8_t in, std::uint8_t out, Route way) {
    calls.push_back({call.inputs, {in, out, way}});
  };
  if (call.manner != Manner{}) add(0, 0, Route::kWhole);
  if (route != Route::kWhole) add(input_offset, output_offset, Route::kWhole);
  for (std::uint8_t offset = 0; offset < input_offset; ++offset) add(offset, output_offset, route);
  for (std::uint8_t offset = 0; offset < output_offset; ++offset) add(input_offset, offset, route);
}

inline void add_shorter(const Call& call, Suspect suspect, std::vector<Call>& calls) {
  constexpr std::size_t kShort = 70;  // Up to here every length is tried.
  const std::size_t size = call.inputs.size();
  const auto add_part = [&](std::size_t first, std::size_t length) {
    const auto part = std::span(call.inputs).subspan(first, length);
    calls.push_back({{part.begin(), part.end()}, call.manner});
  };
  for (std::size_t i = 0; size > 1 && !suspect.is_known && i < size; ++i) add_part(i, 1);
  for (std::size_t length = 1; length < size;
       length += length < kShort ? 1 : std::min(length, (size - length + 1) / 2)) {
    calls.push_back({std::vector(length, call.inputs[suspect.index]), call.manner});
    add_part(std::min(suspect.index, size - length), length);
    add_part(0, length);
    add_part(size - length, length);
  }
}

// All the suspect's neighbours at once, and then each distinct input wherever it stands.
inline void add_plainer(const Format& from, const Domain& domain, const Call& call,
                        std::size_t suspect, std::vector<Call>& calls) {
  const std::vector<std::uint64_t>& inputs = call.inputs;
  const auto simpler = [&](std::uint64_t code) {
    std::vector<std::uint64_t> codes = simpler_inputs(from, code);
    std::erase_if(codes, [&](std::uint64_t one) { return !contains(domain, one); });
    return codes;
  };
  const std::uint64_t least =
      std::ranges::min(inputs, {}, [&](std::uint64_t code) { return complexity(from, code); });
  const std::vector<std::uint64_t> fillers = simpler(least);
  Call alone{std::vector(inputs.size(), fillers.empty() ? least : fillers.front()), call.manner};
  alone.inputs[suspect] = inputs[suspect];
  if (alone != call) calls.push_back(alone);
  std::vector<std::uint64_t> seen;
  for (std::size_t i = 0; i < inputs.size() && seen.size() < 4; ++i) {
    const std::uint64_t code = inputs[(suspect + i) % inputs.size()];
    if (std::ranges::count(seen, code) != 0) continue;
    seen.push_back(code);
    for (const std::uint64_t other : simpler(code)) {
      std::ranges::replace(calls.emplace_back(call).inputs, code, other);
    }
  }
}

inline std::vector<Call> simpler_calls(const Format& from, const Domain& domain, const Call& call,
                                       Suspect suspect = {}) {
  std::vector<Call> calls;
  add_aligned(call, calls);
  add_shorter(call, suspect, calls);
  add_plainer(from, domain, call, suspect.index, calls);
  return calls;
}

}  // namespace castcheck
