#pragma once

#include "harness/build/toolchain.hpp"

namespace castcheck {

// How long a runtime may take to start.
inline constexpr double kGpuStartupSeconds = 120;

// The first device of the first vendor that has one. Throws Error, with the reason, if none has.
Gpu find_gpu();

}  // namespace castcheck
