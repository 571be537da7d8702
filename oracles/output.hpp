// What a subject returned, read as a code of the target, and whether the oracle accepts it.
#pragma once

#include <cstdint>

#include "oracles/oracle.hpp"

namespace castcheck {

// How a subject hands its result back.
struct Layout {
  enum class Kind : std::uint8_t {
    kCode,    // For an integer target, that is its value in an unsigned integer.
    kValue,   // A float or a double.
    kSigned,  // A signed integer, for an integer target.
  };

  Kind kind = Kind::kCode;
  int bytes = 0;

  bool operator==(const Layout&) const = default;

  // The format of the result's bits.
  CASTCHECK_PORTABLE Format carrier(const Format& to) const {
    constexpr Format kFloat = kF32;  // Device code cannot refer to a host constant.
    constexpr Format kDouble = kF64;
    if (kind == Kind::kValue) return bytes == 4 ? kFloat : kDouble;
    return to.is_integer() ? integer_format(8 * bytes, kind == Kind::kSigned) : to;
  }
};

struct Output {
  enum class Kind : std::uint8_t {
    kCode,
    kStrayBits,     // `bits` is a word with bits set above the code.
    kForeignValue,  // `bits` is a double that the target cannot hold.
    kForeignNan,    // A NaN value, for a target without NaN.
    kUnwritten,
    kOverrun,  // The call wrote outside its output array.
    kRefused,  // It threw, under a rule that refuses inputs.
    kCrash,
    kHang,
  };

  std::uint64_t bits = 0;
  Kind kind = Kind::kCode;

  bool operator==(const Output&) const = default;
};

// A value is never rounded again: it names a code exactly, or it is foreign. Zero's sign counts,
// except to an integer.
CASTCHECK_PORTABLE Output read_value(const Format& carrier, std::uint64_t raw, const Format& to) {
  const Value value = decode(carrier, raw);
  if (value.kind == Value::Kind::kNan) {
    if (!to.has_nan()) return {0, Output::Kind::kForeignNan};
    return {to.nan()};
  }
  const std::uint64_t code = expect(value, to, Rule{}).code;
  if (decode(to, code).is_same(value)) return {code};
  if (to.is_integer() && value.kind == Value::Kind::kZero) return {0};
  constexpr Format kDouble = kF64;
  return {expect(value, kDouble, Rule{}).code, Output::Kind::kForeignValue};
}

CASTCHECK_PORTABLE Output read_output(const Layout& layout, std::uint64_t raw, const Format& to) {
  if (layout.kind != Layout::Kind::kCode || to.is_integer()) {
    const Format carrier = layout.carrier(to);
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
  if (expected.refused) return got.kind == Output::Kind::kRefused;
  const bool is_code = got.kind == Output::Kind::kCode;
  switch (expected.freedom) {
    case Freedom::kNone: return is_code && got.bits == expected.code;
    case Freedom::kWhichNan: return is_code && to.is_nan(got.bits);
    case Freedom::kNanPayload:
      return is_code && to.is_nan(got.bits) && ((got.bits ^ expected.code) & to.sign_bit()) == 0;
    case Freedom::kZeroSign:
    case Freedom::kTininess:
      return is_code && (got.bits == expected.code || got.bits == expected.alternative);
    default:
      return is_code || got.kind == Output::Kind::kForeignNan ||
             (got.kind == Output::Kind::kForeignValue && to.is_integer());
  }
}

}  // namespace castcheck
