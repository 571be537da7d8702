// Block quantisers and dequantisers in float arithmetic, as libraries write them: right ones, and
// the same with one fault each. They share no code with the oracle.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>

namespace planted {

inline std::uint32_t bits_of(float x) { return __builtin_bit_cast(std::uint32_t, x); }
inline float float_of(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }
inline float power(int exponent) { return float_of((exponent + 127) << 23); }
inline float widen(float x) { return x; }
inline float widen(std::uint16_t bf16) { return float_of(std::uint32_t{bf16} << 16); }

enum Fault : std::uint16_t {
  kRight = 0,
  kLogarithm = 1,
  kMissesLast = 2,
  kSwaps = 4,
  kScaleOverflows = 8,
  kTiesAway = 16,
  kNotClamped = 32,
  kDropsTail = 64,
  kReadsOn = 128,
  kOneMaximum = 256,
  kKeepsMaximum = 512,
  kLosesNan = 1024,
  kRefusesTail = 2048,
  kScribbles = 4096,
  kUnpacked = 8192,
  kUsesFmax = 16384,
  kForgetsAtNan = 32768,
};

template <int Exponent, int Fraction, std::uint32_t Largest>
struct Element {
  static constexpr int kFraction = Fraction;
  static constexpr int kBits = 1 + Exponent + Fraction;
  static constexpr int kBias = (1 << (Exponent - 1)) - 1;
  static constexpr int kTop = static_cast<int>(Largest >> Fraction) - kBias;
  static constexpr std::uint32_t kSign = 1U << (kBits - 1);

  static float decode(std::uint32_t code) {
    const std::uint32_t magnitude = code & (kSign - 1);
    float value = magnitude >> Fraction == 0
                      ? static_cast<float>(magnitude) * power(1 - kBias - Fraction)
                      : float_of((magnitude << (23 - Fraction)) + ((127 - kBias) << 23));
    if (magnitude > Largest) value = std::numeric_limits<float>::quiet_NaN();
    if (Exponent == 5 && magnitude == Largest + 1) value = std::numeric_limits<float>::infinity();
    return (code & kSign) == 0 ? value : -value;
  }

  template <int Faults = kRight>
  static std::uint32_t encode(float x) {
    constexpr int kShift = 23 - Fraction;
    const std::uint32_t magnitude = bits_of(x) & 0x7fffffff;
    const std::uint32_t tie = (Faults & kTiesAway) != 0 ? 1 : magnitude >> kShift & 1;
    const std::uint32_t normal =
        ((magnitude + (1U << (kShift - 1)) - 1 + tie) >> kShift) - ((127 - kBias) << Fraction);
    // The addition rounds to the last place of the subnormals.
    const float anchor = power(24 - kBias - Fraction);
    std::uint32_t small = bits_of(float_of(magnitude) + anchor) - bits_of(anchor);
    if ((Faults & kTiesAway) != 0 && magnitude < bits_of(anchor))
      small = std::lround(float_of(magnitude) * power(kBias + Fraction - 1));
    const std::uint32_t is_small = magnitude < bits_of(power(1 - kBias)) ? ~0U : 0;
    std::uint32_t code = std::min((small & is_small) | (normal & ~is_small),
                                  (Faults & kNotClamped) != 0 ? kSign - 1 : Largest);
    if ((Faults & kLosesNan) == 0) code |= magnitude > 0x7f800000 ? kSign - 1 : 0;
    return code | (bits_of(x) >> 31 << (kBits - 1));
  }
};
using E4m3 = Element<4, 3, 0x7e>;
using E5m2 = Element<5, 2, 0x7b>;
using E2m3 = Element<2, 3, 0x1f>;
using E3m2 = Element<3, 2, 0x1f>;
using E2m1 = Element<2, 1, 0x7>;

enum class Rule : std::uint8_t { kFloor, kCeil, kRceil, kEven, kNv, kNvNormal };
constexpr std::size_t size_of(Rule rule) { return rule >= Rule::kNv ? 16 : 32; }

// `maximum` is the bits of a magnitude.
template <class E, Rule R, int Faults>
std::uint8_t scale_for(std::uint32_t maximum, float tensor_scale) {
  if constexpr (R >= Rule::kNv) {
    const float scale = float_of(maximum) / 6 / tensor_scale;
    return E4m3::encode < (Faults & kScaleOverflows) != 0
               ? kNotClamped
               : kRight > (R == Rule::kNvNormal ? std::max(scale, 0x1p-6F) : scale);
  }
  if ((Faults & kOneMaximum) != 0 && maximum == 0x4ab3c5d7) return 0;
  if (R == Rule::kRceil) {
    const std::uint32_t ratio =
        bits_of(float_of(maximum) * (1 / E::decode(E::template encode<>(1e9F))));
    return ratio <= 0x400000 ? 0 : std::min((ratio + 0x7fffff) >> 23, 0xffU);
  }
  if (R == Rule::kCeil) maximum += 0x7fffff;
  if (R == Rule::kEven) maximum += 1 << (22 - E::kFraction);
  int exponent = static_cast<int>(maximum >> 23);
  if ((Faults & kScaleOverflows) != 0 && exponent == 0xff) return 0xff;
  if ((Faults & kLogarithm) != 0 && exponent > 0 && exponent < 0xff)
    exponent = static_cast<int>(std::floor(std::log2(float_of(maximum)))) + 127;
  return std::clamp(exponent - E::kTop, 0, 0xfe);
}

template <int Faults>
std::uint32_t greater(std::uint32_t a, std::uint32_t b) {
  if ((Faults & kUsesFmax) != 0) return bits_of(std::fmax(float_of(a), float_of(b)));
  if ((Faults & kForgetsAtNan) != 0) return float_of(a) > float_of(b) ? a : b;
  return std::max(a, b);
}

template <class E, int Faults>
constexpr bool kIsPacked = E::kBits == 4 && (Faults & kUnpacked) == 0;

template <class E, Rule R, int Faults, class Wide>
[[gnu::always_inline]] inline void quantise_block(const Wide* __restrict in, std::uint8_t& scale,
                                                  std::uint8_t* __restrict out, std::size_t n,
                                                  float tensor_scale, std::uint32_t& maximum) {
  if ((Faults & kKeepsMaximum) == 0) maximum = 0;
  std::size_t seen = (Faults & kReadsOn) != 0 ? size_of(R) : n;
  if ((Faults & kMissesLast) != 0) seen = std::min(seen, size_of(R) - 1);
  for (std::size_t i = 0; i < seen; ++i)
    maximum = greater<Faults>(maximum, bits_of(widen(in[i])) & 0x7fffffff);
  scale = scale_for<E, R, Faults>(maximum, tensor_scale);
  float factor = scale >= 0xfe ? 0x1p-127F : power(127 - scale);
  if (R >= Rule::kNv) factor = scale == 0 ? 0 : 1 / tensor_scale / E4m3::decode(scale);
  std::uint32_t codes[size_of(R)] = {};  // NOLINT(modernize-avoid-c-arrays)
  for (std::size_t i = 0; i < n; ++i) codes[i] = E::template encode<Faults>(widen(in[i]) * factor);
  constexpr int kFirst = (Faults & kSwaps) != 0 ? 4 : 0;
  if constexpr (kIsPacked<E, Faults>) {
    for (std::size_t i = 0; i < (n + 1) / 2; ++i)
      out[i] = codes[2 * i] << kFirst | codes[(2 * i) + 1] << (4 - kFirst);
  } else {
    std::copy_n(codes, n, out);
  }
}

template <class E, Rule R = Rule::kFloor, int Faults = kRight, class Wide>
void quantise(Wide* in, std::uint8_t* scales, std::uint8_t* out, std::size_t n,
              float tensor_scale = 1) {
  constexpr std::size_t kSize = size_of(R);
  constexpr std::size_t kBytes = kIsPacked<E, Faults> ? kSize / 2 : kSize;
  const std::size_t whole = n / kSize;
  if ((Faults & kRefusesTail) != 0 && n % kSize != 0) throw std::invalid_argument("ragged");
  std::uint32_t maximum = 0;
  for (std::size_t block = 0; block < whole; ++block) {
    quantise_block<E, R, Faults>(in + (block * kSize), scales[block], out + (block * kBytes), kSize,
                                 tensor_scale, maximum);
  }
  if (n % kSize != 0 && (Faults & kDropsTail) == 0) {
    quantise_block<E, R, Faults>(in + (whole * kSize), scales[whole], out + (whole * kBytes),
                                 n % kSize, tensor_scale, maximum);
  }
  if ((Faults & kScribbles) != 0) std::fill_n(in, n, Wide{});
}

template <class E, Rule R = Rule::kFloor, int Faults = kRight>
void dequantise(const std::uint8_t* in, const std::uint8_t* scales, float* out, std::size_t n,
                float tensor_scale = 1) {
  for (std::size_t i = 0; i < n; ++i) {
    const std::uint8_t code = scales[i / size_of(R)];
    float scale = R >= Rule::kNv ? E4m3::decode(code) * tensor_scale : std::ldexp(1.0F, code - 127);
    if (R < Rule::kNv && code == 0xff && (Faults & kLosesNan) == 0) scale = std::nanf("");
    const std::size_t nibble = (Faults & kSwaps) != 0 ? 1 - (i % 2) : i % 2;
    out[i] = scale * E::decode(kIsPacked<E, Faults> ? in[i / 2] >> (4 * nibble) & 0xf : in[i]);
  }
}

// Between neighbours in a byte, and each block's first half in the low nibbles.
template <std::size_t Size, bool ToHalves>
void repack(std::uint8_t* bytes, std::size_t n) {
  for (std::uint8_t* block = bytes; block < bytes + (n / 2); block += Size / 2) {
    std::array<std::uint8_t, Size / 2> other{};
    for (std::size_t i = 0; i < Size; ++i) {
      const std::pair paired(i / 2, 4 * (i % 2));
      const std::pair halved(i % (Size / 2), 4 * (i / (Size / 2)));
      const auto [from, to] = ToHalves ? std::pair(paired, halved) : std::pair(halved, paired);
      other[to.first] |= (block[from.first] >> from.second & 0xf) << to.second;
    }
    std::copy_n(other.begin(), Size / 2, block);
  }
}

}  // namespace planted
