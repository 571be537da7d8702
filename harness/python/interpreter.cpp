#include "harness/python/interpreter.hpp"

#include <unistd.h>

#include <algorithm>

#include "harness/system/process.hpp"
#include "oracles/names.hpp"

namespace castcheck::python {
namespace {

constexpr std::string_view kMark = "castcheck found ";
// The current folder is not searched, and a mere folder of that name has no origin.
constexpr std::string_view kSearch = R"(
import importlib.util, sys
sys.path = [path for path in sys.path if path]
origins = [getattr(importlib.util.find_spec(name), "origin", None) for name in sys.argv[2:]]
if all(origins): print("\n" + sys.argv[1] + origins[0])
)";

std::vector<std::string> interpreters() {
  if (const std::string chosen = environment("CASTCHECK_PYTHON"); !chosen.empty()) {
    const fs::path path = find_program(chosen);
    if (path.empty()) throw Error("CASTCHECK_PYTHON names no program: '{}'", chosen);
    return {fs::absolute(path)};
  }
  std::vector<std::string> all;
  const auto add = [&](const fs::path& path) {
    if (access(path.c_str(), X_OK) == 0 && std::ranges::count(all, path.string()) == 0)
      all.push_back(path);
  };
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const fs::path prefix = environment(variable); !prefix.empty()) add(prefix / "bin/python3");
  }
  add(environment("CASTCHECK_OWN_PYTHON"));  // The one that pip installed castcheck for.
  add(find_program("python3"));
  add(install_prefix() / "venv/bin/python3");  // That of scripts/setup.
  return all;
}

}  // namespace

std::optional<Installation> find_modules(const std::vector<std::string>& modules) {
  for (const std::string& interpreter : interpreters()) {
    std::vector<std::string> command{interpreter, "-c", std::string(kSearch), std::string(kMark)};
    command.insert(command.end(), modules.begin(), modules.end());
    command.emplace_back("numpy");
    for (const std::string& line : split(run_command(command).output, '\n')) {
      if (line.starts_with(kMark))
        return Installation{interpreter, fs::path(line.substr(kMark.size())).parent_path()};
    }
  }
  return std::nullopt;
}

std::string users_interpreter() {
  if (const auto found = find_modules({})) return found->interpreter;
  const std::vector<std::string> tried = interpreters();
  throw Error(
      "a Python subject needs a Python with NumPy, and {}. Activate an environment that has it, or "
      "set CASTCHECK_PYTHON",
      tried.empty() ? "there is no python3"
                    : fmt::format("it is not in {}", fmt::join(tried, " or ")));
}

}  // namespace castcheck::python
