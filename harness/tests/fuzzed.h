/* A right conversion from double to f16, and faults that only a fuzzer or a sanitizer finds. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(*): it is C, and wrong on purpose. */

static inline uint64_t bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

static inline uint16_t right(double x) {
  const uint64_t bits = bits_of(x);
  const unsigned sign = (unsigned)(bits >> 48) & 0x8000;
  const uint64_t magnitude = bits << 1 >> 1;
  if (magnitude > 0x7ff0000000000000) return sign | 0x7e00;
  const int exponent = (int)(magnitude >> 52) - 1023;
  if (exponent > 15) return sign | 0x7c00;
  if (exponent < -25) return sign;
  const uint64_t significand = (magnitude << 12 >> 12) | (uint64_t)1 << 52;
  const int dropped = exponent < -14 ? 28 - exponent : 42;
  const uint64_t rounded =
      (significand + ((uint64_t)1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
  return sign | (rounded + (exponent < -14 ? 0 : (exponent + 14) << 10));
}

static inline uint16_t rounds_twice(double x) { return right((float)x); }

static inline uint16_t loses_nan(double x) {
  const uint64_t bits = bits_of(x);
  return (bits >> 32 & 0x7fffffff) == 0x7ff00000 ? (bits >> 48 & 0x8000) | 0x7c00 : right(x);
}

static inline uint16_t hides_a_constant(double x) {
  return right(x) ^ (bits_of(x) == 0x40591d2c3b4a5968);
}

static inline uint16_t hides_a_value(double x) { return x == 1234.56789 ? 0 : right(x); }

/* No run of bytes in the program is the constant, so only the traced comparison shows it. */
static inline uint16_t hides_a_field(double x) {
  return right(x) ^ ((bits_of(x) >> 12 & 0xffffffffffff) == 0x0591d2c3b4a5);
}

static inline uint16_t shifts_too_far(double x) {
  const int exponent = (int)(bits_of(x) >> 52 & 0x7ff) - 1023;
  const uint64_t kept = exponent < -25 ? (uint64_t)1 >> -exponent : 0;
  return right(x) | (uint16_t)(kept >> 1);
}

static inline void right_array(const double* in, uint16_t* out, size_t n) {
  for (size_t i = 0; i < n; ++i) out[i] = right(in[i]);
}

static inline void bad_tail(const double* in, uint16_t* out, size_t n) {
  right_array(in, out, n);
  if (n > 8 && n % 8 == 5) out[n - 1] = rounds_twice(in[n - 1]);
}

static inline void writes_past_end(const double* in, uint16_t* out, size_t n) {
  right_array(in, out, n);
  if (n % 4 == 3) out[n] = 0;
}

static inline void reads_past_end(const double* in, uint16_t* out, size_t n) {
  right_array(in, out, n);
  if (n == 9) out[0] |= in[n] == 1234.5;
}

static inline void needs_alignment(const double* in, uint16_t* out, size_t n) {
  right_array(in, out, n);
  if (n > 0 && (uintptr_t)out % 64 == 6) out[0] = 0;
}

static inline void skips_one(const double* in, uint16_t* out, size_t n) {
  right_array(in, out, n == 20 ? 19 : n);
}

static inline void ignores_zero(const double* in, uint16_t* out, size_t n) {
  right_array(in, out, n);
  if (n == 0) out[0] = 0;
}

static inline void swaps_after_nan(const double* in, uint16_t* out, size_t n) {
  right_array(in, out, n);
  for (size_t i = 1; i < n; ++i) {
    if (out[i - 1] == 0xfe00 && out[i] == 0x7c00) out[i] = 0xfc00;
  }
}

/* NOLINTEND(*) */
