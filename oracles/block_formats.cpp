#include "oracles/block_formats.hpp"

#include <algorithm>
#include <ranges>

namespace castcheck {
namespace {

struct BlockFormat {
  std::string_view name;
  std::string_view alias;
  Scalar scalar;
};
constexpr std::array<BlockFormat, 6> kBlockFormats{{
    {"mxfp8_e4m3", "mxfp8_e4m3fn", {kE4m3fn, false, Blocking::kMx}},
    {"mxfp8_e5m2", "mxfp8_e5m2", {kE5m2, false, Blocking::kMx}},
    {"mxfp6_e2m3", "mxfp6_e2m3fn", {kE2m3fn, false, Blocking::kMx}},
    {"mxfp6_e3m2", "mxfp6_e3m2fn", {kE3m2fn, false, Blocking::kMx}},
    {"mxfp4", "mxfp4_e2m1", {kE2m1fn, false, Blocking::kMx}},
    {"nvfp4", "nvfp4_e2m1", {kE2m1fn, false, Blocking::kNv}},
}};

}  // namespace

std::optional<Scalar> parse_block_format(const std::string& name) {
  if (!name.starts_with("mx") && !name.starts_with("nv")) return std::nullopt;
  for (const BlockFormat& known : kBlockFormats) {
    if (name == known.name || name == known.alias) return known.scalar;
  }
  throw Error("{} block format '{:.100}'; choose from {}",
              name == "mxfp8" || name == "mxfp6" ? "ambiguous" : "unknown", name,
              block_format_names());
}

std::string block_format_name(const Scalar& scalar) {
  return std::string(std::ranges::find(kBlockFormats, scalar, &BlockFormat::scalar)->name);
}

std::string block_format_names() {
  return fmt::format("{}",
                     fmt::join(kBlockFormats | std::views::transform(&BlockFormat::name), ", "));
}

}  // namespace castcheck
