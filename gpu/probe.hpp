// Asks the runtime for its first device. Built on demand, like an adapter.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>

#include "gpu/interface.hpp"

extern "C" __attribute__((visibility("default"))) void castcheck_probe(
    castcheck::gpu::DeviceInfo* info) {
  hipDeviceProp_t device{};
  const hipError_t status = hipGetDeviceProperties(&device, 0);
  std::snprintf(info->name, sizeof info->name, "%s",
                status == hipSuccess ? device.name : hipGetErrorString(status));
  if (status != hipSuccess) return;
#ifdef __NVCC__
  // From sm_100 on, CUDA's headers use the fp6, fp4 and e8m0 instructions only for a suffixed
  // target.
  std::snprintf(info->architecture, sizeof info->architecture, "sm_%d%d%s", device.major,
                device.minor, device.major >= 10 ? "a" : "");
#else
  std::snprintf(info->architecture, sizeof info->architecture, "%s", device.gcnArchName);
#endif
}
