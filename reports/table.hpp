// Plain text for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace castcheck {

using Rows = std::vector<std::vector<std::string>>;

// Indents the rows and pads the columns. `alignment` has a '<' or a '>' for each.
std::string table(std::string_view alignment, const Rows& rows, std::size_t indent = 2);

// A subject's, a compiler's or a report's words must not steer the terminal.
std::string printable(std::string text);

}  // namespace castcheck
