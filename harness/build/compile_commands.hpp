// Builds a subject the way its project does, by the project's compile_commands.json.
#pragma once

#include <span>

#include "harness/cast.hpp"

namespace castcheck {

// Gives each cast that has a build folder the compiler and flags of its file, ahead of its own. A
// file that is not listed, such as a header, gets those of the nearest one that is. Throws Error if
// the list cannot be read or has no such file.
void build_as_project(std::span<Cast> casts);

}  // namespace castcheck
