// The outcome of a run. Every output format renders these objects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "oracles/names.hpp"
#include "oracles/tally.hpp"
#include "oracles/trace.hpp"

namespace castcheck {

enum class Verdict : std::uint8_t { kPass, kFail, kError, kSkipped };
inline constexpr Names<Verdict, 4> kVerdictNames{"verdict", {"pass", "fail", "error", "skipped"}};

// A cast that was cut short, or never ran, has only a sample.
enum class Coverage : std::uint8_t { kExhaustive, kDirected, kSampled };
inline constexpr Names<Coverage, 3> kCoverageNames{"coverage",
                                                   {"exhaustive", "directed", "sampled"}};

enum class Device : std::uint8_t { kCpu, kGpu };
inline constexpr Names<Device, 2> kDeviceNames{"device", {"cpu", "gpu"}};

inline constexpr Names<InputClass, kInputClasses> kClassNames{
    "class", {"nan", "infinity", "negative_zero", "saturation", "subnormal", "normal"}};
inline constexpr Names<Freedom, 4> kFreedomNames{
    "freedom", {"which-nan", "nan-without-nan", "negative-without-sign", "zero-without-zero"}};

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

struct Cause {
  std::string name;
  std::uint64_t inputs = 0;
  std::string text;
};

struct Example {
  Mismatch mismatch;
  Expected want;
  InputClass input_class = InputClass::kNormal;
  std::size_t pass = 0;  // An index into Result::passes.
};

struct Result {
  std::string id;
  std::string subject;
  std::string version;
  std::string code;  // The expression or array call.
  std::string note;  // From the manifest.
  Format from;
  Format to;
  Rule rule;
  bool rule_inferred = false;
  Device device = Device::kCpu;
  std::string device_name;

  Verdict verdict = Verdict::kError;
  Coverage coverage = Coverage::kSampled;
  std::string message;  // Why it is an error, was skipped, or was not exhaustive.
  std::optional<int> directed_version;
  std::vector<BuildInfo> builds;
  std::vector<PassInfo> passes;
  Tally tally;
  std::vector<Cause> diagnosis;
  std::vector<Example> examples;
  std::optional<std::vector<Ramp>> trace;  // In stored words.
  double seconds = 0;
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
  std::vector<LibraryInfo> libraries;
  std::vector<Result> results;
};

}  // namespace castcheck
