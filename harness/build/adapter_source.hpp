// Writes the source of an adapter: the subject's files, and the loops of adapter/adapter.h around
// the code of each cast.
#pragma once

#include <span>
#include <string>

#include "harness/cast.hpp"

namespace castcheck {

// The casts must have equal sources.
std::string adapter_source(std::span<const Cast* const> casts);

// Makes a cast call a function of a built library: its file, or one among its flags. `symbol` is a
// C declaration, or just a name if the function has the types of `x` and the code, or of the
// arrays. Throws Error if it is neither.
void call_symbol(Cast& cast, const std::string& symbol);

// The function that returns the castcheck_entry of the cast at `index`.
std::string entry_symbol(std::size_t index);

// What the cast's code is given and must produce, for error messages.
std::string calling_convention(const Cast& cast);

}  // namespace castcheck
