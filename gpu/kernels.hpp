// The kernels. No thread waits for another or reads what another wrote, so neither the width of a
// warp nor the order of threads matters.
//
// A Subject has an Input type, an unsigned Word of the same size, its kPaddingBits, and the device
// functions type(), result() for its C++ type, and one(in, n, i, out, slot), which stores the
// result for in[i] as element `slot` of out. The host refuses a result of over 8 bytes before it
// runs any input.
#pragma once

#include <hip/hip_runtime.h>

#include <type_traits>

#include "gpu/interface.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot index a std::array.
namespace castcheck::gpu {

inline constexpr std::uint32_t kBlock = 128;
// The outputs that a thread holds in registers, and tests for a change at once.
inline constexpr std::uint32_t kTile = 16;

struct Counters {
  unsigned visited = 0;
  unsigned steps = 0;
  int type = 0;
  ComparisonCounts comparison;
};

__device__ inline std::uint32_t thread_index() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

// `singly` gives a packed form one value in all its lanes.
template <class Subject>
__global__ void __launch_bounds__(kBlock)
    convert_kernel(const typename Subject::Input* in, char* out, std::uint32_t count, bool singly,
                   Counters* counters) {
  const std::uint32_t i = thread_index();
  if (i == 0) counters->type = Subject::type();
  if (i >= count) return;
  Subject::one(singly ? in + i : in, singly ? 1 : count, singly ? 0 : i, out, i);
  atomicAdd(&counters->visited, 1U);
}

// A template only so that an adapter with no use for the oracle does not compile it.
template <class Raw>
__global__ void __launch_bounds__(kBlock)
    compare_kernel(Comparison comparison, const Raw* raws, Counters* counters) {
  const std::uint32_t code = thread_index();
  if (code > low_bits(comparison.from.bits())) return;
  const Output got = read_output(comparison.layout, raws[code], comparison.to);
#pragma unroll 1
  for (int rule = 0; rule < comparison.rule_count; ++rule) {
    const Expected expected = expect(comparison.from, code, comparison.to, comparison.rules[rule]);
    if (!accepts(expected, got, comparison.to)) {
      atomicAdd(&counters->comparison.mismatches[rule], 1U);
    }
  }
  atomicAdd(&counters->visited, 1U);
}

// To widen an output would take an instruction, which is a quarter of all that an input costs.
template <std::size_t Bytes>
using RawOf = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes <= 4, std::uint32_t, std::uint64_t>>>;

template <class Subject, class Raw>
__device__ __forceinline__ void run_tile(std::uint32_t first, Raw (&raws)[kTile]) {
  typename Subject::Input inputs[kTile];
#pragma unroll
  for (std::uint32_t k = 0; k < kTile; ++k) {
    const std::uint32_t word = (first + k) << Subject::kPaddingBits;
    inputs[k] = __builtin_bit_cast(typename Subject::Input, word);
  }
#pragma unroll
  for (std::uint32_t k = 0; k < kTile; ++k)
    Subject::one(inputs, kTile, k, reinterpret_cast<char*>(&raws[k]), 0);
}

// (a ^ b) | (a ^ c), which is one instruction on NVIDIA. Written that way, it would be merged into
// the caller's chain of ORs, and take two.
template <class Raw>
__device__ __forceinline__ Raw differing_bits(Raw a, Raw b, Raw c) {
  return a ^ ((b & c) | (~a & (b | c)));
}

// False if the buffer is full.
template <class Raw>
__device__ __forceinline__ bool note_steps(std::uint32_t first, const Raw (&raws)[kTile],
                                           Raw previous, Raw mask, RawStep* steps,
                                           Counters* counters) {
  const auto is_step = [&](std::uint32_t k) {
    return ((raws[k] ^ (k == 0 ? previous : raws[k - 1])) & mask) != 0;
  };
  unsigned count = 0;
#pragma unroll
  for (std::uint32_t k = 0; k < kTile; ++k) count += is_step(k) ? 1 : 0;
  if (count == 0) return true;
  unsigned slot = atomicAdd(&counters->steps, count);
  if (slot + count > kStepCapacity) return false;
#pragma unroll
  for (std::uint32_t k = 0; k < kTile; ++k) {
    if (is_step(k)) steps[slot++] = {first + k, static_cast<Raw>(raws[k] & mask)};
  }
  return true;
}

// The subject runs once on each input. A thread always reports its first output: comparing with its
// own result for the input before would hide a fault that depends on the thread.
template <class Subject>
__global__ void __launch_bounds__(kBlock)
    steps_kernel(StepSearch search, Span* spans, RawStep* steps, Counters* counters) {
  using Raw = RawOf<sizeof(Subject::result())>;
  const std::uint32_t thread = thread_index();
  if (thread >= search.spans) return;
  const auto mask = static_cast<Raw>(search.output_mask);
  Span span{0, search.first + (thread * kSpan), 0};
  Raw previous = 0;
  Raw forced = mask;  // The first tile counts as a change.
#pragma unroll 1
  for (; span.visited < kSpan; span.visited += kTile) {
    const std::uint32_t first = span.first + span.visited;
    Raw raws[kTile];
    run_tile<Subject>(first, raws);
    Raw changed = forced;
#pragma unroll
    for (std::uint32_t k = 0; k < kTile; k += 2)
      changed |= differing_bits(previous, raws[k], raws[k + 1]);
    // Only tf32 has bits to ignore. Elsewhere the quick test saves an instruction without the mask.
    if (__builtin_expect((sizeof(Raw) < 4 ? changed : changed & mask) == 0, 1)) continue;
    if (forced != 0) span.raw = previous = raws[0] & mask;
    if (!note_steps(first, raws, previous, mask, steps, counters)) return;
    previous = raws[kTile - 1];
    forced = 0;
  }
  spans[thread] = span;
}

}  // namespace castcheck::gpu
// NOLINTEND(modernize-avoid-c-arrays)
