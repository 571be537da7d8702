// A conversion from the code of a half to e5m2, for the host and for a GPU.
#include <hip/hip_runtime.h>
#include <stdint.h>

__host__ __device__ inline uint8_t to_e5m2(uint16_t half) {
  return (half & 0x7fff) > 0x7c00 ? 0x7e : (half + 0x7f + ((half >> 8) & 1)) >> 8;
}
