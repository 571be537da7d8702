// One subject, source format, target format and rule, as the command line or a manifest gives them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "oracles/judge.hpp"
#include "reports/result.hpp"

namespace castcheck {

enum class Vendor : std::uint8_t { kAmd, kNvidia };
inline constexpr Names<Vendor, 2> kVendorNames{"vendor", {"amd", "nvidia"}};

// All that decides how a subject is built. Casts that agree on it share an adapter.
struct Source {
  fs::path file;                     // Absolute; may be empty.
  std::vector<std::string> headers;  // Included if they exist.
  std::vector<std::string> flags;
  std::string compiler;  // Empty for the user's.
  Device device = Device::kCpu;
  std::optional<Vendor> vendor;  // The only kind of GPU that it is written for.

  bool operator==(const Source&) const = default;
};

struct Cast {
  std::string subject;
  std::string variant;  // Tells apart a subject's casts between the same formats.
  std::string version;
  std::string note;
  Source source;
  std::string code;
  bool is_array = false;
  std::string condition;  // For the preprocessor; the cast is skipped where it is false.
  Format from;
  Format to;
  std::optional<Overflow> rule;
  std::optional<Rounding> rounding;
  bool slow = false;

  std::string id() const {
    return fmt::format("{}/{}-{}{}{}{}", subject, name_of(from), name_of(to),
                       variant.empty() ? "" : "-", variant,
                       source.device == Device::kGpu ? "@gpu" : "");
  }

  // With no rule, 16 bits and wider mean ieee; a narrower target may follow any of the three.
  Conversion conversion() const {
    const Rounding direction = rounding.value_or(default_rounding(to));
    if (rule || to.bits() >= 16) return {from, to, {{rule.value_or(Overflow::kIeee), direction}}};
    return {from,
            to,
            {{Overflow::kIeee, direction},
             {Overflow::kSaturate, direction},
             {Overflow::kSaturateFinite, direction}}};
  }
};

}  // namespace castcheck
