// A run that stops early must not leave an earlier one's verdict where CI will look for its own.
#pragma once

#include <span>
#include <string>

namespace castcheck {

// Empties each report that these arguments name as an output. They need not be valid. A file that
// castcheck did not write, or that the command may read, is left alone.
void clear_earlier_outputs(std::span<const std::string> arguments);

}  // namespace castcheck
