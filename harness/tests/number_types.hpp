// Number types of the format e5m2, each with the faults that its parameter plants.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace planted {

enum Fault : std::uint8_t {
  kNone,
  kEpsilon,
  kRawBits,    // In == and <.
  kOnePair,    // In <=.
  kFlipsSign,  // abs() is a negation.
  kInfIsNan,
  kNoAbs,
  kTraps,  // In >.
};

template <Fault fault>
struct E5m2 {
  std::uint8_t bits;

  constexpr E5m2(std::uint8_t code, bool /*from_bits*/) : bits(code) {}
  explicit operator float() const {
    return static_cast<float>(__builtin_bit_cast(_Float16, static_cast<std::uint16_t>(bits << 8)));
  }

  E5m2 operator-() const { return {static_cast<std::uint8_t>(bits ^ 0x80), true}; }
  friend bool operator==(E5m2 x, E5m2 y) {
    return fault == kRawBits ? x.bits == y.bits : float(x) == float(y);
  }
  friend bool operator<(E5m2 x, E5m2 y) {
    return fault == kRawBits ? x.bits < y.bits : float(x) < float(y);
  }
  friend bool operator<=(E5m2 x, E5m2 y) {
    return (float(x) <= float(y)) != (fault == kOnePair && x.bits == 0xc5 && y.bits == 0x33);
  }
  friend bool operator>(E5m2 x, E5m2 y) {
    if (fault == kTraps && x.bits == 0x47 && y.bits == 0x99) __builtin_trap();
    return float(x) > float(y);
  }
  friend bool isnan(E5m2 x) { return (x.bits & 0x7f) > (fault == kInfIsNan ? 0x7b : 0x7c); }
};

template <Fault fault>
  requires(fault != kNoAbs)
E5m2<fault> abs(E5m2<fault> x) {
  return fault == kFlipsSign || x.bits >= 0x80 ? -x : x;
}

}  // namespace planted

template <planted::Fault fault>
struct std::numeric_limits<planted::E5m2<fault>> {
  using T = planted::E5m2<fault>;
  static constexpr int digits = 3;
  static constexpr T max() { return {0x7b, true}; }
  static constexpr T epsilon() { return {fault == planted::kEpsilon ? 0x38 : 0x34, true}; }
#ifndef WITHOUT_NAN
  static constexpr T quiet_NaN() { return {0xff, true}; }
#endif
};
