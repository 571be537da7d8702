// A conversion to bf16 in C, for one value and for an array.
#include <stddef.h>
#include <stdint.h>

uint16_t to_bf16(float x) {
  const union {
    float value;
    uint32_t bits;
  } both = {x};
  if ((both.bits & 0x7fffffff) > 0x7f800000) return 0x7fc0;
  return (both.bits + 0x7fff + ((both.bits >> 16) & 1)) >> 16;
}

void all_to_bf16(const float* in, uint16_t* out, size_t n) {
  for (size_t i = 0; i < n; ++i) out[i] = to_bf16(in[i]);
}
