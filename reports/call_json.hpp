// A call, as a report and a saved finding hold it.
#pragma once

#include "oracles/call.hpp"
#include "oracles/numbers.hpp"
#include "reports/stored_json.hpp"

namespace castcheck {

inline constexpr Names<Route, 3> kRouteNames{"route", {"whole", "singly", "after-empty"}};

inline Json call_json(const Format& from, const Call& call) {
  const auto& [inputs, manner] = call;
  Json json{
      {"inputs", array_of(inputs, [&](std::uint64_t code) { return code_text(from, code); })}};
  if (manner.input_offset != 0) json["input_offset"] = manner.input_offset;
  if (manner.output_offset != 0) json["output_offset"] = manner.output_offset;
  if (manner.route != Route::kWhole) json["route"] = kRouteNames[manner.route];
  return json;
}

inline Call read_call(const Stored& json, const Format& from) {
  const auto offset = [&](const char* key) {
    const std::uint64_t elements = json.contains(key) ? count_in(json[key]) : 0;
    if (elements >= Manner::kOffsets) throw Error("'{}' must be below {}", key, Manner::kOffsets);
    return static_cast<std::uint8_t>(elements);
  };
  Call call{{},
            {offset("input_offset"), offset("output_offset"),
             kRouteNames.parse(json.value("route", "whole"))}};
  for (const Stored& input : list_in(json.at("inputs")))
    call.inputs.push_back(parse_pattern(text_in(input), from));
  return call;
}

}  // namespace castcheck
