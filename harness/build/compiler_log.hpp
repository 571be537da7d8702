// Reads what a compiler and linker print under -v, -MD -MF -, -H and --trace.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace castcheck {

// Every path that decided the build: the files it read, the programs it ran, and the places where a
// new header or library would now be found first. Empty if that cannot be known.
std::set<std::string> deciding_paths(const std::string& log);

std::string first_error(const std::string& log);

// The error, and below it the way out. `convention` says what the user's code is given and must
// produce; it is left out where that code is not at fault.
std::string with_advice(const std::string& error, const std::string& convention = "");

// Of the warnings about pointer puns.
std::vector<std::string> pun_locations(const std::string& log);

}  // namespace castcheck
