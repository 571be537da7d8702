// Which compiler, and which flags, build an adapter.
#pragma once

#include <string>
#include <vector>

#include "harness/build/cache.hpp"
#include "harness/build/flags.hpp"
#include "harness/cast/cast.hpp"

namespace castcheck {

// Those for the CPU come first. kHipHost is the host side of a HIP program.
enum class Language : std::uint8_t { kCpp, kC, kHipHost, kHip, kCuda };

// One way to build a subject.
struct Configuration {
  std::string name;
  std::vector<std::string> compiler;
  Language language = Language::kCpp;
  Flags defaults;         // The source's own flags may override these.
  bool is_guess = false;  // If it does not build, that is not worth a mention.

  bool operator==(const Configuration&) const = default;
};

// The first configuration runs every input, and must build; the others run the directed inputs.
using Plan = std::vector<Configuration>;

struct Gpu {
  Vendor vendor = Vendor::kAmd;
  std::vector<std::string> compiler;
  std::string architecture;  // Empty while it is being probed.
  std::string name;
  std::string absence;  // Why what is built for it cannot run here.
};

// 90 for sm_90a.
int architecture_number(const std::string& architecture);
// NVIDIA for a .cu file, and AMD for a .hip file.
std::optional<Vendor> vendor_of_file(const fs::path& file);

// The command in an environment variable, such as "ccache g++", or else `otherwise`.
std::vector<std::string> compiler_command(const char* variable, const std::string& otherwise);

// The plans to try, until one builds.
std::vector<Plan> cpu_plans(const Cast& cast);
Configuration gpu_configuration(const Gpu& gpu, const char* name = "device");

Recipe recipe_for(const Configuration& configuration, std::string source_text,
                  const Source& source);

}  // namespace castcheck
