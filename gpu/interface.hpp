// What the host asks of the kernels. Plain data: a GPU adapter is built by another compiler.
#pragma once

#include <cstddef>
#include <cstdint>

#include "oracles/output.hpp"
#include "oracles/rule.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot index a std::array.
namespace castcheck::gpu {

// Run the subject on every code of a source of up to 16 bits, and compare on the device.
struct Comparison {
  Format from;
  Format to;
  Layout layout;
  Rule rules[kMaxRules];
  int rule_count = 0;
};
struct ComparisonCounts {
  unsigned mismatches[kMaxRules] = {};
};

// Run the subject on the codes [first, first + count), and note where its output changes.
struct StepSearch {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  int padding_bits = 0;           // Of the source.
  std::uint64_t output_mask = 0;  // Bits outside it are ignored.
  std::uint32_t capacity = 0;
};
struct RawStep {
  std::uint64_t input;
  std::uint64_t raw;
};

// Each call throws std::runtime_error if the runtime fails, and aborts if the subject traps.
struct Kernels {
  // Writes each code's raw output to `raws`.
  ComparisonCounts (*compare)(const Comparison& comparison, std::uint64_t* raws);
  // Writes the steps in order and returns how many, or returns 0 if they exceed the capacity.
  std::size_t (*find_steps)(const StepSearch& search, RawStep* steps);
};

struct DeviceInfo {
  char name[256];
  char architecture[256];  // Empty if there is no device; `name` then says why.
};

}  // namespace castcheck::gpu
// NOLINTEND(modernize-avoid-c-arrays)
