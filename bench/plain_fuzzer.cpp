// The usual libFuzzer target for a conversion: one value in each run, against a reference.
// bench/fuzz.py builds it with -DSUBJECT=NAME or -DARRAY_SUBJECT=NAME.
#include <cstdlib>
#include <vector>

#include "harness/tests/fuzzed.h"

#ifndef SUBJECT
#define SUBJECT right
#endif

namespace {

// Without instruments, so that it costs the target as little as it can.
[[gnu::noinline, clang::no_sanitize("coverage", "address", "undefined")]] void require_right(
    double x, uint16_t got) {
  const uint16_t want = right(x);
  if (got != want && ((got & 0x7fff) <= 0x7c00 || (want & 0x7fff) <= 0x7c00)) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < sizeof(double)) return 0;
#ifdef ARRAY_SUBJECT
  std::vector<double> in(size / sizeof(double));
  std::vector<uint16_t> out(in.size());
  memcpy(in.data(), data, in.size() * sizeof(double));
  ARRAY_SUBJECT(in.data(), out.data(), in.size());
  for (size_t i = 0; i < in.size(); ++i) require_right(in[i], out[i]);
#else
  double x = 0;
  memcpy(&x, data, sizeof x);
  require_right(x, SUBJECT(x));
#endif
  return 0;
}
