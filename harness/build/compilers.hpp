// Finds the compilers on this machine.
#pragma once

#include <string>
#include <vector>

namespace castcheck {

struct Compiler {
  std::string name;   // As Source::compiler takes it: empty for the user's.
  std::string label;  // Such as "clang 19.1.7".

  bool is_clang() const { return label.starts_with("clang"); }
};

// The first of each version.
std::vector<Compiler> distinct_compilers(const std::vector<std::string>& names);

// `own`, and then each other version of g++ and clang++ on PATH.
std::vector<Compiler> installed_compilers(const std::string& own);

// `own` if it is a clang, or else the newest clang that has libFuzzer and the sanitizers. Throws
// Error with the package to install.
std::string fuzzing_compiler(const std::string& own);

}  // namespace castcheck
