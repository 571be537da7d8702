// Subjects that are functions of a built library.
#pragma once

#include "harness/cast/cast.hpp"

namespace castcheck {

// Makes a cast call a function of a built library: its file, or one among its flags. `symbol` is a
// C declaration, or just a name if the function has the types of `x` and the code, or of the
// arrays. Throws Error if it is neither.
void call_symbol(Cast& cast, const std::string& symbol);

}  // namespace castcheck
