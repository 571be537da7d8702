// <castcheck/generators.hpp>: RapidCheck generators that favour the inputs at which conversions go
// wrong, and shrink toward few bits, an exponent near that of 1, and no sign. Any code can come up.
#pragma once

#include <rapidcheck.h>

#include <limits>

#include "generators/hard_cases.hpp"
#include "oracles/floats.hpp"

namespace castcheck::gen {

// Codes of `from`, mostly at the values, midpoints and limits of `to`. They have no padding.
inline rc::Gen<std::uint64_t> code(const Format& from, const Format& to) {
  return [=](rc::Random random, int /*size*/) {
    auto next = [&] { return random.next(); };
    return rc::shrinkable::shrinkRecur(hard_input(from, to, next), [from](std::uint64_t input) {
      return rc::seq::fromContainer(simpler_inputs(from, input));
    });
  };
}

inline rc::Gen<std::uint64_t> code(const Format& format) { return code(format, format); }

// The same as floats or doubles, with their NaNs' payloads.
template <FloatOrDouble T>
rc::Gen<T> value(const Format& to) {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  return rc::gen::map(code(sizeof(T) == 4 ? kF32 : kF64, to),
                      [](std::uint64_t bits) { return std::bit_cast<T>(static_cast<Word>(bits)); });
}

template <std::integral T>
  requires(sizeof(T) <= 8)
rc::Gen<T> value(const Format& to) {
  constexpr bool kSigned = std::is_signed_v<T>;
  const Format from = integer_format(std::numeric_limits<T>::digits + (kSigned ? 1 : 0), kSigned);
  return rc::gen::cast<T>(code(from, to));
}

}  // namespace castcheck::gen
