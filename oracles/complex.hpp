// The right result of a cast from or to a complex type. Each part converts alone. A real source has
// the imaginary part +0. A real target takes the real part, but a bool is true if either part is
// not zero, and a rule that refuses inputs also refuses to lose an imaginary part.
#pragma once

#include "oracles/operations.hpp"

namespace castcheck {

// What one part would give as a real number.
struct ExpectedPart {
  Expected alone;
  InputClass input_class = InputClass::kNormal;
  bool is_zero = true;
};

constexpr ExpectedPart expect_part(const Format& from, std::uint64_t code, const Format& to,
                                   const Rule& rule) {
  const Value value = decode(from, code);
  const Expected expected = expect(value, to, rule);
  return {expected, classify(value, to, rule, expected), value.kind == Value::Kind::kZero};
}

constexpr bool refuses_imaginary_parts(Operation operation, const Format& to, const Rule& rule) {
  return operation == Operation::kComplexToReal && rule.refuse != Refuse::kNone && !to.is_bool();
}

// Whether the imaginary part is enough to have the input refused.
constexpr bool is_refused_for(Operation operation, const ExpectedPart& imaginary, const Format& to,
                              const Rule& rule) {
  if (operation == Operation::kComplexToComplex) return imaginary.alone.refused;
  return !imaginary.is_zero && refuses_imaginary_parts(operation, to, rule);
}

// The real part of the result, or all of a real one.
constexpr Expected expect_real(Operation operation, const ExpectedPart& real,
                               const ExpectedPart& imaginary, const Format& to, const Rule& rule) {
  if (is_refused_for(operation, imaginary, to, rule)) return {.refused = true};
  return to.is_bool() && imaginary.alone.code != 0 ? imaginary.alone : real.alone;
}

}  // namespace castcheck
