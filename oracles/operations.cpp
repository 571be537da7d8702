#include "oracles/operations.hpp"

#include <algorithm>
#include <cmath>

#include "oracles/block_formats.hpp"

namespace castcheck {
namespace {

// As torch names them. A name counts the bits of both parts.
const std::array<NamedFormat, 4>& complex_formats() {
  static const std::array<NamedFormat, 4> all{{{"complex32", kF16, {"chalf"}},
                                               {"bcomplex32", kBf16, {}},
                                               {"complex64", kF32, {"cfloat"}},
                                               {"complex128", kF64, {"cdouble"}}}};
  return all;
}

int category(const Value& value) {
  switch (value.kind) {
    case Value::Kind::kNan: return FP_NAN;
    case Value::Kind::kInfinity: return FP_INFINITE;
    case Value::Kind::kZero: return FP_ZERO;
    case Value::Kind::kNumber: break;
  }
  return value.subnormal ? FP_SUBNORMAL : FP_NORMAL;
}

}  // namespace

Scalar parse_scalar(std::string_view text) {
  std::string name = lower_case(text);
  if (name.starts_with("torch.")) name.erase(0, name.find('.') + 1);
  if (const auto block = parse_block_format(name)) return *block;
  std::vector<std::string_view> choices;
  for (const NamedFormat& known : complex_formats()) {
    if (name == known.name || std::ranges::count(known.aliases, name) != 0)
      return {known.format, true};
    choices.push_back(known.name);
  }
  if (name.find("complex") != std::string::npos)
    throw Error("unknown complex type '{}'; choose from {}", text, fmt::join(choices, ", "));
  return {parse_format(text)};
}

std::string name_of(const Scalar& scalar) {
  if (scalar.blocking != Blocking::kNone) return block_format_name(scalar);
  if (!scalar.is_complex) return name_of(scalar.format);
  return std::string(
      std::ranges::find(complex_formats(), scalar.format, &NamedFormat::format)->name);
}

Operation cast_between(const Scalar& from, const Scalar& to) {
  if (from.blocking != Blocking::kNone || to.blocking != Blocking::kNone) {
    const bool quantises = to.blocking != Blocking::kNone;
    const Scalar& wide = quantises ? from : to;
    if (wide != Scalar{kF32} && wide != Scalar{kBf16} && wide != Scalar{kF16})
      throw Error("a block format converts from and to f32, bf16 and f16, not {}", name_of(wide));
    return quantises ? Operation::kQuantise : Operation::kDequantise;
  }
  if (!from.is_complex) return to.is_complex ? Operation::kRealToComplex : Operation::kCast;
  return to.is_complex ? Operation::kComplexToComplex : Operation::kComplexToReal;
}

std::string_view comparison_sign(Operation operation) {
  static constexpr std::array<std::string_view, 6> kSigns{"==", "!=", "<", "<=", ">", ">="};
  return kSigns.at(static_cast<int>(operation) - static_cast<int>(Operation::kEq));
}

std::optional<int> expect_classification(Operation operation, const Format& format,
                                         std::uint64_t code) {
  const Value value = decode(format, code);
  const int kind = category(value);
  switch (operation) {
    case Operation::kIsnan: return kind == FP_NAN;
    case Operation::kIsinf: return kind == FP_INFINITE;
    case Operation::kIsfinite: return kind != FP_NAN && kind != FP_INFINITE;
    case Operation::kIsnormal: return kind == FP_NORMAL;
    case Operation::kFpclassify: return kind;
    default: break;
  }
  if (kind == FP_NAN && format.nan_is_negative_zero()) return std::nullopt;
  return value.negative;
}

}  // namespace castcheck
