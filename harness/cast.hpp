// One subject, source format, target format and rule, as the command line or a manifest gives them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "oracles/judge.hpp"
#include "reports/result.hpp"

namespace castcheck {

enum class Vendor : std::uint8_t { kAmd, kNvidia };
inline constexpr Names<Vendor, 2> kVendorNames{"vendor", {"amd", "nvidia"}};

// A function that must come from this very shared library.
struct Export {
  std::string library;
  std::string symbol;

  bool operator==(const Export&) const = default;
};

// With sanitizers or the fuzzer, the subject is built as a program: see harness/runner/.
enum class Instruments : std::uint8_t { kNone, kPunWarnings, kSanitizers, kFuzzer };

// All that decides how a subject is built. Casts that agree on it share an adapter.
struct Source {
  fs::path file;                     // Absolute; may be empty.
  std::vector<std::string> headers;  // Included if they exist.
  Export exported;
  std::string declarations;  // Of functions in linked libraries.
  std::vector<std::string> flags;
  std::map<std::string, std::vector<std::string>> own_flags;  // Of source files among the flags.
  std::string compiler;                                       // Empty for the user's.
  Device device = Device::kCpu;
  std::optional<Vendor> vendor;  // The only kind of GPU that it is written for.

  Instruments instruments = Instruments::kNone;

  bool operator==(const Source&) const = default;
};

inline std::string default_name(const fs::path& file) {
  return file.empty() ? "expr" : file.stem().string();
}

struct Cast {
  std::string subject;
  std::string variant;  // Tells apart a subject's casts between the same formats.
  std::string version;
  std::string note;
  Source source;
  fs::path build_folder;  // With the compile_commands.json to build it by.
  std::string like;       // Part of the file or output of the command to take from there.
  std::string code;
  bool is_array = false;
  std::string condition;  // For the preprocessor; the cast is skipped where it is false.
  Format from;
  Format to;
  bool slow = false;
  bool quick = false;
  std::optional<std::vector<std::string>> matrix;  // Its compilers; none stands for all.
  std::optional<double> timeout_seconds;
  std::string definition;  // A hash of what its manifest says.
  std::string from_name;   // The manifest's own names for the formats, if it has any.
  std::string to_name;
  std::size_t line = 0;  // In the manifest.

  // declare() sets these.
  Declaration declaration;
  std::vector<NamedRule> rules;  // The subject may follow any one.
  std::string domain_text;       // Empty for all inputs.
  Domain domain;
  Shard shard;
  bool is_replay = false;  // Of one input.

  // The command that checks it is these words, its rule's options, and then `--` and these flags.
  std::vector<std::string> command;
  std::vector<std::string> command_flags;

  std::string manifest;  // The file, if the command line names one for it.

  // Throws Error if the rule or the domain does not suit the formats.
  void declare(Declaration what, std::string inputs) {
    rules = resolve(what, from, to);
    domain = parse_domain_or_whole(inputs, from);
    declaration = std::move(what);
    domain_text = std::move(inputs);
  }

  std::string id() const {
    return fmt::format("{}/{}-{}{}{}{}", subject, from_name.empty() ? name_of(from) : from_name,
                       to_name.empty() ? name_of(to) : to_name, variant.empty() ? "" : "-", variant,
                       source.device == Device::kGpu ? "@gpu" : "");
  }

  Conversion conversion() const {
    Conversion conversion{from, to, {}};
    for (const NamedRule& rule : rules) conversion.rules.push_back(rule.rule);
    return conversion;
  }
};

}  // namespace castcheck
