// What the benchmark times castcheck against. casts.py builds this as a shared library for each
// subject, with castcheck's flags, after a header that defines Input, Code and convert().
#include <mpfr.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#ifdef SUBJECT_HEADER
#include SUBJECT_HEADER
#else
using Input = float;
using Code = std::uint16_t;
extern "C" void convert(const float* in, Code* out, std::size_t n);
#endif

namespace {

constexpr std::size_t kChunk = 4096;
constexpr std::uint64_t kAllFloats = std::uint64_t{1} << 32;

// The call can be neither dropped nor inlined; inlined, g++ 12 makes the F16C loop slower.
auto* const volatile opaque_convert = convert;

// Fills a buffer with inputs, converts it, and lets `judge` look, for every `stride`th chunk.
template <class Judge>
std::uint64_t sweep(std::uint64_t stride, Judge judge) {
  // Half a page apart, as in castcheck: arrays at equal page offsets are slower.
  alignas(4096) static struct {
    std::array<Input, kChunk> in;
    std::array<char, 2048> gap;
    std::array<Code, kChunk> out;
  } buffers;
  auto& in = buffers.in;
  auto& out = buffers.out;
  std::uint64_t mismatches = 0;
  for (std::uint64_t first = 0; first < kAllFloats; first += stride * kChunk) {
    auto bits = static_cast<std::uint32_t>(first);
    for (Input& x : in) x = std::bit_cast<Input>(bits++);
    opaque_convert(in.data(), out.data(), kChunk);
    mismatches += judge(in, out);
  }
  return mismatches;
}

}  // namespace

extern "C" {

void convert_chunk(const Input* in, Code* out, std::size_t n) { convert(in, out, n); }

std::uint64_t subject_alone() {
  return sweep(1, [](const auto&, const auto&) { return 0; });
}

// The rest take the subject's codes for bf16, and return the mismatches.
std::uint64_t bf16_loop() {
  return sweep(1, [](const auto& in, const auto& out) {
    std::uint32_t mismatches = 0;
    for (std::size_t i = 0; i < kChunk; ++i) {
      const auto bits = std::bit_cast<std::uint32_t>(in[i]);
      const std::uint32_t want = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
      const std::uint32_t got = out[i];
      const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
      mismatches += static_cast<std::uint32_t>(is_nan ? (got & 0x7fff) <= 0x7f80 : got != want);
    }
    return mismatches;
  });
}

std::uint64_t mpfr_loop(std::uint64_t stride) {
  mpfr_set_emin(-132);
  mpfr_set_emax(128);
  mpfr_t rounded;
  mpfr_init2(rounded, 8);
  const std::uint64_t total = sweep(stride, [&](const auto& in, const auto& out) {
    std::uint32_t mismatches = 0;
    for (std::size_t i = 0; i < kChunk; ++i) {
      const int inexact = mpfr_set_flt(rounded, in[i], MPFR_RNDN);
      mpfr_subnormalize(rounded, inexact, MPFR_RNDN);
      const float want = mpfr_get_flt(rounded, MPFR_RNDN);
      const auto got = std::bit_cast<float>(static_cast<std::uint32_t>(out[i]) << 16);
      mismatches += static_cast<std::uint32_t>(std::isnan(want) ? !std::isnan(got) : got != want);
    }
    return mismatches;
  });
  mpfr_clear(rounded);
  return total;
}
}
