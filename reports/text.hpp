// How codes, values and counts are written, the same in every output format.
#pragma once

#include <cstdint>
#include <string>

#include "oracles/output.hpp"

namespace castcheck {

std::string count_text(std::uint64_t count);  // 4,294,967,296

// A stored word, as wide as the format: 0x7f80.
std::string word_text(const Format& format, std::uint64_t word);
std::string code_text(const Format& format, std::uint64_t code);
// The shortest decimal that reads back as the same double, or nan, inf, -inf.
std::string value_text(const Format& format, std::uint64_t code);

// A code, or a word for what came instead: "not-in-format", "unwritten", "overrun", "crash",
// "hang".
std::string output_text(const Format& to, const Output& output);
std::string output_meaning(const Format& to, const Output& output);

// A code, "nan" or "any".
std::string expected_text(const Format& to, const Expected& expected);
std::string expected_meaning(const Format& to, const Expected& expected);

}  // namespace castcheck
