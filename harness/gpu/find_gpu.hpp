// Finds a GPU, and the compiler for it.
#pragma once

#include "harness/build/toolchain.hpp"

namespace castcheck {

// How long a runtime may take to start.
inline constexpr double kGpuStartupSeconds = 120;

// The first device of the first vendor that has one. Throws Error, with the reason, if none has.
Gpu find_gpu(std::optional<Vendor> preferred);

// To build for an architecture, whether or not a device can run it. Throws Error with no compiler.
Gpu gpu_for(const std::string& architecture);

}  // namespace castcheck
