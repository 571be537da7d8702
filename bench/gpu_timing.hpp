// bench/gpu.cpp appends this to the adapter of one cast.
#pragma once

#include <vector>

#include "gpu/launcher.hpp"

namespace castcheck::gpu {

// The least that runs the subject on the same inputs: its outputs only go into a checksum.
template <class Subject>
__global__ void __launch_bounds__(kBlock)
    floor_kernel(StepSearch search, Span* spans, RawStep* /*steps*/, Counters* /*counters*/) {
  using Raw = RawOf<sizeof(Subject::result())>;
  const std::uint32_t thread = thread_index();
  if (thread >= search.spans) return;
  Span span{0, search.first + (thread * kSpan), 0};
  Raw sum = 0;
#pragma unroll 1
  for (; span.visited < kSpan; span.visited += kTile) {
    Raw raws[kTile];
    run_tile<Subject>(span.first + span.visited, raws);
#pragma unroll
    for (const Raw raw : raws) sum ^= raw;
  }
  span.raw = sum;
  spans[thread] = span;
}

// The milliseconds in the kernel for all 2^32 codes, in launches that grow as a check's do.
template <class Subject>
double time_kernel(bool is_floor) {
  const auto kernel = is_floor ? floor_kernel<Subject> : steps_kernel<Subject>;
  hipEvent_t start{};
  hipEvent_t stop{};
  require(hipEventCreate(&start), "make an event");
  require(hipEventCreate(&stop), "make an event");
  double total = 0;
  std::uint64_t count = kFewestCodes;
  for (std::uint64_t first = 0, end = std::uint64_t{1} << 32; first < end;) {
    const auto spans =
        static_cast<std::uint32_t>((end - first < count ? end - first : count) / kSpan);
    const StepSearch search{static_cast<std::uint32_t>(first), spans, ~std::uint64_t{0}};
    auto* found = first_buffer.zeroed<Span>(spans);
    auto* steps = second_buffer.zeroed<RawStep>(kStepCapacity);
    auto* counters = counter_buffer.zeroed<Counters>(1);
    require(hipEventRecord(start), "record an event");
    hipLaunchKernelGGL(kernel, blocks_for(spans), kBlock, 0, nullptr, search, found, steps,
                       counters);
    require(hipGetLastError(), "launch a kernel");  // Before ROCm 7, the next call clears it.
    require(hipEventRecord(stop), "record an event");
    await_kernel();
    float milliseconds = 0;
    require(hipEventElapsedTime(&milliseconds, start, stop), "read an event");
    std::vector<Span> done(spans);
    first_buffer.read(done.data(), spans);
    for (const Span& span : done) {
      if (span.visited != kSpan)
        throw RuntimeError("%s", "a kernel stopped short; the cast may have too many steps");
    }
    total += milliseconds;
    first += count;
    if (count < kMostCodes) count *= kGrowth;
  }
  require(hipEventDestroy(start), "free an event");
  require(hipEventDestroy(stop), "free an event");
  return total;
}

}  // namespace castcheck::gpu

CASTCHECK_EXPORT double castcheck_time(bool is_floor) {
  return castcheck::gpu::time_kernel<castcheck_0_subject>(is_floor);
}
