// The names of formats. Parsers take any letter case, and throw Error with the choices.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracles/error.hpp"
#include "oracles/format.hpp"

namespace castcheck {

struct NamedFormat {
  std::string_view name;
  Format format;
  std::vector<std::string_view> aliases;  // As torch, NumPy, ml_dtypes and ONNX spell it.
};
std::span<const NamedFormat> named_formats();
std::span<const NamedFormat> float_formats();  // Those that are not integers.

inline constexpr std::string_view kCustomFormatSyntax =
    "custom:eEmM[,bias=N][,specials=ieee|fn|fnuz|none][,unsigned][,nozero]";

inline constexpr std::string_view kP3109FormatSyntax = "binaryKpP{s|u}{e|f}";

Format parse_format(std::string_view text);
std::string name_of(const Format& format);  // parse_format() reads it back.

// The names of an enumeration's values, in order.
template <class Enum, std::size_t N>
struct Names {
  std::string_view what;
  std::array<std::string_view, N> all;

  constexpr std::string_view operator[](Enum value) const {
    return all[static_cast<std::size_t>(value)];
  }
  Enum parse(std::string_view text) const;
};

inline constexpr Names<Specials, 4> kSpecialsNames{"specials", {"ieee", "fn", "fnuz", "none"}};

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);                        // Of spaces.
std::vector<std::string> split(std::string_view text, char separator);  // Drops empty parts.

// "unknown key 'form'; did you mean 'from'? Else choose from ..."
std::string unknown_key_text(std::string_view key, std::span<const std::string> keys);

template <class Enum, std::size_t N>
Enum Names<Enum, N>::parse(std::string_view text) const {
  for (std::size_t i = 0; i < N; ++i) {
    if (all[i] == lower_case(text)) return static_cast<Enum>(i);
  }
  throw Error("unknown {} '{}'; choose from {}", what, text, fmt::join(all, ", "));
}

}  // namespace castcheck
