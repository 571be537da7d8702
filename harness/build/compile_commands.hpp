// Builds a subject the way its project does, by the project's compile_commands.json.
#pragma once

#include <span>

#include "harness/cast/cast.hpp"

namespace castcheck {

// Gives each cast that has a build folder the compiler and flags of its file, ahead of its own, and
// each further source file its own. A header gets those of the files that include it. Throws Error
// if the list cannot be read, or does not settle on one way to build.
void build_as_project(std::span<Cast> casts);

}  // namespace castcheck
