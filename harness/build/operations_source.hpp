// Writes the source of an adapter whose casts may be operations, or parts that a type may lack.
#pragma once

#include <span>
#include <string>

#include "harness/cast/cast.hpp"

namespace castcheck {

// The casts must have equal sources. With plain casts only, this is adapter_source().
std::string operations_source(std::span<const Cast* const> casts);

// Only the cast's files and what it assumes of its type. If this does not build, no part does.
std::string bare_source(const Cast& cast);

// The function that returns an Entry, for the cast whose castcheck_entry would be at `symbol`.
inline std::string operation_symbol(const std::string& symbol) { return symbol + "_operation"; }
// The same for a quantiser's or a dequantiser's function.
inline std::string block_symbol(const std::string& symbol) { return symbol + "_blocks"; }

}  // namespace castcheck
