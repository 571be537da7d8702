// What the host asks of the kernels. Plain data: a GPU adapter is built by another compiler.
#pragma once

#include <cstddef>
#include <cstdint>

#include "oracles/output.hpp"
#include "oracles/rule.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot index a std::array.
namespace castcheck::gpu {

// Compare the outputs for every code of a source of up to 16 bits with the oracle.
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

// The consecutive codes that one thread searches for steps.
inline constexpr std::uint32_t kSpan = 4096;
// A search starts with the fewest codes, and grows by this factor up to the most. Those make 2^18
// threads, enough to fill an H100.
inline constexpr std::uint32_t kFewestCodes = 1 << 22;
inline constexpr std::uint32_t kGrowth = 16;
inline constexpr std::uint32_t kMostCodes = 1 << 30;
inline constexpr std::uint32_t kStepCapacity = 1 << 18;

// Run the subject on some spans of codes from `first` on, and note where its output changes.
struct StepSearch {
  std::uint32_t first = 0;
  std::uint32_t spans = 0;
  std::uint64_t output_mask = 0;  // Bits outside it are ignored.
};
// What one thread did.
struct Span {
  std::uint64_t raw;  // Its first output.
  std::uint32_t first;
  std::uint32_t visited;
};
struct RawStep {
  std::uint64_t input;
  std::uint64_t raw;
};

// Each call throws if the runtime fails, and aborts if the subject traps.
struct Kernels {
  // For a source of up to 16 bits.
  ComparisonCounts (*compare)(const Comparison& comparison, const std::uint64_t* raws);
  // For a source in 32 bits. Writes the spans, and in any order the steps inside them, and returns
  // the number of steps. If that is over kStepCapacity, it writes nothing.
  std::uint32_t (*find_steps)(const StepSearch& search, Span* spans, RawStep* steps);
};

struct DeviceInfo {
  char name[256];
  char architecture[256];  // Empty if there is no device; `name` then says why.
};

}  // namespace castcheck::gpu
// NOLINTEND(modernize-avoid-c-arrays)
