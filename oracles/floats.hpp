// <castcheck/oracle.hpp>: the oracle, with floats and doubles in place of their codes. Here a code
// is never padded: tf32's has 19 bits.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

#include "oracles/output.hpp"

namespace castcheck {

// Any other type would be rounded on its way in.
template <class T>
concept FloatOrDouble = std::same_as<T, float> || std::same_as<T, double>;

template <FloatOrDouble T>
constexpr Value decode(T x) {
  if constexpr (std::same_as<T, float>) {
    return decode(kF32, std::bit_cast<std::uint32_t>(x));
  } else {
    return decode(kF64, std::bit_cast<std::uint64_t>(x));
  }
}

// One right code for `x`. Where the rule leaves a choice, expect() and accepts() know the others.
template <FloatOrDouble T>
constexpr std::uint64_t encode(T x, const Format& to, const Rule& rule) {
  return expect(decode(x), to, rule).code;
}

// By the rule `ieee`, in the target's default direction.
template <FloatOrDouble T>
constexpr std::uint64_t encode(T x, const Format& to) {
  return encode(x, to, {.rounding = default_rounding(to)});
}

// The nearest T to a code's value: exact, unless the format is the wider. Any NaN is the quiet one.
template <FloatOrDouble T>
constexpr T value_of(const Format& format, std::uint64_t code) {
  if constexpr (std::same_as<T, float>) {
    return std::bit_cast<T>(static_cast<std::uint32_t>(expect(format, code, kF32, Rule{}).code));
  } else {
    return std::bit_cast<T>(expect(format, code, kF64, Rule{}).code);
  }
}

// A stored e4m3fn weight as the e4m3fnuz code of half its value; double the weight's scale to
// match. All but three codes keep their bits: -0 becomes 0, and the two NaNs become 0x80.
constexpr std::uint8_t e4m3fn_to_e4m3fnuz_halved(std::uint8_t code) {
  return static_cast<std::uint8_t>(expect(kE4m3fn, code, kE4m3fnuz, {.scale = -1}).code);
}

}  // namespace castcheck
