// Which compiler, and which flags, build an adapter.
#pragma once

#include <string>
#include <vector>

#include "harness/build/cache.hpp"
#include "harness/cast.hpp"

namespace castcheck {

enum class Language : std::uint8_t { kCpp, kC, kHip, kCuda };

// One way to build a subject.
struct Configuration {
  std::string name;
  std::vector<std::string> compiler;
  Language language = Language::kCpp;
  std::vector<std::string> defaults;  // Flags that the source's own may override.
};

struct Gpu {
  Vendor vendor = Vendor::kAmd;
  std::vector<std::string> compiler;
  std::string architecture;  // Empty while it is being probed.
  std::string name;
};

// The command in an environment variable, such as "ccache g++", or else `otherwise`.
std::vector<std::string> compiler_command(const char* variable, const std::string& otherwise);

// The languages to try, in order. A .h file may be either C++ or C.
std::vector<Language> languages_of(const Source& source);

// The first runs every input. A second, portable one is added unless the source's flags optimise.
std::vector<Configuration> cpu_configurations(const Source& source, Language language);
Configuration gpu_configuration(const Gpu& gpu);

Recipe recipe_for(const Configuration& configuration, std::string source_text,
                  const std::vector<std::string>& flags);

}  // namespace castcheck
