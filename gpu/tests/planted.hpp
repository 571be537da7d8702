// Right conversions for the tests to spoil, on the host and on any device.
#pragma once

#include <cstdint>

#ifdef __device__
#define ON_DEVICE __device__
#else
#define ON_DEVICE
#endif

ON_DEVICE inline std::uint32_t bits(float x) { return __builtin_bit_cast(std::uint32_t, x); }

ON_DEVICE inline std::uint32_t to_bf16(float x) {
  const std::uint32_t b = bits(x);
  return (b & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (b + 0x7fff + ((b >> 16) & 1)) >> 16;
}

ON_DEVICE inline std::uint8_t to_e5m2(std::uint16_t h) {
  return (h & 0x7fff) > 0x7c00 ? 0x7e : (h + 0x7f + ((h >> 8) & 1)) >> 8;
}

#ifdef __device__
constexpr int kOnDevice = 1;

__device__ inline int trap() {
#ifdef __NVCC__
  __trap();
#else
  __builtin_trap();
#endif
  return 0;
}

// For many seconds, but not for ever: a device must get over it even if it cannot be interrupted.
__device__ __attribute__((noinline)) inline int stall() {
  // A compiler may drop a loop that only counts, since a thread's own memory is never volatile.
  for (const auto start = clock64(); clock64() - start < 20'000'000'000;) {
  }
  return 0;
}

// It lasts as long as the context.
__device__ int memory = 0;
#else
constexpr int kOnDevice = 0;
#endif
