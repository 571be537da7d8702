#include "oracles/numbers.hpp"

#include <bit>
#include <cfenv>
#include <charconv>
#include <cstdlib>

#include "oracles/names.hpp"

namespace castcheck {
namespace {

// strtod rounds in the current direction (C17 F.5).
std::uint64_t read_double(const std::string& text, int direction) {
  const int saved = std::fegetround();
  std::fesetround(direction);
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  std::fesetround(saved);
  // strtod would drop the payload of "nan(1)".
  if (text.empty() || end != text.data() + text.size() || text.ends_with(')')) {
    throw Error("cannot read '{:.100}' as a value; write it like 464.5, 0x1.dp8, inf or nan", text);
  }
  return std::bit_cast<std::uint64_t>(number);
}

}  // namespace

std::string count_text(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string word_text(const Format& format, std::uint64_t word) {
  return fmt::format("0x{:0{}x}", word, 2 * format.storage_bytes());
}

std::string code_text(const Format& format, std::uint64_t code) {
  return word_text(format, format.word(code));
}

double to_double(const Format& format, std::uint64_t code) {
  return std::bit_cast<double>(expect(format, code, kF64, Rule{}).code);
}

std::string value_text(const Format& format, std::uint64_t code) {
  return fmt::format("{}", to_double(format, code));
}

std::optional<int> pattern_width(std::string_view text) {
  const std::string lower = lower_case(text);
  const bool is_hex = lower.starts_with("0x");
  if (lower.size() < 3 || !(is_hex || lower.starts_with("0b")) ||
      lower.find_first_not_of(is_hex ? "0123456789abcdef" : "01", 2) != std::string::npos) {
    return std::nullopt;
  }
  return (lower.size() - 2) * (is_hex ? 4 : 1);
}

std::uint64_t parse_pattern(std::string_view text, const Format& format) {
  if (!pattern_width(text)) throw Error("cannot read '{:.100}' as a bit pattern", text);
  std::uint64_t word = 0;
  const int base = lower_case(text)[1] == 'x' ? 16 : 2;
  if (std::from_chars(text.data() + 2, text.data() + text.size(), word, base).ec != std::errc() ||
      word >> format.padding_bits > low_bits(format.bits())) {
    throw Error("the bit pattern {:.100} does not fit the {} bits of {}", text, format.bits(),
                name_of(format));
  }
  if ((word & low_bits(format.padding_bits)) != 0) {
    throw Error("the low {} bits of a {} word must be zero, unlike those of {:.100}",
                format.padding_bits, name_of(format), text);
  }
  return word >> format.padding_bits;
}

Value parse_number(std::string_view text, const Format& format, Rounding rounding) {
  if (pattern_width(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0))) {
    throw Error("'{:.100}' could be a bit pattern or a value; write a hex float with its p0", text);
  }
  const std::string digits(text);
  if (rounding == Rounding::kUp) return decode(kF64, read_double(digits, FE_UPWARD));
  if (rounding == Rounding::kDown) return decode(kF64, read_double(digits, FE_DOWNWARD));
  if (format.fraction_bits == kF64.fraction_bits) {
    return decode(kF64, read_double(digits, FE_TONEAREST));
  }
  // A sticky bit below the double's last place keeps the number from being rounded twice.
  Value value = decode(kF64, read_double(digits, FE_TOWARDZERO));
  if (read_double(digits, FE_UPWARD) != read_double(digits, FE_DOWNWARD)) value.significand |= 1;
  return value;
}

Input parse_input(std::string_view text, const Format& format) {
  if (pattern_width(text)) return {parse_pattern(text, format)};
  const auto rounded = [&](Rounding rounding) {
    const Value number = parse_number(text, format, rounding);
    return expect(number, format, {.rounding = rounding}).code;
  };
  const Value number = parse_number(text, format, Rounding::kNearestEven);
  const Expected nearest = expect(number, format, {});
  Input input{nearest.code, rounded(Rounding::kUp) != rounded(Rounding::kDown)};
  if (number.kind == Value::Kind::kNan && number.negative) input.code |= format.sign_bit();

  const Value held = decode(format, input.code);
  const bool keeps_sign = held.negative == number.negative || held.kind == Value::Kind::kNan;
  if (held.kind != number.kind || !keeps_sign || nearest.reason == Reason::kOverflow ||
      nearest.reason == Reason::kUnderflow ||
      (held.kind != Value::Kind::kNumber && input.was_rounded)) {
    throw Error("{:.100} is outside the range of the source format, {}", text, name_of(format));
  }
  return input;
}

}  // namespace castcheck
