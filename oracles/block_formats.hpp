// Block formats by name. The parser throws Error with the choices.
#pragma once

#include <optional>
#include <string>

#include "oracles/operations.hpp"

namespace castcheck {

// Empty for a name, in small letters, that does not look like a block format's.
std::optional<Scalar> parse_block_format(const std::string& name);
std::string block_format_name(const Scalar& scalar);
std::string block_format_names();

}  // namespace castcheck
