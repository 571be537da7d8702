// The command that shows a result again.
#pragma once

#include "harness/cast/cast.hpp"

namespace castcheck {

// The shell command `verb` for the cast, with its rule, a domain and these options. Empty for a
// cast that no command names.
std::string command_text(const Cast& cast, const char* verb, const NamedRule& rule,
                         std::vector<std::string> options, const std::string& domain);
std::string matrix_option(const Cast& cast);  // Empty without a matrix.

}  // namespace castcheck
