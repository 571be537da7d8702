// Reading JSON that castcheck wrote, and that people may since have edited or damaged.
#pragma once

#include <functional>
#include <string_view>

#include "reports/json_parts.hpp"

namespace castcheck {

using Stored = nlohmann::json;

struct RepeatedKey : Error {
  explicit RepeatedKey(const Stored& key)
      : Error("the key {:.100} stands twice", key.dump()), quoted(key.dump()) {}
  std::string quoted;
};

// Refuses deep nesting and a key that stands twice in one object, which the library would let pass.
// Throws Error, or one of the library's exceptions.
Stored parse_stored(std::string_view text);
// Throws Error unless its `schema` is the one that this release reads.
void require_schema(const Stored& json, int schema);

std::string text_in(const Stored& field);
std::uint64_t count_in(const Stored& field);
std::uint64_t hex_in(const Stored& field);
std::uint64_t digest_in(const Stored& field);
const Stored::array_t& list_in(const Stored& field);

// Without the library's own name for the error.
std::string_view cause_of(const std::exception& error);

}  // namespace castcheck
