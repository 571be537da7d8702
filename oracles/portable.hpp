// Marks code that runs at compile time, on the host and in a GPU kernel.
#pragma once

// nvcc miscompiles some constexpr library functions under --expt-relaxed-constexpr, so shared code
// is marked for both sides and calls nothing from the standard library.
#if defined(__CUDACC__) || defined(__HIP__)
#define CASTCHECK_PORTABLE __host__ __device__ constexpr
#else
#define CASTCHECK_PORTABLE constexpr
#endif
