#include "harness/manifests/library.hpp"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <regex>

#include "harness/build/toolchain.hpp"
#include "harness/python/interpreter.hpp"

namespace castcheck {
namespace {

using Words = std::vector<std::string>;

// The paths below `folder` that match, the highest version first.
Words matches(const std::string& folder, const std::string& pattern) {
  const std::string literal = std::regex_replace(folder, std::regex(R"([\\*?\[])"), R"(\$&)");
  glob_t found{};
  glob((fs::path(literal) / pattern).c_str(), 0, nullptr, &found);
  Words paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths, [](auto& a, auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  return paths;
}

// Where to look, from the most deliberate choice to the least.
Words prefixes(const Manifest& manifest, const Words& flags) {
  Words prefixes = values_of(flags, "-I");
  std::ranges::copy(values_of(flags, "-isystem"), std::back_inserter(prefixes));
  Words variables{"CASTCHECK_PATH",    "CPATH",       "CPLUS_INCLUDE_PATH",
                  "CMAKE_PREFIX_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"};
  variables.insert(variables.begin() + 1, manifest.variables.begin(), manifest.variables.end());
  for (const std::string& variable : variables) {
    std::ranges::copy(split(environment(variable.c_str()), ':'), std::back_inserter(prefixes));
  }
  for (const fs::path folder : split(environment("PATH"), ':')) {
    if (folder.filename() == "bin") prefixes.push_back(folder.parent_path());
  }
  prefixes.insert(prefixes.end(), {"/usr/local", "/usr"});
  prefixes.insert(std::ranges::find(prefixes, "/usr"), "/opt");  // ROCm before the system's HIP.
  if (const std::string home = environment("HOME"); !home.empty()) {
    prefixes.push_back(home + "/.local");
    std::ranges::copy(matches(home, ".pyenv/versions/*"), std::back_inserter(prefixes));
  }
  prefixes.push_back(install_prefix());
  return prefixes;
}

// The patterns' groups, joined with dots. A library without a version is known by its header.
std::string read_version(const Manifest& manifest, const fs::path& folder) {
  for (const std::string& file : manifest.version_files) {
    if (!fs::exists(folder / file)) continue;
    const std::string text = read_file(folder / file);
    Words parts;
    for (const std::string& pattern : manifest.version_patterns) {
      std::smatch match;
      if (!std::regex_search(text, match, std::regex(pattern))) break;
      parts.insert(parts.end(), match.begin() + 1, match.end());
    }
    if (!parts.empty()) return fmt::format("{}", fmt::join(parts, "."));
  }
  const auto hash = std::hash<std::string>{}(read_file(folder / manifest.header));
  return fmt::format("header {:08x}", static_cast<std::uint32_t>(hash));
}

Manifest needed_manifest(const Manifest& manifest, const std::string& name) {
  try {
    Manifest known = known_manifest(name);
    if ((known.header + known.program).empty()) throw Error("it has no header and no program");
    return known;
  } catch (const Error& error) {
    throw Error("{} needs '{}': {}", manifest.name, name, error.what());
  }
}

// Makes a source build with the library that was found at `path`.
void use(Source& source, const Manifest& manifest, const std::string& path,
         const std::string& placeholder) {
  for (std::string& flag : source.flags) replace_all(flag, placeholder, path);
  if (!manifest.header.empty()) source.flags.insert(source.flags.begin(), "-I" + path);
  if (!manifest.program.empty()) source.compiler = path;
}

// From the name of the record that the installer left beside it, such as onnx-1.21.0.dist-info, or
// that of a flavour, such as onnxruntime_gpu.
std::string module_version(const fs::path& folder) {
  for (const char* rest : {"-*.*-info", "_*-*.*-info"}) {
    const Words records = matches(folder.parent_path(), folder.filename().string() + rest);
    if (!records.empty()) return split(fs::path(records.front()).stem().string(), '-').at(1);
  }
  return "unknown";
}

Library find_python_library(const Manifest& manifest, LibraryInfo info) {
  const auto installation = python::find_modules(manifest.modules);
  if (!installation) return {info, {}};
  info.found = true;
  info.path = installation->folder;
  info.version = module_version(installation->folder);
  std::vector<Cast> casts = manifest.casts;
  for (Cast& cast : casts) {
    cast.version = info.version;
    if (cast.source.python) cast.source.python->interpreter = installation->interpreter;
  }
  return {info, casts};
}

}  // namespace

std::string locate(const Manifest& manifest, const Words& flags) {
  Words folders = manifest.folders;
  folders.insert(folders.end(), {manifest.program.empty() ? "include" : "bin", ""});
  for (const std::string& prefix : prefixes(manifest, flags)) {
    for (const std::string& folder : folders) {
      const Words found =
          matches(fs::absolute(prefix), fs::path(folder) / (manifest.header + manifest.program));
      if (found.empty()) continue;
      const std::string& path = found.front();
      return manifest.program.empty() ? path.substr(0, path.size() - manifest.header.size() - 1)
                                      : path;
    }
  }
  return {};
}

Library find_library(const Manifest& manifest, const Words& flags) {
  LibraryInfo info{.name = manifest.name, .title = manifest.title, .get = manifest.get};
  if (!manifest.modules.empty()) return find_python_library(manifest, info);
  const bool is_users_compiler = manifest.header.empty() && manifest.program.empty();
  const Words users_compiler = compiler_command("CXX", "c++");
  info.path =
      is_users_compiler ? find_program(users_compiler.front()).string() : locate(manifest, flags);
  info.found = !info.path.empty();
  if (!info.found) return {info, {}};

  std::vector<Cast> casts = manifest.casts;
  for (const std::string& name : manifest.needs) {
    const Manifest needed = needed_manifest(manifest, name);
    const std::string path = locate(needed, flags);
    if (path.empty()) {
      const std::string get = fmt::format("it is there, but needs {}: {}", name, needed.get);
      return {{.name = manifest.name, .title = manifest.title, .get = get}, {}};
    }
    for (Cast& cast : casts) use(cast.source, needed, path, '$' + name);
  }
  info.version = manifest.header.empty()
                     ? compiler_version(is_users_compiler ? users_compiler : Words{info.path})
                     : read_version(manifest, info.path);
  for (Cast& cast : casts) {
    cast.version = info.version;
    // Last, so that its folder comes first: another library's may hold a second copy.
    use(cast.source, manifest, info.path, "$folder");
    cast.source.flags.insert(cast.source.flags.end(), flags.begin(), flags.end());
  }
  return {info, casts};
}

}  // namespace castcheck
