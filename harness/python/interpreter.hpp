// Finds the user's Python: the first that has NumPy and the wanted modules, of CASTCHECK_PYTHON
// alone, or else of the active environment's, castcheck's own and the one on PATH.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace castcheck::python {

struct Installation {
  std::string interpreter;
  fs::path folder;  // Of the first module.
};

// Imports none of them. Throws Error if CASTCHECK_PYTHON names no program.
std::optional<Installation> find_modules(const std::vector<std::string>& modules);

// Throws Error, with those that were tried, if none has NumPy.
std::string users_interpreter();

}  // namespace castcheck::python
