// The outcome of a run. Every output format renders these objects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "oracles/call.hpp"
#include "oracles/diagnosis/finding.hpp"
#include "oracles/domain.hpp"
#include "oracles/extent.hpp"
#include "oracles/named_rules.hpp"
#include "oracles/operations.hpp"
#include "oracles/tally.hpp"
#include "oracles/trace.hpp"
#include "reports/odds.hpp"

namespace castcheck {

enum class Verdict : std::uint8_t { kPass, kFail, kError, kSkipped };
inline constexpr Names<Verdict, 4> kVerdictNames{"verdict", {"pass", "fail", "error", "skipped"}};

// A cast that was cut short, never ran or was run on one input has only a sample.
enum class Coverage : std::uint8_t { kExhaustive, kDirected, kSampled, kShard };
inline constexpr Names<Coverage, 4> kCoverageNames{"coverage",
                                                   {"exhaustive", "directed", "sampled", "shard"}};

enum class Device : std::uint8_t { kCpu, kGpu };
inline constexpr Names<Device, 2> kDeviceNames{"device", {"cpu", "gpu"}};

inline constexpr Names<InputClass, kInputClasses> kClassNames{
    "class", {"nan", "infinity", "negative_zero", "saturation", "subnormal", "normal"}};

inline constexpr std::string_view kPythonBuild = "python";  // Its compiler is the interpreter.
inline constexpr std::string_view kMatrixPass = "matrix";
inline constexpr std::string_view kFilePass = "file";  // Of results that `verify` read.

struct BuildInfo {
  std::string name;
  std::string compiler;
  std::string compiler_version;
  std::vector<std::string> flags;
  std::string unavailable;  // Why an optional build did not run.
};

struct PassInfo {
  std::string name;
  std::string build;
  std::uint64_t inputs = 0;
  std::uint64_t mismatches = 0;  // Those that no earlier pass found.
};

// A case of an operation, whose operands and results are not one code each.
struct Worded {
  std::string input;
  std::string input_value;
  std::string got;
  std::string got_value;
  std::string want;
  std::string want_value;
  std::string reason;
};

struct Example {
  Mismatch mismatch;
  Expected want;
  InputClass input_class = InputClass::kNormal;
  std::size_t pass = 0;  // An index into Result::passes.
  // For an operation. `mismatch.input` then only numbers the case.
  std::optional<Worded> worded;
};

// A place in the subject's sources, and what is wrong there.
struct Site {
  std::string location;  // FILE:LINE:COLUMN; it may be empty.
  std::string text;
  // The file's name and the line's text, which edits elsewhere do not change.
  std::string source;
};

// The mismatches that have one cause. Undefined behaviour may have none, and then has no example.
struct Diagnosis {
  Cause cause = Cause::kUnexplained;
  std::uint64_t inputs = 0;
  std::string text;
  std::vector<CountedRange> ranges;
  Example example;     // The worst.
  std::string replay;  // A shell command that shows it.
  // A shard's report keeps these for the merge.
  Symptoms symptoms;
  Severity severity = 0;
  std::vector<Site> sites;
  std::optional<Call> call;  // Where fuzzing found that the example needs one.
};

// How the results of one trial of the matrix differ from those of the first build.
struct Cell {
  std::string compiler;
  std::string variant;
  std::string unavailable;  // Why it did not run.
  std::uint64_t changed = 0;
  std::uint64_t wrong = 0;  // Of those.
  std::vector<CountedRange> ranges;
  std::uint64_t undefined = 0;  // Sites.
};

struct FuzzInfo {
  std::uint64_t seed = 0;
  std::uint64_t conversions = 0;  // In all builds, repeats included.
  std::uint64_t guided_runs = 0;
  std::uint64_t corpus = 0;    // Files.
  std::uint64_t replayed = 0;  // Findings.
  double search_seconds = 0;
  std::vector<std::string> accepted;  // The causes that the baseline has.
};

// What the subject did with one typical input of a class.
struct Probe {
  InputClass input_class = InputClass::kNan;
  std::uint64_t input = 0;
  Output got;
};

// One of `count` equal shares of every cast's inputs.
struct Shard {
  std::uint64_t index = 1;  // From 1.
  std::uint64_t count = 1;
};
inline constexpr std::uint64_t kMaxShards = 4096;
inline constexpr std::size_t kMaxStoredRamps = 1024;

// A packed form converts `count` values in one call, and each of its lanes is a cast.
struct Lane {
  int index = 0;
  int count = 1;
};

// How a cast's results on a GPU compare with those of the same cast on the host.
struct HostComparison {
  enum class Outcome : std::uint8_t { kSame, kDifferent, kUnknown };
  static constexpr Names<Outcome, 3> kOutcomeNames{"outcome", {"same", "different", "unknown"}};

  Outcome outcome = Outcome::kUnknown;
  std::uint64_t inputs = 0;
  std::uint64_t differing = 0;
  std::uint64_t open = 0;  // These differ too, but only in what the rule leaves open.
  std::string text;        // The first difference, or what the counts do not say.
};

struct Result;
struct ShardInfo {
  Shard shard;
  Coverage whole = Coverage::kExhaustive;  // Of all shards together.
  std::string sources;                     // A hash of the files that the subject was built from.
  std::vector<Result> by_rule;             // Where the rule is still to be chosen, one for each.
};

struct Result {
  std::string id;
  std::string subject;
  std::string version;
  std::string code;        // The expression or array call; empty for a lambda.
  std::string definition;  // A hash of what its manifest says.
  std::string note;        // From the manifest.
  Operation operation = Operation::kCast;
  Blocking blocking = Blocking::kNone;
  std::string type;  // The C++ type that it is a part of, if any.
  Format from;
  Format to;
  NamedRule rule;
  bool rule_inferred = false;
  std::string domain;  // As parse_domain() reads it; empty for all inputs.
  Device device = Device::kCpu;
  std::string device_name;
  std::optional<HostComparison> host;
  Lane lane;
  bool is_array = false;
  Layout layout;  // Of no bytes until the subject has loaded.

  Verdict verdict = Verdict::kError;
  Coverage coverage = Coverage::kSampled;
  std::string message;             // Why it is an error, was skipped, or was not exhaustive.
  bool is_lacking = false;         // Skipped, because the type has no such part.
  bool has_every_maximum = false;  // Of a quantiser's blocks.
  std::optional<int> directed_version;
  std::vector<BuildInfo> builds;
  std::vector<PassInfo> passes;
  Tally tally;
  bool knows_variation = true;       // The first release did not keep it.
  std::vector<Diagnosis> diagnosis;  // Worst first.
  std::vector<std::string> fits;     // Options under which a failing cast would pass.
  std::vector<Probe> probes;
  // What the subject of an operation did where that is open: topics, each with its text.
  std::vector<std::pair<std::string, std::string>> observed;
  std::vector<Example> examples;
  std::optional<std::vector<Ramp>> trace;  // In stored words.
  std::optional<ShardInfo> shard;
  std::vector<Cell> matrix;
  std::optional<FuzzInfo> fuzz;
  std::optional<Odds> odds;  // Of stochastic rounding.
  double seconds = 0;

  Scalar source() const { return source_of(operation, from, blocking); }
  Scalar target() const { return target_of(operation, to, blocking); }
  bool was_checked() const { return verdict <= Verdict::kFail; }
  // It rounds by chance, and was sampled as its random bits could not be enumerated.
  bool was_counted() const {
    return odds && coverage == Coverage::kSampled && !odds->is_enumerated;
  }
  bool is_recorded() const { return !passes.empty() && passes.front().name == kFilePass; }
  bool was_cut_short() const {
    return !diagnosis.empty() &&
           (diagnosis.front().cause == Cause::kCrash || diagnosis.front().cause == Cause::kHang);
  }
};

struct LibraryInfo {
  std::string name;
  std::string title;
  bool found = false;
  std::string version;
  std::string path;
  std::string get;  // How to install it.
};

struct Report {
  std::string castcheck = CASTCHECK_VERSION;
  std::vector<LibraryInfo> libraries;
  std::vector<Result> results;
};

}  // namespace castcheck
