#include "generators/corners.hpp"

#include <numeric>
#include <set>

namespace castcheck {
namespace {

// Each single bit, each run of low bits, and each run of high bits; or all values, if they are few.
std::set<std::uint64_t> edge_fields(int bits) {
  constexpr int kAllUpTo = 5;
  std::set<std::uint64_t> fields;
  for (std::uint64_t field = 0; bits <= kAllUpTo && field <= low_bits(bits); ++field)
    fields.insert(field);
  for (int bit = 0; bit < bits; ++bit)
    fields.insert({std::uint64_t{1} << bit, low_bits(bit), low_bits(bits) - low_bits(bit)});
  return fields;
}

}  // namespace

std::vector<std::uint64_t> all_codes(const Format& format) {
  std::vector<std::uint64_t> codes(std::size_t{1} << format.bits());
  std::iota(codes.begin(), codes.end(), 0);
  return codes;
}

std::vector<std::uint64_t> corner_codes(const Format& format) {
  if (format.bits() <= 8) return all_codes(format);
  std::vector<std::uint64_t> codes;
  for (const std::uint64_t sign : std::set<std::uint64_t>{0, format.sign_bit()}) {
    for (const std::uint64_t exponent : edge_fields(format.exponent_bits)) {
      for (const std::uint64_t fraction : edge_fields(format.fraction_bits))
        codes.push_back(sign | exponent << format.fraction_bits | fraction);
    }
  }
  return codes;
}

}  // namespace castcheck
