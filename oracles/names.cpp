#include "oracles/names.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <regex>

#include "oracles/block_formats.hpp"

namespace castcheck {
namespace {

int default_bias(const Format& format) {
  const int half_range = 1 << (format.exponent_bits - 1);
  return format.specials == Specials::kNanAtNegativeZero ? half_range : half_range - 1;
}

// Why a user's format cannot be used, or nothing.
std::string_view flaw(const Format& format) {
  if (format.specials == Specials::kIeee && format.fraction_bits == 0) {
    return "specials=ieee needs a fraction bit to tell NaN from infinity";
  }
  if (format.specials == Specials::kNanAtNegativeZero && !(format.is_signed && format.has_zero)) {
    return "specials=fnuz needs a sign and a zero";
  }
  if (format.max_finite() == 0) return "it has no finite value above its least";
  if (format.max_exponent() > kF64.max_exponent() ||
      format.min_exponent() - format.fraction_bits < kF64.min_exponent() - kF64.fraction_bits) {
    return "its values must lie within the range of f64";
  }
  return {};
}

Format parse_custom(const std::string& text) {
  const auto refuse = [&](std::string_view why) {
    return Error("bad format '{}': {}. The form is {}", text, why, kCustomFormatSyntax);
  };
  const std::vector<std::string> parts = split(text, ',');
  std::smatch match;
  if (text.size() > 100 ||
      !std::regex_match(parts[0], match, std::regex(R"(custom:e(\d\d?)m(\d\d?))"))) {
    throw refuse("start with the exponent and fraction bits, as in custom:e8m7");
  }
  Format format{.exponent_bits = std::stoi(match[1]), .fraction_bits = std::stoi(match[2])};
  if (format.exponent_bits < 1 || format.exponent_bits > 11 || format.fraction_bits > 52) {
    throw refuse("it must have 1 to 11 exponent bits and at most 52 fraction bits");
  }
  std::vector<std::string> keys;
  for (const std::string& part : parts | std::views::drop(1)) {
    const std::string key = part.substr(0, part.find('='));
    if (std::ranges::count(keys, key) != 0) throw refuse(fmt::format("'{}' is given twice", key));
    keys.push_back(key);
    if (std::regex_match(part, match, std::regex(R"(bias=(-?\d{1,4}))"))) {
      format.bias = std::stoi(match[1]);
    } else if (part.starts_with("specials=")) {
      format.specials = kSpecialsNames.parse(part.substr(key.size() + 1));
    } else if (part == "unsigned") {
      format.is_signed = false;
    } else if (part == "nozero") {
      format.has_zero = false;
    } else {
      throw refuse(fmt::format("cannot read '{}'", part));
    }
  }
  if (std::ranges::count(keys, "bias") == 0) format.bias = default_bias(format);
  if (const std::string_view why = flaw(format); !why.empty()) throw refuse(why);
  return format;
}

Format parse_p3109(const std::string& text) {
  const auto refuse = [&](std::string_view why) {
    return Error("bad format '{}': {}. The form is {}, as in binary8p4se", text, why,
                 kP3109FormatSyntax);
  };
  std::smatch match;
  if (text.size() > 100 ||
      !std::regex_match(text, match, std::regex(R"(binary(\d\d?)p(\d\d?)([su])([ef]))"))) {
    throw refuse("give the bits, the precision, signed or unsigned, and extended or finite");
  }
  const int bits = std::stoi(match[1]);
  const int precision = std::stoi(match[2]);
  const bool is_signed = match[3] == "s";
  const int exponent_bits = bits - precision + (is_signed ? 0 : 1);
  if (bits < 3 || precision < 1 || precision > 53 || exponent_bits < 1 || exponent_bits > 11) {
    throw refuse("it needs 3 bits or more, a precision of 1 to 53, and 1 to 11 exponent bits");
  }
  const Format format = p3109_format(bits, precision, is_signed, match[4] == "e");
  if (const std::string_view why = flaw(format); !why.empty()) throw refuse(why);
  return format;
}

// "torch.Float8_E4M3FN" and ONNX's "FLOAT8E4M3FN" are one spelling.
std::string spelling(std::string_view text) {
  std::string name = lower_case(text);
  for (const std::string_view module :
       {"torch.", "ml_dtypes.", "numpy.", "np.", "jnp.", "onnx.", "tensorproto."}) {
    if (name.starts_with(module)) name.erase(0, module.size());
  }
  std::erase(name, '_');
  return name;
}

// Letters added, dropped, changed or swapped with the next.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = i == 0 || j == 0
                       ? i + j
                       : std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                   cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string unknown_key_text(std::string_view key, std::span<const std::string> keys) {
  const std::string typed = lower_case(key.substr(0, 100));
  const auto distance = [&](const std::string& known) {
    return typed.size() > 3 && (known.starts_with(typed) || typed.starts_with(known))
               ? std::min<std::size_t>(2, edit_distance(typed, known))
               : edit_distance(typed, known);
  };
  const std::string& nearest = *std::ranges::min_element(keys, {}, distance);
  return fmt::format("unknown key '{:.100}'; {}choose from {}", key,
                     distance(nearest) <= 2 ? fmt::format("did you mean '{}'? Else ", nearest) : "",
                     fmt::join(keys, ", "));
}

std::span<const NamedFormat> named_formats() {
  static const std::vector<NamedFormat> kFormats{
      {"f64", kF64, {"float64", "double", "fp64"}},
      {"f32", kF32, {"float32", "float", "fp32"}},
      {"tf32", kTf32, {"tfloat32"}},
      {"f16", kF16, {"float16", "half", "fp16"}},
      {"bf16", kBf16, {"bfloat16"}},
      {"e5m2", kE5m2, {"float8_e5m2"}},
      {"e4m3fn", kE4m3fn, {"float8_e4m3fn"}},
      {"e4m3fnuz", kE4m3fnuz, {"float8_e4m3fnuz"}},
      {"e5m2fnuz", kE5m2fnuz, {"float8_e5m2fnuz"}},
      {"e4m3b11fnuz", kE4m3b11fnuz, {"float8_e4m3b11fnuz"}},
      {"e4m3ieee", kE4m3ieee, {"float8_e4m3"}},
      {"e3m4", kE3m4, {"float8_e3m4"}},
      {"e8m0fnu", kE8m0fnu, {"float8_e8m0fnu", "float8e8m0", "e8m0"}},
      {"ue4m3", kUe4m3, {}},
      {"e2m3fn", kE2m3fn, {"float6_e2m3fn", "float6e2m3", "e2m3"}},
      {"e3m2fn", kE3m2fn, {"float6_e3m2fn", "float6e3m2", "e3m2"}},
      {"e2m1fn", kE2m1fn, {"float4_e2m1fn", "float4_e2m1fn_x2", "float4e2m1", "e2m1"}},
      {"i8", kI8, {"int8", "int8_t"}},
      {"i16", kI16, {"int16", "int16_t", "short"}},
      {"i32", kI32, {"int32", "int32_t", "int"}},
      {"i64", kI64, {"int64", "int64_t", "long"}},
      {"u8", kU8, {"uint8", "uint8_t"}},
      {"u16", kU16, {"uint16", "uint16_t"}},
      {"u32", kU32, {"uint32", "uint32_t"}},
      {"u64", kU64, {"uint64", "uint64_t"}},
      {"bool", kBool, {}},
  };
  return kFormats;
}

std::span<const NamedFormat> float_formats() {
  const auto all = named_formats();
  return {all.begin(), std::ranges::find_if(all, &Format::is_integer, &NamedFormat::format)};
}

Format parse_format(std::string_view text) {
  const std::string name = spelling(text);
  if (name.starts_with("custom:")) return parse_custom(lower_case(text));
  if (name.starts_with("binary") && name.find('p') != std::string::npos) return parse_p3109(name);
  std::vector<std::string_view> choices;
  for (const NamedFormat& known : named_formats()) {
    if (name == known.name || std::ranges::count(known.aliases, name, spelling) != 0) {
      return known.format;
    }
    choices.push_back(known.name);
  }
  if (name == "byte" || name == "char") {
    throw Error("'{}' is ambiguous; choose from i8, u8", text);
  }
  if (name == "e4m3") {
    throw Error(
        "'{}' is ambiguous; choose from e4m3fn (OCP, CUDA, HIP and CUTLASS call it e4m3), e4m3ieee "
        "(ml_dtypes and LLVM do), e4m3fnuz, e4m3b11fnuz, ue4m3",
        text);
  }
  for (const int bits : {8, 6}) {
    if (name != fmt::format("fp{}", bits) && name != fmt::format("f{}", bits) &&
        name != fmt::format("float{}", bits)) {
      continue;
    }
    std::erase_if(choices, [&](auto choice) { return parse_format(choice).bits() != bits; });
    throw Error("'{}' is ambiguous; choose from {}", text, fmt::join(choices, ", "));
  }
  if (parse_block_format(lower_case(text)))
    throw Error("'{}' is a block format, which only check, fuzz, gate and sweep take", text);
  throw Error("unknown format '{}'; choose from {}, {} or {}", text, fmt::join(choices, ", "),
              kP3109FormatSyntax, kCustomFormatSyntax);
}

std::string name_of(const Format& format) {
  if (format.is_integer() && !format.is_bool()) {
    return fmt::format("{}{}", format.is_signed ? 'i' : 'u', format.bits());
  }
  for (const NamedFormat& known : named_formats()) {
    if (known.format == format) return std::string(known.name);
  }
  if (is_p3109(format)) {
    return fmt::format("binary{}p{}{}{}", format.bits(), format.fraction_bits + 1,
                       format.is_signed ? 's' : 'u', format.has_infinity() ? 'e' : 'f');
  }
  return fmt::format("custom:e{}m{},bias={},specials={}{}{}", format.exponent_bits,
                     format.fraction_bits, format.bias, kSpecialsNames[format.specials],
                     format.is_signed ? "" : ",unsigned", format.has_zero ? "" : ",nozero");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

}  // namespace castcheck
