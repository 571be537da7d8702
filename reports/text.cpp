#include "reports/text.hpp"

#include <fmt/format.h>

#include <bit>

namespace castcheck {

std::string count_text(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string word_text(const Format& format, std::uint64_t word) {
  return fmt::format("0x{:0{}x}", word, 2 * format.storage_bytes());
}

std::string code_text(const Format& format, std::uint64_t code) {
  return word_text(format, format.word(code));
}

std::string value_text(const Format& format, std::uint64_t code) {
  return fmt::format("{}", std::bit_cast<double>(expect(format, code, kF64, Rule{}).code));
}

std::string output_text(const Format& to, const Output& output) {
  switch (output.kind) {
    case Output::Kind::kCode: return code_text(to, output.bits);
    case Output::Kind::kStrayBits: return word_text(to, output.bits);
    case Output::Kind::kForeignValue:
    case Output::Kind::kForeignNan: return "not-in-format";
    case Output::Kind::kUnwritten: return "unwritten";
    case Output::Kind::kOverrun: return "overrun";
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
    default: return "no result";
  }
}

std::string expected_text(const Format& to, const Expected& expected) {
  if (expected.freedom == Freedom::kNone) return code_text(to, expected.code);
  return expected.freedom == Freedom::kWhichNan ? "nan" : "any";
}

std::string expected_meaning(const Format& to, const Expected& expected) {
  return expected.freedom == Freedom::kNone ? value_text(to, expected.code)
                                            : expected_text(to, expected);
}

}  // namespace castcheck
