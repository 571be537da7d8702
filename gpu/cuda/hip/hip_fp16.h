// For nvcc. HIP's half has CUDA's names.
#pragma once

#include <cuda_fp16.h>
