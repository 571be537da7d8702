// Where a command's results go.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/commands/commands.hpp"

namespace castcheck {

void print(const std::string& text);

// Throws now if --json cannot be written, or names one of the command's own inputs.
void require_json_writable(const Arguments& arguments, const std::vector<fs::path>& inputs = {});

// With `--json -`, standard output gets the JSON and nothing else.
void deliver(const Arguments& arguments, const std::function<std::string()>& json,
             const std::string& summary);

}  // namespace castcheck
