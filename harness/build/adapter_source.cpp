#include "harness/build/adapter_source.hpp"

#include <algorithm>

#include "reports/text.hpp"

namespace castcheck {
namespace {

// Headers often count on these, as a program has them by then. c10 uses std::bit_cast only if <bit>
// came first, and without it g++ 12 does not vectorise its e4m3fn.
constexpr std::string_view kPrelude = R"(#include <stddef.h>
#include <stdint.h>
#if defined(__cplusplus) && __cplusplus >= 202002L
#include <bit>
#endif
)";

// Before C++20 a lambda cannot stand in an unevaluated expression, but it can in a function.
constexpr std::string_view kExpression = R"(
#if defined(__cplusplus) && __cplusplus >= 201402L
{device}static inline auto {prefix}typed({input} x) {{ {any_r}return ({code}); }}
#endif
{device}static inline int {prefix}type({input} x) {{ {any_r}
#if defined(__cplusplus) && __cplusplus >= 201402L
  typedef decltype({prefix}typed(x)) castcheck_result;
#else
  typedef __typeof__(({code})) castcheck_result;
#endif
  return CASTCHECK_TYPE(castcheck_result);
}}
{device}static inline __attribute__((always_inline)) void {prefix}one({input} x, char* castcheck_out, size_t castcheck_i) {{ {r}
  CASTCHECK_AUTO castcheck_result = ({code});
  __builtin_memcpy(castcheck_out + castcheck_i * sizeof castcheck_result, (const void*)&castcheck_result, sizeof castcheck_result);
}}
)";

constexpr std::string_view kPacked = R"(
{device}static inline uint64_t {prefix}typed({input} x) {{ return 0; }}
{device}static inline int {prefix}type({input} x) {{
  return ({is_signed} ? CASTCHECK_SIGNED : CASTCHECK_INTEGER) * CASTCHECK_KIND_SCALE + 8;
}}
{device}static inline __attribute__((always_inline)) void {prefix}among(const {input}* castcheck_in, size_t castcheck_n, size_t castcheck_i, char* castcheck_out, size_t castcheck_slot) {{
  {input} x[{lanes}];
  size_t castcheck_j;
  CASTCHECK_GATHER(x, {lanes}, {lane}, castcheck_in, castcheck_n, castcheck_i)
  CASTCHECK_AUTO castcheck_result = ({code});
  CASTCHECK_STORE_LANE(castcheck_result, {lanes}, {lane}, {bits}, {is_signed}, castcheck_out, castcheck_slot)
}}
)";

constexpr std::string_view kArray = R"(
static void {prefix}array({input}* in, {output}* out, size_t n) {{ {r}{code}; }}
CASTCHECK_ARRAY({prefix}, {input}, {output})
)";

std::string prefix(std::size_t index) { return fmt::format("castcheck_{}_", index); }

int random_bits(const Cast& cast) {
  return cast.rules.empty() ? 0 : cast.rules.front().rule.random_bits;
}

// Declares r, for a subject that takes its random bits as an argument.
std::string random_argument(const Cast& cast, std::string_view type, const std::string& value) {
  return random_bits(cast) == 0 ? "" : fmt::format("{} r = {}; (void)r; ", type, value);
}

int lane_bits(const Format& to) {
  return to.bits() <= 4 && !to.is_bool() ? 4 : 8 * to.storage_bytes();
}

std::string cast_source(const Cast& cast, std::size_t index) {
  using fmt::arg;
  // People end an expression with a semicolon from habit.
  const std::string code = fmt::format(
      "\n#line 1 \"{}\"\n{}\n#line 1 \"the adapter\"\n", cast.is_array ? "--array" : "--expr",
      cast.code.substr(0, cast.code.find_last_not_of("; \t\r\n") + 1));
  const bool on_gpu = cast.source.device == Device::kGpu;
  const std::string values = prefix(index) + "values";
  if (cast.is_array) {
    if (on_gpu) throw Error("{}: a GPU takes an expression, not an array call", cast.id());
    return fmt::format(kArray, arg("prefix", prefix(index)), arg("code", code),
                       arg("r", random_argument(cast, "const uint32_t*", values)),
                       arg("input", element_type(cast.from)), arg("output", element_type(cast.to)));
  }
  const std::string functions = fmt::format(
      fmt::runtime(cast.is_packed() ? kPacked : kExpression), arg("prefix", prefix(index)),
      arg("code", code), arg("input", element_type(cast.from)),
      arg("any_r", random_argument(cast, "uint32_t", "0")),
      arg("r", random_argument(cast, "uint32_t", values + "[castcheck_i]")),
      arg("device", on_gpu ? "__device__ " : ""), arg("lanes", cast.lane.count),
      arg("lane", cast.lane.index), arg("bits", lane_bits(cast.to)),
      arg("is_signed", cast.to.is_integer() && cast.to.is_signed ? 1 : 0));
  return fmt::format("{}CASTCHECK_{}{}({}, {}, {}, {})\n", functions, on_gpu ? "DEVICE_" : "",
                     cast.is_packed() ? "PACKED" : "EXPRESSION", prefix(index),
                     element_type(cast.from), word_type(cast.from), cast.from.padding_bits);
}

}  // namespace

std::string adapter_source(std::span<const Cast* const> casts) {
  const Source& source = casts.front()->source;
  std::string text = "#include \"harness/adapter/adapter.h\"\n";
  if (source.device == Device::kGpu) text += "#include \"gpu/launcher.hpp\"\n";
  // A C source file may have to define feature macros before any header.
  if (source.file.extension() != ".c") text += kPrelude;
  for (const std::string& header : source.headers) {
    text += fmt::format("#if __has_include(<{0}>)\n#include <{0}>\n#endif\n", header);
  }
  if (!source.file.empty()) {
    if (source.file.string().find_first_of("\"\n") != std::string::npos) {
      throw Error("C cannot include '{}': its path has a quote or a line break",
                  source.file.string());
    }
    text += fmt::format("#include \"{}\"\n", source.file.string());
  }
  text += kPrelude;
  // Only on demand: a C subject may have a bool of its own.
  if (std::ranges::any_of(
          casts, [](const Cast* one) { return one->from.is_bool() || one->to.is_bool(); })) {
    text += "#include <stdbool.h>\n";
  }
  if (!source.declarations.empty()) {
    text += fmt::format("#line 1 \"--symbol\"\nCASTCHECK_LINKAGE {};\n", source.declarations);
  }
  for (std::size_t index = 0; index < casts.size(); ++index) {
    const Cast& cast = *casts[index];
    // Only on demand: it declares names such as `index` that a subject may have taken.
    if (cast.code.find("memcpy") != std::string::npos) {
      text += "#include <string.h>\n#ifdef __cplusplus\n#include <cstring>\n#endif\n";
    }
    if (random_bits(cast) != 0) text += fmt::format("CASTCHECK_RANDOM({})\n", prefix(index));
    text += fmt::format("#if {}{}#endif\n", cast.condition.empty() ? "1" : cast.condition,
                        cast_source(cast, index));
  }
  return text;
}

std::string entry_symbol(std::size_t index) { return prefix(index) + "entry"; }

std::string calling_convention(const Cast& cast) {
  if (cast.is_array) {
    return fmt::format("`in` is a {}*, `out` a {}* and `n` a size_t", element_type(cast.from),
                       element_type(cast.to));
  }
  if (cast.is_packed()) {
    return fmt::format(
        "`x` is a {}[{}]; the expression must give their codes side by side in {} bits each, that "
        "of x[0] lowest",
        element_type(cast.from), cast.lane.count, lane_bits(cast.to));
  }
  if (cast.to.is_integer()) {
    return fmt::format(
        "`x` is a {}; the expression must give the value in an integer, a bool, a float or a "
        "double, or the bits in a trivially "
        "copyable type of {} byte(s)",
        element_type(cast.from), cast.to.storage_bytes());
  }
  return fmt::format(
      "`x` is a {}; the expression must give the code in an integer, a trivially copyable type of "
      "{} byte(s), or the value as a float or double",
      element_type(cast.from), cast.to.storage_bytes());
}

}  // namespace castcheck
