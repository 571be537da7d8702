// What a subject returned, read as a code of the target, and whether the oracle accepts it.
#pragma once

#include <cstdint>

#include "oracles/oracle.hpp"

namespace castcheck {

// How a subject hands its result back.
struct Layout {
  enum class Kind : std::uint8_t { kCode, kValue };  // A value is a float or a double.

  Kind kind = Kind::kCode;
  int bytes = 0;

  bool operator==(const Layout&) const = default;
};

struct Output {
  enum class Kind : std::uint8_t {
    kCode,
    kStrayBits,     // `bits` is a word with bits set above the code.
    kForeignValue,  // `bits` is a double that the target cannot hold.
    kForeignNan,    // A NaN value, for a target without NaN.
    kUnwritten,
    kOverrun,  // The call wrote outside its output array.
    kCrash,
    kHang,
  };

  std::uint64_t bits = 0;
  Kind kind = Kind::kCode;

  bool operator==(const Output&) const = default;
};

// A value is never rounded again: it names a code exactly, zero's sign included, or it is foreign.
CASTCHECK_PORTABLE Output read_value(const Format& carrier, std::uint64_t raw, const Format& to) {
  const Value value = decode(carrier, raw);
  if (value.kind == Value::Kind::kNan) {
    if (!to.has_nan()) return {0, Output::Kind::kForeignNan};
    return {to.nan()};
  }
  const std::uint64_t code = expect(value, to, Rule{}).code;
  const Value held = decode(to, code);
  if (held.kind == value.kind && held.negative == value.negative &&
      held.exponent == value.exponent && held.significand == value.significand) {
    return {code};
  }
  constexpr Format kDouble = kF64;  // Device code cannot refer to a host constant.
  return {expect(value, kDouble, Rule{}).code, Output::Kind::kForeignValue};
}

CASTCHECK_PORTABLE Output read_output(const Layout& layout, std::uint64_t raw, const Format& to) {
  if (layout.kind == Layout::Kind::kValue) {
    constexpr Format kFloat = kF32;
    constexpr Format kDouble = kF64;
    const Format& carrier = layout.bytes == 4 ? kFloat : kDouble;
    if (carrier != to) return read_value(carrier, raw, to);
  }
  const std::uint64_t code = raw >> to.padding_bits;
  return code <= low_bits(to.bits()) ? Output{code} : Output{raw, Output::Kind::kStrayBits};
}

// Equal, or both NaN.
constexpr bool is_alike(const Output& a, const Output& b, const Format& to) {
  return a == b || (a.kind == Output::Kind::kCode && b.kind == Output::Kind::kCode &&
                    to.is_nan(a.bits) && to.is_nan(b.bits));
}

CASTCHECK_PORTABLE bool accepts(const Expected& expected, const Output& got, const Format& to) {
  const bool is_code = got.kind == Output::Kind::kCode;
  switch (expected.freedom) {
    case Freedom::kNone: return is_code && got.bits == expected.code;
    case Freedom::kWhichNan: return is_code && to.is_nan(got.bits);
    case Freedom::kNanPayload:
      return is_code && to.is_nan(got.bits) && ((got.bits ^ expected.code) & to.sign_bit()) == 0;
    case Freedom::kZeroSign:
    case Freedom::kTininess:
      return is_code && (got.bits == expected.code || got.bits == expected.alternative);
    default: return is_code || got.kind == Output::Kind::kForeignNan;
  }
}

}  // namespace castcheck
