// What the writers and the reader of JSON share.
#pragma once

#include <nlohmann/json.hpp>

#include "oracles/names.hpp"
#include "oracles/output.hpp"

namespace castcheck {

using Json = nlohmann::ordered_json;

inline constexpr int kSchemaVersion = 1;

inline constexpr Names<Output::Kind, 7> kTraceKindNames{
    "kind",
    {"code", "stray-bits", "foreign-value", "foreign-nan", "unwritten", "overrun", "refused"}};

inline constexpr Names<Layout::Kind, 3> kLayoutNames{"kind of result", {"code", "value", "signed"}};

template <class Range, class Render>
Json array_of(const Range& items, Render render) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(render(item));
  return array;
}

inline void add_text(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

// Paths and compiler messages need not be UTF-8.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace castcheck
