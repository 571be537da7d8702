#include "harness/build/compilers.hpp"

#include <cstring>
#include <map>
#include <regex>
#include <set>

#include "harness/build/toolchain.hpp"
#include "harness/system/process.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

Flags command_of(const std::string& name) {
  return name.empty() ? compiler_command("CXX", "c++") : Flags{name};
}

// Those on PATH, the highest version first.
std::vector<std::string> programs_named(const std::regex& pattern) {
  std::set<std::string> names;
  for (const std::string& folder : split(environment("PATH"), ':')) {
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
      const std::string name = path.filename();
      if (name.find("g++") != std::string::npos && std::regex_match(name, pattern) &&
          !find_program(name).empty())
        names.insert(name);
    }
  }
  std::vector<std::string> sorted(names.begin(), names.end());
  std::ranges::sort(sorted, [](auto& a, auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  return sorted;
}

// The driver prints the link command, which names each runtime by its path.
bool has_fuzzer_runtime(const std::string& name) {
  Flags command = command_of(name);
  command.insert(command.end(),
                 {"-###", "-fsanitize=fuzzer,address,undefined", "-xc++", "/dev/null"});
  const std::vector<std::string> words = split(run_command(command).output, '"');
  const auto is_runtime = [](const std::string& word) {
    return word.ends_with(".a") && word.find("libclang_rt.") != std::string::npos;
  };
  return std::ranges::any_of(words, is_runtime) && std::ranges::none_of(words, [&](auto& word) {
           return is_runtime(word) && !fs::exists(word);
         });
}

// Throws Error if it cannot be run.
Compiler describe_compiler(const std::string& name) {
  const std::string version = compiler_version(command_of(name));
  std::string family = fs::path(command_of(name).back()).filename();
  if (version.find("g++") != std::string::npos || version.find("c++") != std::string::npos)
    family = "gcc";
  if (version.find("clang") != std::string::npos) family = "clang";
  return {name, fmt::format("{} {}", family, short_version(version))};
}

std::string find_fuzzing_compiler(const std::string& own) {
  std::vector<std::string> clangs = programs_named(std::regex(R"(clang\+\+(-\d+)?)"));
  if (!find_program(command_of(own).front()).empty() || !own.empty() ||
      !environment("CXX").empty()) {
    if (describe_compiler(own).is_clang()) clangs = {own};
  }
  if (clangs.empty()) {
    throw Error(
        "fuzzing needs clang, and there is none on PATH. On Debian or Ubuntu: apt install clang-19 "
        "libclang-rt-19-dev");
  }
  const auto usable = std::ranges::find_if(clangs, has_fuzzer_runtime);
  if (usable != clangs.end()) return *usable;
  const std::string label = describe_compiler(clangs.front()).label;
  const std::size_t start = label.find(' ') + 1;
  throw Error(
      "{} lacks libFuzzer or the sanitizers' runtime. On Debian or Ubuntu: apt install "
      "libclang-rt-{}-dev",
      label, label.substr(start, label.find('.') - start));
}

}  // namespace

std::vector<Compiler> distinct_compilers(const std::vector<std::string>& names) {
  std::vector<Compiler> compilers;
  for (const std::string& name : names) {
    Compiler compiler = describe_compiler(name);
    if (std::ranges::count(compilers, compiler.label, &Compiler::label) == 0)
      compilers.push_back(std::move(compiler));
  }
  return compilers;
}

std::vector<Compiler> installed_compilers(const std::string& own) {
  std::vector<std::string> names = programs_named(std::regex(R"((g|clang)\+\+(-\d+)?)"));
  names.insert(names.begin(), own);
  return distinct_compilers(names);
}

std::string fuzzing_compiler(const std::string& own) {
  static std::map<std::string, std::string> known;
  if (!known.contains(own)) known.emplace(own, find_fuzzing_compiler(own));
  return known[own];
}

}  // namespace castcheck
