// A converter in floating-point arithmetic, with a knob for each way to spoil it.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace planted {

struct Format {
  int exponent_bits;
  int fraction_bits;
  int bias;
  unsigned max;
  unsigned beyond;  // Infinity, or else NaN.
  unsigned nan;
  bool has_negative_zero = true;
};
inline constexpr Format kF16{5, 10, 15, 0x7bff, 0x7c00, 0x7e00};
inline constexpr Format kBf16{8, 7, 127, 0x7f7f, 0x7f80, 0x7fc0};
inline constexpr Format kE5m2{5, 2, 15, 0x7b, 0x7c, 0x7e};
inline constexpr Format kE4m3fn{4, 3, 7, 0x7e, 0x7f, 0x7f};
inline constexpr Format kE4m3ieee{4, 3, 7, 0x77, 0x78, 0x7c};
inline constexpr Format kE4m3fnuz{4, 3, 8, 0x7f, 0x80, 0x80, false};
inline constexpr Format kE2m1fn{2, 1, 1, 0x7, 0x7, 0x7};

using Round = double (*)(double);
inline double even(double x) { return std::nearbyint(x); }
inline double away(double x) { return std::round(x); }
inline double chop(double x) { return std::trunc(x); }
inline double up(double x) { return std::ceil(x); }
inline double late(double x) { return std::trunc(x + std::copysign(0.25, x)); }

struct Knobs {
  Round round = even;
  Round round_subnormal = nullptr;
  bool flush = false;
  bool lose_nan = false;
  bool lose_zero_sign = false;
  bool keep_zero_sign = false;
  bool saturate = false;
  bool clamp_infinity = false;
  bool overflow_early = false;
};

inline double decode(const Format& f, unsigned code) {
  const unsigned sign = 1U << (f.exponent_bits + f.fraction_bits);
  const unsigned magnitude = code & (sign - 1);
  if (magnitude > f.max || (code == sign && !f.has_negative_zero)) {
    const bool is_infinite = magnitude == f.beyond && f.beyond != f.nan;
    return std::copysign(is_infinite ? INFINITY : NAN, code == magnitude ? 1 : -1);
  }
  const int field = static_cast<int>(magnitude >> f.fraction_bits);
  const unsigned significand = magnitude - ((field == 0 ? 0 : field - 1) << f.fraction_bits);
  const double value = std::ldexp(significand, (field == 0 ? 1 : field) - f.bias - f.fraction_bits);
  return code == magnitude ? value : -value;
}

inline unsigned encode(const Format& f, double x, const Knobs& knobs = {}) {
  const unsigned sign = std::signbit(x) ? 1U << (f.exponent_bits + f.fraction_bits) : 0;
  if (std::isnan(x)) return knobs.lose_nan ? f.max : f.nan;
  if (std::isinf(x)) return sign | (knobs.clamp_infinity ? f.max : f.beyond);
  const int lowest = 1 - f.bias;
  const bool is_tiny = x == 0 || std::ilogb(x) < lowest;
  const int exponent = is_tiny ? lowest : std::ilogb(x);
  const Round round =
      is_tiny && knobs.round_subnormal != nullptr ? knobs.round_subnormal : knobs.round;
  const double steps = std::fabs(round(std::ldexp(x, f.fraction_bits - exponent)));
  const unsigned magnitude = is_tiny && knobs.flush ? 0
                                                    : ((exponent - lowest) << f.fraction_bits) +
                                                          static_cast<unsigned>(steps);
  if (magnitude > f.max || (knobs.overflow_early && std::fabs(x) > decode(f, f.max))) {
    return sign | (knobs.saturate ? f.max : f.beyond);
  }
  const bool drops_sign = knobs.lose_zero_sign || !(f.has_negative_zero || knobs.keep_zero_sign);
  return magnitude == 0 && drops_sign ? 0 : sign | magnitude;
}

inline double without(double x, std::uint64_t bits) {
  return std::isnan(x) ? x : std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & ~bits);
}

inline unsigned bits(float x) { return std::bit_cast<unsigned>(x); }

}  // namespace planted
