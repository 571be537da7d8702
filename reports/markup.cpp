#include "reports/markup.hpp"

#include <array>
#include <bit>

namespace castcheck::html {
namespace {

constexpr char32_t kReplacement = 0xfffd;

struct Character {
  char32_t code = kReplacement;
  std::size_t bytes = 1;
};

// RFC 3629, section 3.
Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7fU >> bytes);
  for (const unsigned char next : text.substr(1, bytes - 1)) {
    if (std::countl_one(next) != 1) return {};
    code = (code << 6) | (next & 0x3fU);
  }
  constexpr std::array<char32_t, 3> kLeast{0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kLeast[bytes - 2] || code > 0x10ffff || is_surrogate) return {};
  return {code, bytes};
}

bool is_shown(char32_t code) {
  if (code < 0x20) return code == '\t' || code == '\n';
  const bool is_control = code >= 0x7f && code <= 0x9f;
  const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return !is_control && !reorders &&
         (code < kReplacement || code > 0xffff);  // XML forbids U+FFFE and U+FFFF.
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    switch (code) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      case '\'': safe += "&#39;"; break;
      default: safe += is_shown(code) ? text.substr(0, bytes) : "\ufffd";
    }
    text.remove_prefix(bytes);
  }
  return safe;
}

}  // namespace castcheck::html
