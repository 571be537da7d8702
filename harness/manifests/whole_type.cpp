#include "harness/manifests/whole_type.hpp"

#include <algorithm>

#include "harness/build/flags.hpp"
#include "harness/manifests/manifest.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

std::vector<NumberType> usual_partners() {
  std::vector<NumberType> partners;
  for (const Format& format : {kF64, kF32, kI32, kU32, kI64, kU64, kBool})
    partners.push_back({.scalar = {format}});
  return partners;
}

bool is_built_in(const Format& format) {
  return format == kF32 || format == kF64 || format.is_integer();
}

std::string spelled(const NumberType& number) {
  if (number.scalar.is_complex)
    throw Error("a cast with {} takes a [[cast]] of its own", name_of(number.scalar));
  if (!number.type.empty()) return number.type;
  if (!is_built_in(number.scalar.format))
    throw Error("name the type of {} in `types`", name_of(number.scalar.format));
  return element_type(number.scalar.format);
}

Cast conversion(Cast cast, const NumberType& from, const NumberType& to, bool is_optional) {
  std::tie(cast.from, cast.from_name) = std::tie(from.scalar.format, from.name);
  std::tie(cast.to, cast.to_name) = std::tie(to.scalar.format, to.name);
  TypePart& part = cast.part.value();
  part.is_optional = is_optional;
  part.from_type = spelled(from);
  part.to_type = spelled(to);
  cast.code =
      part.from_type == element_type(from.scalar.format)
          ? fmt::format("static_cast<{}>(x)", part.to_type)
          : fmt::format("static_cast<{}>(__builtin_bit_cast({}, x))", part.to_type, part.from_type);
  cast.declare({}, "");
  return cast;
}

std::string usual_call(Operation operation) {
  if (operation == Operation::kLimits) return "std::numeric_limits<$type>";
  if (is_comparison(operation)) return fmt::format("x {} y", comparison_sign(operation));
  return operation == Operation::kNeg ? "-x" : fmt::format("{}(x)", kOperationNames[operation]);
}

std::vector<std::string> operation_names() {
  return {kOperationNames.all.begin() + static_cast<int>(Operation::kLimits),
          kOperationNames.all.end()};
}

void add_operations(const WholeType& whole, Cast cast, std::vector<Cast>& parts) {
  cast.from = cast.to = whole.own.scalar.format;
  cast.from_name = cast.to_name = whole.own.name;
  cast.declare({"ieee"}, "");
  for (const std::string& name : operation_names()) {
    cast.operation = kOperationNames.parse(name);
    if (cast.operation == Operation::kNeg && !cast.from.is_signed) continue;
    const auto given = whole.calls.find(name);
    const bool is_usual = given == whole.calls.end();
    cast.part.value().is_optional = is_usual;
    cast.code = is_usual ? usual_call(cast.operation) : given->second;
    replace_all(cast.code, "$type", whole.own.type);
    cast.slow = whole.slow_comparisons && is_comparison(cast.operation);
    if (!cast.code.empty()) parts.push_back(cast);
  }
}

}  // namespace

std::vector<Cast> parts_of(const WholeType& whole, const Cast& common) {
  const NumberType& own = whole.own;
  if (own.scalar.is_complex || own.scalar.format.is_integer())
    throw Error("a whole type must have a real floating format, and {} is not one",
                name_of(own.scalar));
  if (trimmed(own.type).empty())
    throw Error("the type of {} has no name", name_of(own.scalar.format));
  const std::vector<std::string> names = operation_names();
  for (const auto& [name, code] : whole.calls) {
    if (std::ranges::count(names, name) == 0) throw Error("{}", unknown_key_text(name, names));
  }
  const bool on_gpu = common.source.device == Device::kGpu;
  if (on_gpu && !(whole.from && whole.to))
    throw Error("on a GPU only a type's casts are checked, and a manifest must list them");

  Cast cast = common;
  cast.part = TypePart{.type = own.type, .format = own.scalar.format};
  // Or else a .h file would be tried as C too.
  if (cast.source.file.extension() == ".h" && values_of(cast.source.flags, "-x").empty())
    cast.source.flags.emplace_back("-xc++");
  std::vector<Cast> parts;
  for (const NumberType& from : whole.from.value_or(usual_partners())) {
    if (from.scalar != own.scalar) parts.push_back(conversion(cast, from, own, !whole.from));
  }
  for (const NumberType& to : whole.to.value_or(usual_partners())) {
    if (to.scalar != own.scalar) parts.push_back(conversion(cast, own, to, !whole.to));
  }
  if (!on_gpu) add_operations(whole, cast, parts);
  return parts;
}

}  // namespace castcheck
