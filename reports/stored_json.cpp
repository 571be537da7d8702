#include "reports/stored_json.hpp"

#include <set>

#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

// The library copies and prints nested values by recursion.
constexpr int kMaxDepth = 32;

}  // namespace

Stored parse_stored(std::string_view text) {
  std::vector<std::set<std::string>> keys;  // Of each open object.
  return Stored::parse(text, [&](int depth, Stored::parse_event_t event, const Stored& value) {
    if (depth > kMaxDepth) throw Error("it nests over {} levels deep", kMaxDepth);
    if (event == Stored::parse_event_t::object_start) keys.emplace_back();
    if (event == Stored::parse_event_t::object_end) keys.pop_back();
    if (event == Stored::parse_event_t::key && !keys.back().insert(value).second) {
      throw RepeatedKey(value);
    }
    return true;
  });
}

void require_schema(const Stored& json, int schema) {
  const Stored& stored = json.at("schema");
  if (stored == schema) return;
  throw Error("its schema is {:.20}, and this castcheck reads schema {}{}", stored.dump(), schema,
              stored.is_number() && stored > schema ? "; a newer version wrote it" : "");
}

std::string text_in(const Stored& field) {
  if (!field.is_string()) throw Error("{:.100} is not a string", field.dump());
  return field;
}

std::uint64_t count_in(const Stored& field) {
  if (!field.is_number_unsigned()) throw Error("{:.100} is not a count", field.dump());
  return field;
}

std::uint64_t hex_in(const Stored& field) { return parse_pattern(text_in(field), kF64); }

std::uint64_t digest_in(const Stored& field) {
  const std::string pattern = fmt::format("0x{}", text_in(field));
  if (pattern_width(pattern) != 64)
    throw Error("{:.100} is not a digest of 16 hex digits", field.dump());
  return parse_pattern(pattern, kF64);
}

const Stored::array_t& list_in(const Stored& field) {
  if (!field.is_array()) throw Error("{:.100} is not a list", field.dump());
  return field.get_ref<const Stored::array_t&>();
}

std::string_view cause_of(const std::exception& error) {
  const std::string_view text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find(' ') + 1) : text;
}

}  // namespace castcheck
