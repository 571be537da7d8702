// Builds a shared library from source text, or reuses the last build if nothing that decided it has
// changed. Any number of threads and processes may share the cache.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace castcheck {

// The command is: compiler, `before`, the source, the objects, `after`, and the output.
struct Recipe {
  std::vector<std::string> compiler;
  std::vector<std::string> before;
  std::string source;
  std::vector<std::vector<std::string>> objects;  // The arguments that compile each.
  std::vector<std::string> after;
};

struct Built {
  // Held open, so that it stays what was built even if another run replaces it. Null on failure.
  std::shared_ptr<const FileDescriptor> library;
  std::string compiler_version;
  std::string error;               // The compiler's first.
  std::vector<std::string> paths;  // All that decided the build, as far as that is known.

  std::vector<std::string> puns;  // Where the compiler warns of one, as FILE:LINE:COLUMN.

  // Of the content of the files among those, so the same on any machine with the same sources and
  // toolchain.
  std::string sources_hash() const;

  // Loads the library into this process, for good. Null if it lacks the symbol.
  void* load(const std::string& symbol) const;
};

Built build(const Recipe& recipe);

// The first line of `--version` that has a version number.
std::string compiler_version(const std::vector<std::string>& compiler);

}  // namespace castcheck
