// A manifest describes a library in TOML: how to find it, and its casts. A project's castcheck.toml
// has the same form. docs/manifests.md has the keys.
#pragma once

#include <string>
#include <vector>

#include "harness/cast/cast.hpp"

namespace castcheck {

struct Manifest {
  std::string name;  // The file's stem.
  fs::path path;
  std::string title;
  std::string get;

  std::string header;   // The library is wherever this is,
  std::string program;  // or is this compiler. With neither, it is the user's compiler.
  std::vector<std::string> modules;  // Or it is the first of these, in a Python that has all.
  bool is_slow_to_import = false;
  std::vector<std::string> folders;    // Patterns below a prefix.
  std::vector<std::string> variables;  // Of the environment, that hold a prefix.
  std::vector<std::string> needs;      // Installed manifests, whose headers or compiler it uses.

  std::vector<std::string> version_files;
  std::vector<std::string> version_patterns;

  // Their flags may hold $folder for where it was found, and $NAME for a library that it needs.
  std::vector<Cast> casts;

  // A project may take casts from known libraries, each with flags of its own.
  std::vector<Manifest> borrowed;
  std::vector<std::string> flags;
};

// Whether the file is one library, or a project's list of separate subjects.
enum class Naming : std::uint8_t { kLibrary, kProject };

// Throws Error with the file, the line and the cause.
Manifest read_manifest(const fs::path& path, Naming naming = Naming::kLibrary);

// The installed manifests, by name.
std::vector<Manifest> known_manifests();
Manifest known_manifest(const std::string& name);  // Throws Error with the choices.

void replace_all(std::string& text, std::string_view from, std::string_view to);

}  // namespace castcheck
