#include "harness/build/operations_source.hpp"

#include <algorithm>

#include "harness/build/adapter_source.hpp"
#include "oracles/limits.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

using fmt::arg;

constexpr std::string_view kType = R"(
#line 1 "--type"
using {p}type = {type};
static_assert(sizeof({p}type) == {bytes}, "{format} is stored in {bytes} byte(s), and the type has another size");
static_assert(std::is_trivially_copyable<{p}type>::value, "the type must be trivially copyable");
#line 1 "the adapter"
)";

constexpr std::string_view kCall = R"(
struct {p}call {{
  __attribute__((always_inline)) static auto call({operand}& x, {operand}& y) {{ return (
#line 1 "{name}"
{code}
#line 1 "the adapter"
  ); }}
}};
)";

constexpr std::string_view kEntry = R"(
CASTCHECK_EXPORT const castcheck_operations::Entry* {symbol}() {{
  static const castcheck_operations::Entry castcheck_it = {entry};
  return &castcheck_it;
}}
)";

constexpr std::string_view kBlockFunction = R"(
CASTCHECK_EXPORT void {symbol}(void* castcheck_in, uint8_t* scales, void* castcheck_out, size_t n, float tensor_scale) {{
  {input}* in = ({input}*)castcheck_in;
  {output}* out = ({output}*)castcheck_out;
  (void)in, (void)scales, (void)out, (void)n, (void)tensor_scale;
#line 1 "--array"
{code}
#line 1 "the adapter"
  ;
}}
)";

// What comes before an entry, and the expression that makes it.
struct EntryText {
  std::string definitions;
  std::string entry;
};

std::string call_text(const Cast& cast, const std::string& prefix, const std::string& operand) {
  return fmt::format(kCall, arg("p", prefix), arg("operand", operand),
                     arg("name", cast.part ? kOperationNames[cast.operation] : "--expr"),
                     arg("code", cast.code.substr(0, cast.code.find_last_not_of("; \t\r\n") + 1)));
}

EntryText limits_text(const Cast& cast, const TypePart& part, const std::string& prefix) {
  std::string cases;
  std::string names;
  for (std::size_t index = 0; const Limit& limit : limits_of(cast.from)) {
    const std::string_view name = limit.member.substr(0, limit.member.find('('));
    names += fmt::format(" char {};", name);
    if (!limit.right.empty()) {
      cases += fmt::format(
          "  case {0}: return CASTCHECK_LIMIT({1}limits, {1}names, {2}, {3}, {4}, "
          "castcheck_out);\n",
          index, prefix, limit.kind == Limit::Kind::kCode ? prefix + "type" : "std::int64_t",
          limit.member, name);
    }
    ++index;
  }
  const std::string entry = fmt::format("castcheck_operations::limits_entry<{}read>()", prefix);
  return {fmt::format(R"(using {0}limits = {1};
struct {0}names {{{3} }};
static bool {0}read(std::uint64_t castcheck_index, std::uint64_t* castcheck_out) {{
  switch (castcheck_index) {{
{2}  default: return false;
  }}
}}
)",
                      prefix,
                      part.is_optional ? fmt::format("castcheck_operations::OrBlank<{}>", cast.code)
                                       : cast.code,
                      cases, names),
          part.is_optional
              ? fmt::format("castcheck_operations::kIsBlank<{}limits> ? castcheck_operations::Entry"
                            "{{castcheck_operations::Presence::kLacking}} : {}",
                            prefix, entry)
              : entry};
}

EntryText call_entry_text(const Cast& cast, const TypePart& part, const std::string& prefix) {
  const std::string_view name = kOperationNames[cast.operation];
  std::string arguments = fmt::format(
      part.is_optional
          ? fmt::runtime(
                "castcheck_first::castcheck_{1}, {0}type, castcheck_operations::kPresence<"
                "castcheck_first::castcheck_{1}, castcheck_second::castcheck_{1}, {0}type>")
          : fmt::runtime("{0}call, {0}type, castcheck_operations::Presence::kPresent"),
      prefix, name);
  if (is_classification(cast.operation))
    arguments += cast.operation == Operation::kFpclassify ? ", int" : ", bool";
  return {part.is_optional ? "" : call_text(cast, prefix, prefix + "type"),
          fmt::format("castcheck_operations::{}_entry<{}>()",
                      is_comparison(cast.operation) ? "comparison" : "unary", arguments)};
}

EntryText complex_text(const Cast& cast, const std::string& prefix) {
  const std::string part = element_type(cast.from);
  const std::string input =
      takes_complex(cast.operation) ? fmt::format("castcheck_operations::Complex<{}>", part) : part;
  return {call_text(cast, prefix, input),
          fmt::format("castcheck_operations::complex_entry<{}call, {}, {}, {}, {}>()", prefix,
                      input, cast.to.storage_bytes(), gives_complex(cast.operation),
                      cast.to.is_integer() ? element_type(cast.to) : "void")};
}

EntryText entry_text(const Cast& cast, const std::string& prefix) {
  if (!cast.part) return complex_text(cast, prefix);
  const TypePart& part = *cast.part;
  if (cast.operation == Operation::kLimits) return limits_text(cast, part, prefix);
  if (cast.operation != Operation::kCast) return call_entry_text(cast, part, prefix);
  return {"", fmt::format("castcheck_operations::conversion_entry<{}, {}>()", part.to_type,
                          part.from_type)};
}

// In the common part of C and C++.
std::string block_source(const Cast& cast, const std::string& symbol) {
  return fmt::format(kBlockFunction, arg("symbol", block_symbol(symbol)),
                     arg("input", element_type(cast.from)), arg("output", element_type(cast.to)),
                     arg("code", cast.code));
}

bool has_plain_loops(const Cast& cast) {
  return cast.operation == Operation::kCast || cast.operation == Operation::kStochastic;
}

bool has_entry(const Cast& cast) {
  if (is_of_blocks(cast.operation)) return false;
  return !has_plain_loops(cast) || (cast.part && cast.part->is_optional);
}

std::string type_text(const Cast& cast, const std::string& prefix) {
  if (!cast.part) return {};
  return fmt::format(kType, arg("p", prefix), arg("type", cast.part->type),
                     arg("format", name_of(cast.part->format)),
                     arg("bytes", cast.part->format.storage_bytes()));
}

std::string conditional(const Cast& cast, const std::string& text) {
  return fmt::format("#if {}\n{}#endif\n", cast.condition.empty() ? "1" : cast.condition, text);
}

// The cast as adapter_source() is to see it. It has no loops for an operation.
Cast as_plain(Cast cast) {
  if (!has_plain_loops(cast)) {
    cast.condition = "0";
  } else if (cast.part && cast.part->is_optional) {
    cast.code = fmt::format("castcheck_operations::convert_if_possible<{}, {}>(x)",
                            cast.part->to_type, cast.part->from_type);
  }
  return cast;
}

}  // namespace

std::string operations_source(std::span<const Cast* const> casts) {
  const bool has_entries = std::ranges::any_of(casts, [](auto* one) { return has_entry(*one); });
  std::vector<Cast> plain;
  std::vector<const Cast*> pointers;
  plain.reserve(casts.size());
  for (const Cast* cast : casts) pointers.push_back(&plain.emplace_back(as_plain(*cast)));
  std::string text = has_entries ? "#include \"harness/adapter/operations.hpp\"\n" : "";
  text += adapter_source(pointers);
  if (std::ranges::any_of(casts, [](auto* one) { return is_of_one_type(one->operation); }))
    text += "#include \"harness/adapter/type_probes.hpp\"\n";
  for (std::size_t index = 0; index < casts.size(); ++index) {
    const Cast& cast = *casts[index];
    const std::string symbol = operation_symbol(entry_symbol(index));
    std::string own = type_text(cast, symbol + '_');
    if (has_entry(cast)) {
      const auto [definitions, entry] = entry_text(cast, symbol + '_');
      own += definitions + fmt::format(kEntry, arg("symbol", symbol), arg("entry", entry));
    }
    if (is_of_blocks(cast.operation)) own += block_source(cast, entry_symbol(index));
    if (!own.empty()) text += conditional(cast, own);
  }
  return text;
}

std::string bare_source(const Cast& cast) {
  Cast none = cast;
  none.condition = "0";
  const Cast* pointer = &none;
  return adapter_source({&pointer, 1}) + conditional(cast, type_text(cast, "castcheck_bare_"));
}

}  // namespace castcheck
