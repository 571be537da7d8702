// What a number type does besides casts between real numbers, and the right answers. Comparisons
// and classification follow IEEE 754: NaN is unordered, and the two zeros are equal.
#pragma once

#include <optional>
#include <string>

#include "oracles/names.hpp"
#include "oracles/stretch.hpp"

namespace castcheck {

enum class Operation : std::uint8_t {
  kCast,
  kComplexToComplex,
  kComplexToReal,
  kRealToComplex,
  kQuantise,
  kDequantise,
  kStochastic,
  // The rest belong to one type.
  kLimits,
  kIsnan,
  kIsinf,
  kIsfinite,
  kIsnormal,
  kSignbit,
  kFpclassify,
  kNeg,
  kAbs,
  kEq,
  kNe,
  kLt,
  kLe,
  kGt,
  kGe,
};
inline constexpr Names<Operation, 22> kOperationNames{"operation",
                                                      {"cast",         "complex-complex",
                                                       "complex-real", "real-complex",
                                                       "quantise",     "dequantise",
                                                       "stochastic",   "limits",
                                                       "isnan",        "isinf",
                                                       "isfinite",     "isnormal",
                                                       "signbit",      "fpclassify",
                                                       "neg",          "abs",
                                                       "eq",           "ne",
                                                       "lt",           "le",
                                                       "gt",           "ge"}};

constexpr bool is_of_one_type(Operation operation) { return operation >= Operation::kLimits; }
constexpr bool is_comparison(Operation operation) { return operation >= Operation::kEq; }
constexpr bool is_classification(Operation operation) {
  return operation >= Operation::kIsnan && operation <= Operation::kFpclassify;
}
constexpr bool takes_complex(Operation operation) {
  return operation == Operation::kComplexToComplex || operation == Operation::kComplexToReal;
}
constexpr bool gives_complex(Operation operation) {
  return operation == Operation::kComplexToComplex || operation == Operation::kRealToComplex;
}

constexpr bool is_of_blocks(Operation operation) {
  return operation == Operation::kQuantise || operation == Operation::kDequantise;
}
// Whether a cast's types alone tell that it is this operation.
constexpr bool follows_from_types(Operation operation) { return operation < Operation::kQuantise; }

// Which scale the elements of a block share.
enum class Blocking : std::uint8_t { kNone, kMx, kNv };

// A format, a complex number with two parts in it, or the element of a block format.
struct Scalar {
  Format format;
  bool is_complex = false;
  Blocking blocking = Blocking::kNone;

  bool operator==(const Scalar&) const = default;
};
// Any format's name, a block format's, or complex32, bcomplex32, complex64 or complex128.
Scalar parse_scalar(std::string_view text);
std::string name_of(const Scalar& scalar);
Operation cast_between(const Scalar& from, const Scalar& to);
constexpr Scalar source_of(Operation operation, const Format& from, Blocking blocking) {
  return {from, takes_complex(operation),
          operation == Operation::kDequantise ? blocking : Blocking::kNone};
}
constexpr Scalar target_of(Operation operation, const Format& to, Blocking blocking) {
  return {to, gives_complex(operation),
          operation == Operation::kQuantise ? blocking : Blocking::kNone};
}

// A key that orders codes as their values. Empty for NaN.
constexpr std::optional<std::int64_t> order_of(const Format& format, std::uint64_t code) {
  if (format.is_nan(code)) return std::nullopt;
  const auto magnitude = static_cast<std::int64_t>(code & format.magnitude_mask());
  return (code & format.sign_bit()) != 0 ? -magnitude : magnitude;
}

constexpr bool expect_comparison(Operation operation, std::optional<std::int64_t> x,
                                 std::optional<std::int64_t> y) {
  if (!x || !y) return operation == Operation::kNe;
  switch (operation) {
    case Operation::kEq: return *x == *y;
    case Operation::kNe: return *x != *y;
    case Operation::kLt: return *x < *y;
    case Operation::kLe: return *x <= *y;
    case Operation::kGt: return *x > *y;
    default: return *x >= *y;
  }
}
std::string_view comparison_sign(Operation operation);  // "<="

// 0 or 1, or for fpclassify one of C's FP_ constants. Empty where either answer is right: the sign
// of a NaN that stands in the place of -0.
std::optional<int> expect_classification(Operation operation, const Format& format,
                                         std::uint64_t code);

// For neg and abs. A NaN may give any NaN.
constexpr Expected expect_sign_change(Operation operation, const Format& format,
                                      std::uint64_t code) {
  Value value = decode(format, code);
  value.negative = operation == Operation::kNeg && !value.negative;
  return expect(value, format, Rule{});
}

constexpr InputClass class_of(const Format& format, std::uint64_t code) {
  const Value value = decode(format, code);
  if (value.kind == Value::Kind::kNan) return InputClass::kNan;
  if (value.kind == Value::Kind::kInfinity) return InputClass::kInfinity;
  if (value.kind == Value::Kind::kZero && value.negative) return InputClass::kNegativeZero;
  return value.subnormal ? InputClass::kSubnormal : InputClass::kNormal;
}

}  // namespace castcheck
