// Finds the installed copy of a manifest's library.
#pragma once

#include "harness/manifests/manifest.hpp"

namespace castcheck {

struct Library {
  LibraryInfo info;
  std::vector<Cast> casts;  // Ready to build; none if it was not found.
};

// `flags` are the user's: their include folders are searched first, and every cast gets them.
Library find_library(const Manifest& manifest, const std::vector<std::string>& flags);

// The folder that holds the manifest's header, or the path of its program. Empty if there is none.
std::string locate(const Manifest& manifest, const std::vector<std::string>& flags);

}  // namespace castcheck
