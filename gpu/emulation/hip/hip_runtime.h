// For tests: the part of HIP that castcheck uses, run on the CPU one thread after another.
// EMULATED_FAULT makes the device misbehave, in one of the ways that emulates() is asked about.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

// NOLINTBEGIN: these are HIP's names.
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads)

enum hipError_t { hipSuccess, hipErrorUnknown };
enum hipMemcpyKind { hipMemcpyHostToDevice, hipMemcpyDeviceToHost };
struct hipDeviceProp_t {
  char name[256] = "CPU emulation";
  char gcnArchName[256] = "gfx000";
};
struct EmulatedIndex {
  std::uint32_t x;
};
inline EmulatedIndex blockIdx, blockDim, threadIdx;

inline bool emulates(std::string_view fault) {
  const char* chosen = std::getenv("EMULATED_FAULT");
  return chosen != nullptr && chosen == fault;
}

inline const char* hipGetErrorString(hipError_t) { return "emulated failure"; }
inline hipError_t hipGetLastError() {
  return emulates("bad-launch") ? hipErrorUnknown : hipSuccess;
}
inline hipError_t hipDeviceSynchronize() { return hipSuccess; }
inline hipError_t hipGetDeviceProperties(hipDeviceProp_t*, int) {
  return emulates("absent") ? hipErrorUnknown : hipSuccess;
}
// It starts as junk.
inline hipError_t hipMalloc(void** memory, std::size_t bytes) {
  if (emulates("no-memory")) return hipErrorUnknown;
  *memory = std::memset(std::malloc(bytes), 0x5c, bytes);
  return hipSuccess;
}
inline hipError_t hipFree(void* memory) {
  std::free(memory);
  return hipSuccess;
}
inline hipError_t hipMemset(void* memory, int value, std::size_t bytes) {
  std::memset(memory, value, bytes);
  return hipSuccess;
}
inline hipError_t hipMemcpy(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind) {
  if (kind == hipMemcpyDeviceToHost && emulates("no-copy")) return hipSuccess;
  std::memcpy(to, from, bytes);
  if (kind == hipMemcpyHostToDevice && emulates("bad-copy"))
    static_cast<char*>(to)[bytes - 1] ^= 64;
  return hipSuccess;
}
inline unsigned atomicAdd(unsigned* counter, unsigned amount) {
  // No kernel but the one that finds steps adds more than 1.
  static const bool kLosesSteps = emulates("lost-steps");
  if (amount > 1 && kLosesSteps) return *counter;
  return (*counter += amount) - amount;
}

// It ticks at 1 GHz.
inline long long clock64() { return std::clock() * (1'000'000'000LL / CLOCKS_PER_SEC); }

using hipEvent_t = std::clock_t*;
inline hipError_t hipEventCreate(hipEvent_t* event) {
  *event = new std::clock_t;
  return hipSuccess;
}
inline hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}
inline hipError_t hipEventRecord(hipEvent_t event) {
  *event = std::clock();
  return hipSuccess;
}
inline hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  *milliseconds = 1e3F * static_cast<float>(*stop - *start) / CLOCKS_PER_SEC;
  return hipSuccess;
}

// Blocks run last to first, since a real device promises no order.
template <class Kernel, class... Args>
void hipLaunchKernelGGL(Kernel kernel, std::uint32_t blocks, std::uint32_t threads, int, void*,
                        Args... args) {
  if (emulates("no-launch")) return;
  if (emulates("short-grid") && blocks > 1) --blocks;
  if (blocks == 0 || threads == 0 || threads > 1024) std::abort();
  blockDim.x = threads;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
    for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) kernel(args...);
  }
}
// NOLINTEND
