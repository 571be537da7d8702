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

// Digits alone can name more integers than a double can.
std::optional<Value> read_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), magnitude);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return whole_number(negative, magnitude);
}

std::uint64_t parse_integer(std::string_view text, const Format& format) {
  const std::string word = lower_case(text);
  if (format.is_bool() && (word == "true" || word == "false")) return word == "true" ? 1 : 0;
  const Value number = parse_number(text, format, Rounding::kDown);
  const Expected expected = expect(number, format, {.refuse = Refuse::kInexact});
  if (expected.refused || number.kind == Value::Kind::kInfinity ||
      !number.is_same(parse_number(text, format, Rounding::kUp))) {
    throw Error("{:.100} is not a value of the source format, {}: write an integer from {} to {}",
                text, name_of(format), value_text(format, saturated(true, format, {})),
                value_text(format, format.max_finite()));
  }
  return expected.code;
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
  if (!format.is_integer()) return fmt::format("{}", to_double(format, code));
  const bool negative = (code & format.sign_bit()) != 0;
  return fmt::format("{}{}", negative ? "-" : "", integer_code(negative, code, format));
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
  if (const auto whole = read_integer(text); whole && format.is_integer()) return *whole;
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
  if (format.is_integer()) return {parse_integer(text, format)};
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
  // value_text() prints the shortest digits, which can lie just below the least value.
  const Value as_double = parse_number(text, kF64, Rounding::kNearestEven);
  if (held.kind != number.kind || !keeps_sign || nearest.reason == Reason::kOverflow ||
      expect(as_double, format, {}).reason == Reason::kUnderflow ||
      (held.kind != Value::Kind::kNumber && input.was_rounded)) {
    throw Error("{:.100} is outside the range of the source format, {}", text, name_of(format));
  }
  return input;
}

}  // namespace castcheck
