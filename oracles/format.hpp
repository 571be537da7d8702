// A format is a record of facts. A code is its sign, exponent and fraction fields, packed from the
// top down; a magnitude is a code without its sign. Finite magnitudes ascend with their values.
//
// An integer has no exponent field, and its code is its two's complement. Its negative codes thus
// run the other way: from the lowest value up to -1.
#pragma once

#include <cstdint>

#include "oracles/portable.hpp"

namespace castcheck {

// Which codes are not numbers.
enum class Specials : std::uint8_t {
  kIeee,               // The top exponent holds infinity and the NaNs.
  kNanOnly,            // The all-ones magnitude is NaN ("fn").
  kNanAtNegativeZero,  // The code of -0 is NaN ("fnuz").
  kNone,
  kP3109,  // The greatest magnitude that is not NaN is infinity. NaN is -0, or all ones if
           // unsigned.
};

CASTCHECK_PORTABLE std::uint64_t low_bits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

struct Format {
  int exponent_bits = 0;
  int fraction_bits = 0;
  int bias = 0;
  Specials specials = Specials::kIeee;
  bool is_signed = true;
  bool has_zero = true;  // Without it, exponent field 0 is a binade like any other (e8m0).
  int padding_bits = 0;  // Unused bits below the code in the stored word (tf32).

  bool operator==(const Format&) const = default;

  CASTCHECK_PORTABLE bool is_integer() const { return exponent_bits == 0; }
  CASTCHECK_PORTABLE bool is_bool() const { return is_integer() && fraction_bits == 1; }

  CASTCHECK_PORTABLE int magnitude_bits() const { return exponent_bits + fraction_bits; }
  CASTCHECK_PORTABLE int bits() const { return magnitude_bits() + (is_signed ? 1 : 0); }
  CASTCHECK_PORTABLE int storage_bytes() const {
    int bytes = 1;
    while (8 * bytes < bits() + padding_bits) bytes *= 2;
    return bytes;
  }
  CASTCHECK_PORTABLE std::uint64_t word(std::uint64_t code) const { return code << padding_bits; }

  CASTCHECK_PORTABLE std::uint64_t magnitude_mask() const { return low_bits(magnitude_bits()); }
  CASTCHECK_PORTABLE std::uint64_t sign_bit() const { return is_signed ? magnitude_mask() + 1 : 0; }

  CASTCHECK_PORTABLE bool has_infinity() const {
    return specials == Specials::kIeee || specials == Specials::kP3109;
  }
  CASTCHECK_PORTABLE bool has_nan() const { return specials != Specials::kNone; }
  CASTCHECK_PORTABLE bool nan_is_negative_zero() const {
    return specials == Specials::kNanAtNegativeZero || (specials == Specials::kP3109 && is_signed);
  }
  CASTCHECK_PORTABLE bool has_negative_zero() const {
    return is_signed && has_zero && !nan_is_negative_zero() && !is_integer();
  }

  CASTCHECK_PORTABLE std::uint64_t max_finite() const {
    if (has_infinity()) return infinity() - 1;
    return magnitude_mask() - (specials == Specials::kNanOnly ? 1 : 0);
  }
  // The code of the finite value farthest from zero on one side, which the format must have.
  CASTCHECK_PORTABLE std::uint64_t extreme(bool negative) const {
    if (!negative) return max_finite();
    return is_integer() ? sign_bit() : sign_bit() | max_finite();
  }
  // Requires has_infinity().
  CASTCHECK_PORTABLE std::uint64_t infinity() const {
    if (specials == Specials::kIeee) return low_bits(exponent_bits) << fraction_bits;
    return magnitude_mask() - (is_signed ? 0 : 1);
  }
  // A quiet NaN. Requires has_nan().
  CASTCHECK_PORTABLE std::uint64_t nan() const {
    if (specials == Specials::kIeee) return infinity() | (std::uint64_t{1} << (fraction_bits - 1));
    return nan_is_negative_zero() ? sign_bit() : magnitude_mask();
  }
  CASTCHECK_PORTABLE bool is_nan(std::uint64_t code) const {
    if (nan_is_negative_zero()) return code == sign_bit();
    return (code & magnitude_mask()) > max_finite() + (has_infinity() ? 1 : 0);
  }
  // OCP OFP8 1.0 does not tell quiet from signalling NaNs in 8 bits.
  CASTCHECK_PORTABLE bool is_signalling(std::uint64_t code) const {
    return specials == Specials::kIeee && bits() > 8 && is_nan(code) && (code & nan()) != nan();
  }

  // The powers of two at which the least and the greatest normal binades start.
  CASTCHECK_PORTABLE int min_exponent() const { return (has_zero && !is_integer() ? 1 : 0) - bias; }
  CASTCHECK_PORTABLE int max_exponent() const {
    return (is_integer() ? fraction_bits - 1 : static_cast<int>(max_finite() >> fraction_bits)) -
           bias;
  }
  // The power of two between neighbouring values, in the binade that starts at 2^exponent.
  CASTCHECK_PORTABLE int last_place(int exponent) const {
    if (is_integer()) return -bias;
    return (exponent > min_exponent() ? exponent : min_exponent()) - fraction_bits;
  }
};

inline constexpr Format kF64{.exponent_bits = 11, .fraction_bits = 52, .bias = 1023};
inline constexpr Format kF32{.exponent_bits = 8, .fraction_bits = 23, .bias = 127};
inline constexpr Format kTf32{
    .exponent_bits = 8, .fraction_bits = 10, .bias = 127, .padding_bits = 13};
inline constexpr Format kF16{.exponent_bits = 5, .fraction_bits = 10, .bias = 15};
inline constexpr Format kBf16{.exponent_bits = 8, .fraction_bits = 7, .bias = 127};
inline constexpr Format kE5m2{.exponent_bits = 5, .fraction_bits = 2, .bias = 15};
inline constexpr Format kE4m3fn{
    .exponent_bits = 4, .fraction_bits = 3, .bias = 7, .specials = Specials::kNanOnly};
inline constexpr Format kE4m3fnuz{
    .exponent_bits = 4, .fraction_bits = 3, .bias = 8, .specials = Specials::kNanAtNegativeZero};
inline constexpr Format kE5m2fnuz{
    .exponent_bits = 5, .fraction_bits = 2, .bias = 16, .specials = Specials::kNanAtNegativeZero};
inline constexpr Format kE4m3b11fnuz{
    .exponent_bits = 4, .fraction_bits = 3, .bias = 11, .specials = Specials::kNanAtNegativeZero};
inline constexpr Format kE4m3ieee{.exponent_bits = 4, .fraction_bits = 3, .bias = 7};
inline constexpr Format kE3m4{.exponent_bits = 3, .fraction_bits = 4, .bias = 3};
inline constexpr Format kE8m0fnu{.exponent_bits = 8,
                                 .fraction_bits = 0,
                                 .bias = 127,
                                 .specials = Specials::kNanOnly,
                                 .is_signed = false,
                                 .has_zero = false};
inline constexpr Format kUe4m3{.exponent_bits = 4,
                               .fraction_bits = 3,
                               .bias = 7,
                               .specials = Specials::kNanOnly,
                               .is_signed = false};
inline constexpr Format kE2m3fn{
    .exponent_bits = 2, .fraction_bits = 3, .bias = 1, .specials = Specials::kNone};
inline constexpr Format kE3m2fn{
    .exponent_bits = 3, .fraction_bits = 2, .bias = 3, .specials = Specials::kNone};
inline constexpr Format kE2m1fn{
    .exponent_bits = 2, .fraction_bits = 1, .bias = 1, .specials = Specials::kNone};

CASTCHECK_PORTABLE Format integer_format(int bits, bool is_signed) {
  return {0, is_signed ? bits - 1 : bits, 0, Specials::kNone, is_signed};
}
inline constexpr Format kI8 = integer_format(8, true);
inline constexpr Format kI16 = integer_format(16, true);
inline constexpr Format kI32 = integer_format(32, true);
inline constexpr Format kI64 = integer_format(64, true);
inline constexpr Format kU8 = integer_format(8, false);
inline constexpr Format kU16 = integer_format(16, false);
inline constexpr Format kU32 = integer_format(32, false);
inline constexpr Format kU64 = integer_format(64, false);
inline constexpr Format kBool = integer_format(1, false);

// Binary<K>p<P><s|u><e|f> of IEEE P3109's Interim Report 4.0. P counts the hidden bit.
constexpr Format p3109_format(int bits, int precision, bool is_signed, bool extended) {
  const int exponent_bits = bits - precision + (is_signed ? 0 : 1);
  const Specials finite = is_signed ? Specials::kNanAtNegativeZero : Specials::kNanOnly;
  return {.exponent_bits = exponent_bits,
          .fraction_bits = precision - 1,
          .bias = 1 << (exponent_bits - 1),
          .specials = extended ? Specials::kP3109 : finite,
          .is_signed = is_signed};
}
constexpr bool is_p3109(const Format& format) {
  return !format.is_integer() && format.bits() >= 3 &&
         format == p3109_format(format.bits(), format.fraction_bits + 1, format.is_signed,
                                format.has_infinity());
}

}  // namespace castcheck
