#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

// Rounds a half to e5m2 by chance: the noise carries out of the 8 bits that are dropped.
static inline uint8_t to_e5m2(uint16_t half, uint32_t noise) {
  return (half & 0x7fff) > 0x7c00 ? 0x7e : (half + noise) >> 8;
}
