// Writes the source of an adapter: the subject's files, and the loops of adapter/adapter.h around
// the code of each cast.
#pragma once

#include <span>
#include <string>

#include "harness/cast/cast.hpp"

namespace castcheck {

// The casts must have equal sources.
std::string adapter_source(std::span<const Cast* const> casts);

// The function that returns the castcheck_entry of the cast at `index`.
std::string entry_symbol(std::size_t index);
// The function that gives the address of the pointer to r, for the cast whose entry is at `symbol`.
inline std::string random_symbol(const std::string& symbol) { return symbol + "_random"; }

// What the cast's code is given and must produce, for error messages.
std::string calling_convention(const Cast& cast);

}  // namespace castcheck
