// Values and codes as users type and read them. Parsers throw Error with the cause.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "oracles/oracle.hpp"

namespace castcheck {

std::string count_text(std::uint64_t count);  // 4,294,967,296

// A stored word, as wide as the format: 0x7f80.
std::string word_text(const Format& format, std::uint64_t word);
std::string code_text(const Format& format, std::uint64_t code);
// An integer in full; else the shortest decimal that reads back as the same double, or nan, inf,
// -inf.
std::string value_text(const Format& format, std::uint64_t code);
double to_double(const Format& format, std::uint64_t code);

// The bits that a pattern such as 0x7f80 or 0b0110 spells out. Empty if the text is no pattern.
std::optional<int> pattern_width(std::string_view text);
// A pattern is a stored word of the format.
std::uint64_t parse_pattern(std::string_view text, const Format& format);

// A decimal, a hex float, inf or nan, with enough bits to round it rightly to this format.
Value parse_number(std::string_view text, const Format& format, Rounding rounding);

struct Input {
  std::uint64_t code = 0;
  bool was_rounded = false;
};
// A pattern, or the nearest value to a number. It must lie within the format's range, and for an
// integer format be exact.
Input parse_input(std::string_view text, const Format& format);

}  // namespace castcheck
