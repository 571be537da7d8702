#include "reports/text.hpp"

#include <algorithm>
#include <cctype>

namespace castcheck {
namespace {

std::string with_meaning(const std::string& text, const std::string& meaning) {
  return text == meaning ? text : fmt::format("{} ({})", text, meaning);
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  // Only $'...' can spell a control character. It is POSIX since 2024.
  const bool escapes =
      std::ranges::any_of(word, [](unsigned char c) { return std::iscntrl(c) != 0; });
  std::string quoted = escapes ? "$'" : "'";
  for (const char c : word) {
    if (escapes && (c == '\'' || c == '\\' || std::iscntrl(static_cast<unsigned char>(c)) != 0)) {
      quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    }
  }
  return quoted + '\'';
}

}  // namespace

std::string output_text(const Format& to, const Output& output) {
  switch (output.kind) {
    case Output::Kind::kCode: return code_text(to, output.bits);
    case Output::Kind::kStrayBits: return word_text(to, output.bits);
    case Output::Kind::kForeignValue:
    case Output::Kind::kForeignNan: return "not-in-format";
    case Output::Kind::kUnwritten: return "unwritten";
    case Output::Kind::kOverrun: return "overrun";
    case Output::Kind::kRefused: return "refused";
    case Output::Kind::kCrash: return "crash";
    case Output::Kind::kHang: break;
  }
  return "hang";
}

std::string output_meaning(const Format& to, const Output& output) {
  switch (output.kind) {
    case Output::Kind::kCode: return value_text(to, output.bits);
    case Output::Kind::kStrayBits: return "stray high bits";
    case Output::Kind::kForeignValue: return value_text(kF64, output.bits);
    case Output::Kind::kForeignNan: return "nan";
    case Output::Kind::kOverrun: return "wrote outside the array";
    case Output::Kind::kRefused: return "threw";
    default: return "no result";
  }
}

Output parse_output(const std::string& text, const std::string& meaning, const Format& to) {
  static constexpr Names<int, 5> kFaults{"output",
                                         {"unwritten", "overrun", "refused", "crash", "hang"}};
  if (text == "not-in-format") {
    const std::uint64_t value = parse_input(meaning, kF64).code;
    return kF64.is_nan(value) ? Output{0, Output::Kind::kForeignNan}
                              : Output{value, Output::Kind::kForeignValue};
  }
  if (pattern_width(text) && to.is_integer()) return {parse_pattern(text, to)};
  if (pattern_width(text))
    return read_output({Layout::Kind::kCode, 8}, parse_pattern(text, kF64), to);
  return {0, static_cast<Output::Kind>(static_cast<int>(Output::Kind::kUnwritten) +
                                       kFaults.parse(text))};
}

std::string expected_text(const Format& to, const Expected& expected) {
  if (expected.refused) return "refused";
  switch (expected.freedom) {
    case Freedom::kNone:
    case Freedom::kZeroSign:
    case Freedom::kTininess: return code_text(to, expected.code);
    case Freedom::kWhichNan:
    case Freedom::kNanPayload: return "nan";
    default: return "any";
  }
}

std::string expected_meaning(const Format& to, const Expected& expected) {
  if (expected.refused) return "threw";
  return accepts_any_code(expected) ? "any" : value_text(to, expected.code);
}

std::string short_value(const Format& format, std::uint64_t code) {
  if (format.is_integer()) return value_text(format, code);
  const double value = to_double(format, code);
  const auto narrow = static_cast<float>(value);
  return format != kF64 && narrow == value ? fmt::format("{}", narrow) : fmt::format("{}", value);
}

std::string show_code(const Format& format, std::uint64_t code) {
  return with_meaning(code_text(format, code), short_value(format, code));
}

std::string show_output(const Format& to, const Output& output) {
  if (output.kind == Output::Kind::kCode) return show_code(to, output.bits);
  return with_meaning(output_text(to, output), output_meaning(to, output));
}

std::string show_expected(const Format& to, const Expected& expected) {
  if (expected.refused) return "a throw";
  switch (expected.freedom) {
    case Freedom::kNone: return show_code(to, expected.code);
    case Freedom::kZeroSign:
    case Freedom::kTininess:
      return fmt::format("{} or {}", show_code(to, expected.code),
                         show_code(to, expected.alternative));
    case Freedom::kWhichNan: return "a NaN";
    case Freedom::kNanPayload:
      return (expected.code & to.sign_bit()) == 0 ? "a positive NaN" : "a negative NaN";
    default: return to.is_integer() ? "any value" : "any code";
  }
}

std::string span_text(const Format& format, std::uint64_t first, std::uint64_t last) {
  const auto brief = [&](std::uint64_t code) {
    return format.is_integer() ? value_text(format, code)
                               : fmt::format("{:.6g}", to_double(format, code));
  };
  if ((first & format.sign_bit()) != 0 && !format.is_integer()) std::swap(first, last);
  return brief(first) == brief(last) ? brief(first)
                                     : fmt::format("{} to {}", brief(first), brief(last));
}

std::string show_range(const Format& format, const CountedRange& range) {
  if (range.first == range.last) return show_code(format, range.first);
  std::string values = span_text(format, range.first, range.last);
  if (values.find(' ') != std::string::npos) return values;
  return fmt::format("{}..{} ({})", code_text(format, range.first), code_text(format, range.last),
                     values);
}

std::string show_ranges(const Format& format, std::span<const CountedRange> ranges) {
  constexpr std::size_t kShown = 4;
  std::vector<std::string> parts;
  for (const CountedRange& range : ranges.first(std::min(ranges.size(), kShown))) {
    parts.push_back(show_range(format, range));
  }
  if (ranges.size() > kShown) parts.push_back(fmt::format("and {} more", ranges.size() - kShown));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string share_text(const CountedRange& range) {
  if (range.count >= range.inputs) {
    return range.count == 1 ? "1 input" : fmt::format("all {}", count_text(range.count));
  }
  return fmt::format("{} of {}", count_text(range.count), count_text(range.inputs));
}

std::string show_rule(const NamedRule& rule) {
  if (rule.name == "bits") return rule.name;
  std::string text = fmt::format("{}, {}", rule.name, round_name(rule.rule));
  for (const auto& [part, value] : rule.overrides) {
    if (part != "round") text += fmt::format(", {} {}", part, value);
  }
  return text;
}

std::string short_version(const std::string& version) {
  for (const std::string& word : split(version, ' ')) {
    if (word.find('.') != std::string::npos &&
        word.find_first_not_of("0123456789.") == std::string::npos)
      return word;
  }
  return version.substr(0, 24);
}

std::string digest_text(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

std::string word_type(const Format& format) {
  return fmt::format("uint{}_t", 8 * format.storage_bytes());
}

std::string element_type(const Format& format) {
  if (format.is_bool()) return "bool";
  if (format.is_integer())
    return fmt::format("{}int{}_t", format.is_signed ? "" : "u", format.bits());
  if (format == kF32) return "float";
  return format == kF64 ? "double" : word_type(format);
}

std::string shell_text(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  std::ranges::transform(words, std::back_inserter(quoted), shell_word);
  return fmt::format("{}", fmt::join(quoted, " "));
}

}  // namespace castcheck
