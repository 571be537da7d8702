// One subject, source format, target format and rule, as the command line or a manifest gives them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/cast/python_program.hpp"
#include "harness/system/files.hpp"
#include "oracles/blocks/names.hpp"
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
  std::optional<python::Program> python;  // Then nothing is built.

  bool operator==(const Source&) const = default;
};

inline std::string default_name(const fs::path& file) {
  return file.empty() ? "expr" : file.stem().string();
}

// What a cast has if it is a part of a whole type.
struct TypePart {
  std::string type;  // As C++ spells it.
  Format format;
  // It is called by its usual name, and skipped if the type lacks it. Else it must compile.
  bool is_optional = false;
  std::string from_type;  // Of a constructor or a conversion.
  std::string to_type;
};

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
  python::Tensors tensors = python::Tensors::kNumpy;
  bool is_recorded = false;  // The source's file holds results, and there is no code.
  Lane lane;
  bool is_extra = false;  // A project gets it from its library only by its id.
  std::string condition;  // For the preprocessor; the cast is skipped where it is false.
  Operation operation = Operation::kCast;
  Blocking blocking = Blocking::kNone;
  std::optional<TypePart> part;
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

  // The code and the device must be set. Throws Error if a complex type does not suit them.
  void set_types(const Scalar& source_type, const Scalar& target_type) {
    from = source_type.format;
    to = target_type.format;
    operation = cast_between(source_type, target_type);
    blocking = std::max(source_type.blocking, target_type.blocking);
    if (is_of_blocks(operation)) {
      if ((!is_array && !source.python) || source.device != Device::kCpu)
        throw Error("a block format is checked on the CPU, with --array 'f(in, scales, out, n)'");
    } else if (operation != Operation::kCast &&
               (is_array || code.empty() || source.device != Device::kCpu)) {
      throw Error("a cast with a complex type is checked as an expression, on the CPU");
    }
  }

  // Throws Error if the rule or the domain does not suit the formats.
  void declare(Declaration what, std::string inputs) {
    if (operation == Operation::kStochastic) operation = Operation::kCast;
    if (operation != Operation::kCast && !inputs.empty())
      throw Error("only a cast between real numbers can be held to some inputs");
    if (is_of_blocks(operation)) {
      rules = resolve_blocks(what, source_scalar(), target_scalar());
    } else {
      refuse_block_parts(what);
      const bool may_be_stochastic = operation == Operation::kCast && !code.empty() && !part &&
                                     !is_packed() && source.device == Device::kCpu;
      rules = (may_be_stochastic ? resolve_with_chance : resolve)(what, from, to);
      if (rules.front().rule.chance != Chance::kNone) operation = Operation::kStochastic;
    }
    if (takes_complex(operation) != gives_complex(operation) &&
        rules.front().rule.keep == Keep::kBits)
      throw Error("the bits of a complex number cannot be those of a real one");
    domain = parse_domain_or_whole(inputs, from);
    declaration = std::move(what);
    domain_text = std::move(inputs);
  }

  // The types must be set. Throws Error if the cast cannot have that lane.
  void set_lane(Lane which) {
    if (which.count != 2 && which.count != 4 && which.count != 8)
      throw Error("a packed form has 2, 4 or 8 lanes");
    if (which.index < 0 || which.index >= which.count)
      throw Error("the lanes are numbered from 0 to {}", which.count - 1);
    if (is_array || code.empty() || operation != Operation::kCast)
      throw Error("lanes are for an expression between real numbers");
    lane = which;
  }
  bool is_packed() const { return lane.count > 1; }
  // Whether one input's result can depend on the others of its call.
  bool has_neighbours() const { return is_array || is_packed(); }

  Scalar source_scalar() const { return source_of(operation, from, blocking); }
  Scalar target_scalar() const { return target_of(operation, to, blocking); }

  // "f32-bf16", or "bf16-lt".
  std::string signature() const {
    std::string second = to_name.empty() ? name_of(target_scalar()) : to_name;
    if (is_of_one_type(operation)) second = kOperationNames[operation];
    return fmt::format("{}-{}", from_name.empty() ? name_of(source_scalar()) : from_name, second);
  }

  std::string id() const {
    return fmt::format("{}/{}{}{}{}{}", subject, signature(), variant.empty() ? "" : "-", variant,
                       is_packed() ? fmt::format("-lane{}", lane.index) : "",
                       source.device == Device::kGpu ? "@gpu" : "");
  }

  Conversion conversion() const {
    Conversion conversion{from, to, {}};
    for (const NamedRule& rule : rules) conversion.rules.push_back(rule.rule);
    return conversion;
  }
};

}  // namespace castcheck
