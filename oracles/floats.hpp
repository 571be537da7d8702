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

}  // namespace castcheck
