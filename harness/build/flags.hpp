// What castcheck reads out of a user's compiler flags.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/system/files.hpp"

namespace castcheck {

using Flags = std::vector<std::string>;

bool has_flag(const Flags& flags, std::string_view start);

// The values of an option, joined to it or in the next word: -Ia and -I b give a and b.
Flags values_of(const Flags& flags, std::string_view option);

// A source file, an object or a library.
bool is_input(const std::string& flag);
bool is_library(const std::string& path);  // Or an object file.

// Without those that cannot change a result but would break an adapter's build: the kind of file to
// make, warnings as errors, and the language, which the caller sets.
Flags adapter_flags(const Flags& flags);

// Whether a program linked with these flags starts with subnormals flushed to zero.
bool flushes_subnormals(const Flags& flags);

// With the paths in them taken as relative to `folder`.
Flags relative_to(const fs::path& folder, Flags flags);

}  // namespace castcheck
