/* Stochastic converters for tests to check and to spoil, valid as C and as C++. */
#pragma once

/* NOLINTBEGIN(modernize-*) */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

static inline uint32_t bits(float x) {
  uint32_t b;
  __builtin_memcpy(&b, &x, 4);
  return b;
}

static inline float from_bf16(uint32_t code) {
  float x;
  code <<= 16;
  __builtin_memcpy(&x, &code, 4);
  return x;
}

/* The usual way, which is variant A with 16 bits of noise. */
static inline uint16_t to_bf16(float x, uint32_t noise) {
  const uint32_t b = bits(x);
  return (b & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (b + noise) >> 16;
}

static inline uint8_t half_to_e5m2(uint16_t h, uint32_t noise) {
  return (h & 0x7fff) > 0x7c00 ? 0x7e : (h + noise) >> 8;
}

/* To the value of a half. The noise is where a normal result needs it, and so too low for any
 * other. */
static inline float to_half(float x, uint32_t noise) {
  if (isnan(x) || isinf(x)) return x;
  const uint32_t b = (bits(x) + noise) >> 13 << 13;
  float y;
  __builtin_memcpy(&y, &b, 4);
  return fabsf(y) > 65504 ? y * INFINITY : truncf(y * 0x1p24F) * 0x1p-24F;
}

/* To the value of an e4m3fn, saturating, as P3109 words it. `whole` is floor() for variant A,
 * round() for B and rint() for C. */
static inline float to_e4m3(double x, uint32_t r, int n, double (*whole)(double)) {
  if (isnan(x)) return NAN;
  if (fabs(x) >= 448) return (float)copysign(448, x);
  const int last_place = (fabs(x) < 0x1p-6 ? -6 : ilogb(x)) - 3;
  const double places = ldexp(fabs(x), -last_place);
  const double k = whole(ldexp(places - floor(places), n));
  return (float)copysign(ldexp(floor(places) + (k + r >= ldexp(1, n) ? 1 : 0), last_place), x);
}

/* Forked workers all start from this state. */
static uint64_t generator_state = 1;
static inline uint32_t draw(void) {
  generator_state = (generator_state * 6364136223846793005U) + 1442695040888963407U;
  return generator_state >> 32;
}

/* Each process has numbers of its own. */
static inline uint32_t draw_anew(void) {
  if (generator_state == 1) generator_state = getpid();
  return draw();
}

/* Its last elements get `tail_mask` of their noise, and the very last `skipped` are left out. */
static inline void to_e5m2s(const uint16_t* in, const uint32_t* r, uint8_t* out, size_t n,
                            uint32_t tail_mask, size_t skipped) {
  for (size_t i = 0; i + skipped < n; ++i)
    out[i] = half_to_e5m2(in[i], i < n / 8 * 8 ? r[i] : r[i] & tail_mask);
}
/* NOLINTEND(modernize-*) */
