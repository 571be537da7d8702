// The subjects with which a device is tested before any verdict: see harness/gpu/self_tests.cpp.
#pragma once

#include <hip/hip_runtime.h>

#include "oracles/oracle.hpp"

namespace castcheck::gpu {

__device__ __attribute__((noinline)) inline std::uint64_t ask_oracle(Format from,
                                                                     std::uint64_t code,
                                                                     Format to) {
  return expect(from, code, to, Rule{}).code;
}

// Device code cannot refer to a host constant, but it can copy one.
#define CASTCHECK_ORACLE(from, code, to)                  \
  [](std::uint64_t input) {                               \
    constexpr castcheck::Format kFrom = castcheck::from;  \
    constexpr castcheck::Format kTo = castcheck::to;      \
    return castcheck::gpu::ask_oracle(kFrom, input, kTo); \
  }(code)

// From f32 to bf16, and wrong on the first code of a span, on the last of one, and inside one. None
// of the three is a directed input.
__device__ inline std::uint32_t planted_fault(std::uint32_t code) {
  if (code == 0x3f825000 || code == 0x3f8a4fff || code == 0x3fdd70a4) return 0;
  return (code + 0x7fff + ((code >> 16) & 1)) >> 16;
}

}  // namespace castcheck::gpu
