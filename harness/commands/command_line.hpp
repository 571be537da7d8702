// The commands' options and help.
#pragma once

#include <span>

#include "harness/commands/commands.hpp"

namespace castcheck {

// Runs the command that the words name. Throws Error for bad usage.
ExitStatus run_command_line(std::span<char*> words);

}  // namespace castcheck
