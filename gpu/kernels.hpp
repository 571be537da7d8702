// The kernels. A Subject has an Input type, an unsigned Word of the same size, and the device
// functions type() and one(x, out, i), which stores the result for x as element i of out.
// The host refuses a result of over 8 bytes before it runs any input.
#pragma once

#include "gpu/interface.hpp"
#include "gpu/runtime.hpp"

namespace castcheck::gpu {

// The consecutive inputs that one thread searches for steps.
inline constexpr std::uint32_t kSpan = 2048;

// Every thread adds the inputs it ran to `visited`, so a kernel that fell short cannot pass.
struct Counters {
  unsigned visited = 0;
  unsigned steps = 0;
  ComparisonCounts comparison;
};

__device__ inline std::uint32_t thread_index() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

template <class Subject>
__device__ std::uint64_t run_subject(std::uint32_t code, int padding_bits) {
  const auto word = static_cast<typename Subject::Word>(code << padding_bits);
  std::uint64_t raw = 0;
  Subject::one(__builtin_bit_cast(typename Subject::Input, word), reinterpret_cast<char*>(&raw), 0);
  return raw;
}

template <class Subject>
__global__ void type_kernel(int* type) {
  *type = Subject::type();
}

template <class Subject>
__global__ void convert_kernel(const typename Subject::Input* in, char* out, std::uint32_t count,
                               Counters* counters) {
  const std::uint32_t i = thread_index();
  if (i >= count) return;
  Subject::one(in[i], out, i);
  atomicAdd(&counters->visited, 1U);
}

template <class Subject>
__global__ void compare_kernel(Comparison comparison, std::uint64_t* raws, Counters* counters) {
  const std::uint32_t code = thread_index();
  if (code > low_bits(comparison.from.bits())) return;
  const std::uint64_t raw = run_subject<Subject>(code, comparison.from.padding_bits);
  raws[code] = raw;
  const Output got = read_output(comparison.layout, raw, comparison.to);
  for (int rule = 0; rule < comparison.rule_count; ++rule) {
    const Expected expected = expect(comparison.from, code, comparison.to, comparison.rules[rule]);
    if (!accepts(expected, got, comparison.to)) {
      atomicAdd(&counters->comparison.mismatches[rule], 1U);
    }
  }
  atomicAdd(&counters->visited, 1U);
}

// A thread always reports its first output, in `heads`. Comparing with its own result for the input
// before would hide a fault that depends on the thread.
template <class Subject>
__global__ void steps_kernel(StepSearch search, RawStep* heads, RawStep* steps,
                             Counters* counters) {
  const std::uint32_t begin = thread_index() * kSpan;
  if (begin >= search.count) return;
  const std::uint32_t length = search.count - begin < kSpan ? search.count - begin : kSpan;
  std::uint64_t previous = 0;
  bool full = false;
  std::uint32_t i = 0;
  for (; i < length; ++i) {
    const std::uint32_t code = search.first + begin + i;
    const std::uint64_t raw = run_subject<Subject>(code, search.padding_bits) & search.output_mask;
    if (i == 0) {
      heads[thread_index()] = {code, raw};
    } else if (raw != previous && !full) {
      const unsigned slot = atomicAdd(&counters->steps, 1U);
      full = slot >= search.capacity;
      if (!full) steps[slot] = {code, raw};
    }
    previous = raw;
  }
  atomicAdd(&counters->visited, i);
}

}  // namespace castcheck::gpu
