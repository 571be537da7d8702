// For tests: the part of HIP that castcheck uses, run on the CPU one thread after another.
// EMULATED_FAULT makes the device misbehave: "absent", "no-launch", "short-grid" or "no-memory".
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

// NOLINTBEGIN: these are HIP's names.
#define __global__
#define __device__
#define __host__

enum hipError_t { hipSuccess, hipErrorUnknown };
enum hipMemcpyKind { hipMemcpyHostToDevice, hipMemcpyDeviceToHost };
struct hipDeviceProp_t {
  char name[256] = "CPU emulation";
  char gcnArchName[256] = "emulated";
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
inline hipError_t hipGetLastError() { return hipSuccess; }
inline hipError_t hipDeviceSynchronize() { return hipSuccess; }
inline hipError_t hipGetDeviceProperties(hipDeviceProp_t*, int) {
  return emulates("absent") ? hipErrorUnknown : hipSuccess;
}
inline hipError_t hipMalloc(void** memory, std::size_t bytes) {
  if (emulates("no-memory")) return hipErrorUnknown;
  *memory = std::malloc(bytes);
  return hipSuccess;
}
inline hipError_t hipFree(void* memory) {
  std::free(memory);
  return hipSuccess;
}
inline hipError_t hipMemcpy(void* to, const void* from, std::size_t bytes, hipMemcpyKind) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}
inline unsigned atomicAdd(unsigned* counter, unsigned amount) {
  return (*counter += amount) - amount;
}

// Blocks run last to first, since a real device promises no order.
template <class Kernel, class... Args>
void hipLaunchKernelGGL(Kernel kernel, std::uint32_t blocks, std::uint32_t threads, int, void*,
                        Args... args) {
  if (emulates("no-launch")) return;
  if (emulates("short-grid") && blocks > 1) --blocks;
  blockDim.x = threads;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
    for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) kernel(args...);
  }
}
// NOLINTEND
