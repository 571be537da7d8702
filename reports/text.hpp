// How outputs, ranges, rules and commands are written, the same in every output format.
#pragma once

#include <cstdint>
#include <string>

#include "oracles/extent.hpp"
#include "oracles/named_rules.hpp"
#include "oracles/numbers.hpp"
#include "oracles/output.hpp"
#include "reports/result.hpp"
#include "reports/table.hpp"

namespace castcheck {

inline constexpr Names<Freedom, 10> kFreedomNames{
    "freedom",
    {"which-nan", "nan-without-nan", "negative-without-sign", "zero-without-zero", "above-range",
     "below-range", "any-for-nan", "nan-payload", "zero-sign", "tininess"}};

// A code, or a word for what came instead: "not-in-format", "unwritten", "overrun", "refused",
// "crash", "hang".
std::string output_text(const Format& to, const Output& output);
std::string output_meaning(const Format& to, const Output& output);
// The inverse of those two.
Output parse_output(const std::string& text, const std::string& meaning, const Format& to);

// A code, "nan", "any" or "refused".
std::string expected_text(const Format& to, const Expected& expected);
std::string expected_meaning(const Format& to, const Expected& expected);

// A value that a float holds needs only the digits that tell floats apart.
std::string short_value(const Format& format, std::uint64_t code);
// For people: a code with its value, as in "0x3f80 (1)".
std::string show_code(const Format& format, std::uint64_t code);
std::string show_output(const Format& to, const Output& output);
std::string show_expected(const Format& to, const Expected& expected);
// "1.5 to 448", the lowest value first, to six digits.
std::string span_text(const Format& format, std::uint64_t first, std::uint64_t last);
// The same, with the codes where the values do not tell the ends apart.
std::string show_range(const Format& format, const CountedRange& range);
// The first few.
std::string show_ranges(const Format& format, std::span<const CountedRange> ranges);
// How many of its inputs are meant: "all 128" or "3 of 128".
std::string share_text(const CountedRange& range);
// "saturate, nearest-even, flush inputs".
std::string show_rule(const NamedRule& rule);

// The number alone, out of a compiler's line.
std::string short_version(const std::string& version);
std::string digest_text(std::uint64_t digest);

// In C: the unsigned type that stores a code, and the type in which a subject is given one.
std::string word_type(const Format& format);
std::string element_type(const Format& format);

// Words as a POSIX shell must be given them, on one line.
std::string shell_text(const std::vector<std::string>& words);

}  // namespace castcheck
