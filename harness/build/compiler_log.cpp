#include "harness/build/compiler_log.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <regex>
#include <vector>

#include "harness/system/files.hpp"
#include "oracles/names.hpp"

namespace castcheck {
namespace {

using Paths = std::set<std::string>;
using Sources = std::map<std::string, std::string>;  // Text, by path.

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  // nvcc is told to list the files there. Ours may be redirected to a file, which decides nothing.
  return path != "/dev/stdout" && fs::is_regular_file(path, ignored);
}

// The words of a line of a make rule, or of a command in which words may stand in quotes.
std::vector<std::string> words_of(std::string_view line, bool has_quotes) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view pair = line.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      words.back() += line[++i];
    } else if (has_quotes && line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == ' ' && !quoted) {
      words.emplace_back();
    } else {
      words.back() += line[i];
    }
  }
  return words;
}

// Everything in the log that may be a path or a flag. Too much is harmless; too little is not.
Paths mentions(const std::vector<std::string>& lines) {
  Paths found;
  for (const std::string& line : lines) {
    found.insert(line);
    if (line.starts_with('.')) found.insert(line.substr(line.find(' ') + 1));  // -H: ".. path"
    for (const bool has_quotes : {false, true}) {
      for (const std::string& word : words_of(line, has_quotes)) {
        found.insert(word);
        found.insert(word.substr(0, word.find('(')));  // lld: "archive(member)"
      }
    }
  }
  return found;
}

// The include folders in the order of the search. Those that do not exist go to `absent`.
std::vector<std::string> include_folders(const std::vector<std::string>& lines, Paths& absent) {
  constexpr std::string_view kAbsent = "ignoring nonexistent directory \"";
  std::vector<std::string> folders;
  bool in_list = false;
  for (const std::string& line : lines) {
    if (line.starts_with(kAbsent)) {
      absent.insert(line.substr(kAbsent.size(), line.size() - kAbsent.size() - 1));
    }
    in_list = contains(line, "search starts here:") || (in_list && line.starts_with(' '));
    if (!in_list || !line.starts_with(' ')) continue;
    const std::string folder = (fs::path(line.substr(1)) / "").string();
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  return folders;
}

// Watches folder/name, or the first part of it that is missing: that covers all below it.
void watch(Paths& paths, const std::string& folder, const fs::path& name) {
  fs::path path = folder;
  for (const fs::path& part : name) {
    path /= part;
    std::error_code ignored;
    if (paths.contains(path.string()) || !fs::exists(path, ignored)) break;
  }
  paths.insert(path.string());
}

// The text of each file that is neither binary nor the system's. The system's own headers are too
// many to read, and do not get new neighbours.
Sources project_sources(const Paths& files) {
  Sources sources;
  for (const std::string& file : files) {
    if (file.starts_with("/usr/include/") || file.starts_with("/usr/lib") ||
        file.starts_with("/usr/bin/")) {
      continue;
    }
    std::string start(4, ' ');
    std::ifstream(file).read(start.data(), 4);
    if (start != "\177ELF" && start != "!<ar") sources[file] = read_file(file);
  }
  return sources;
}

// The headers that a source asks for with __has_include.
std::vector<std::string> optional_headers(const std::string& text) {
  constexpr std::string_view kProbe = "__has_include";
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = text.find(kProbe, at)) != std::string::npos;) {
    at = text.find_first_not_of(" \t(", at + kProbe.size());
    if (at == std::string::npos || (text[at] != '<' && text[at] != '"')) continue;
    names.push_back(text.substr(at + 1, text.find_first_of(">\"\n", at + 1) - at - 1));
  }
  return names;
}

// The name by which a file was included, if it was found in this folder.
std::string name_in(const std::string& folder, const std::string& file) {
  if (file.starts_with(folder)) return file.substr(folder.size());
  return folder == "./" && !file.starts_with('/') ? file : "";  // Compilers leave "./" out.
}

void watch_headers(Paths& paths, const Paths& files, const Sources& sources,
                   const std::vector<std::string>& folders) {
  paths.insert(folders.begin(), folders.end());
  Paths names;
  for (const std::string& file : files) {
    for (auto folder = folders.begin(); folder != folders.end(); ++folder) {
      const std::string name = name_in(*folder, file);
      if (name.empty()) continue;
      std::for_each(folders.begin(), folder, [&](auto& earlier) { watch(paths, earlier, name); });
      if (sources.contains(file)) names.insert(name);
    }
  }
  Paths includers;  // A quoted #include looks beside its own file first.
  for (const auto& [file, text] : sources) {
    includers.insert(fs::path(file).parent_path().string());
    for (const std::string& name : optional_headers(text)) {
      for (const std::string& folder : folders) watch(paths, folder, name);
      names.insert(name);
    }
  }
  for (const std::string& includer : includers) {
    for (const std::string& name : names) watch(paths, includer, name);
  }
}

void watch_libraries(Paths& paths, const Paths& words) {
  for (const std::string& folder : words) {
    if (!folder.starts_with("-L") || contains(folder, " -")) continue;
    for (const std::string& library : words) {
      if (!library.starts_with("-l") || contains(library, " ")) continue;
      for (const char* extension : {".so", ".a"}) {
        paths.insert(fmt::format("{}/lib{}{}", folder.substr(2), library.substr(2), extension));
      }
    }
  }
}

}  // namespace

Paths deciding_paths(const std::string& log) {
  const std::vector<std::string> lines = split(log, '\n');
  const Paths words = mentions(lines);
  Paths files;
  std::ranges::copy_if(words, std::inserter(files, files.end()), is_file);
  const Sources sources = project_sources(files);
  for (const auto& [file, text] : sources) {
    // The assembler does not say what it read.
    if (contains(text, ".incbin") || contains(text, ".include ")) return {};
  }
  Paths paths = files;
  watch_headers(paths, files, sources, include_folders(lines, paths));
  watch_libraries(paths, words);
  return paths;
}

std::string first_error(const std::string& log) {
  const std::vector<std::string> lines = split(log, '\n');
  for (const std::string& line : lines) {
    if (line.starts_with(' ')) continue;  // An echoed command or line of source.
    for (const char* sign :
         {"error: ", "error #", "error   : ", "fatal   : ", "undefined reference", "cannot find ",
          "multiple definition", "recompile with -fPIC"}) {
      if (contains(line, sign)) return line.substr(0, 1000);
    }
  }
  return lines.empty() ? "the compiler failed without a message" : lines.back().substr(0, 1000);
}

std::string with_advice(const std::string& error, const std::string& convention) {
  const auto says = [&](const char* pattern) {
    return std::regex_search(error, std::regex(pattern));
  };
  std::string text = error;
  const auto add = [&](std::string_view line) { text += fmt::format("\n  {}", line); };
  if (says("fatal error: .*(No such file|file not found)")) {
    add("name that header's folder among the flags, as in `-- -Iinclude`, or take your build's "
        "with -p BUILD");
    return text;
  }
  if (says("undefined (reference|symbol)")) {
    add("name the source or library that defines it among the flags, as in `-- half.c`");
    if (says(R"(undefined (reference|symbol).*\))"))  // Only C++ names have parameters.
      add("if that is C, its header lacks extern \"C\": write the code as C, and add `-x c`");
    return text;
  }
  if (!convention.empty()) add(convention);
  if (says("(--expr|--array).*(could not convert|incompatible type|no matching function)")) {
    add("to pass the bits of `x` as a T, write std::bit_cast<T>(x); in C, (union { typeof(x) x; T "
        "t; }){x}.t");
  } else if (says("(--expr|--array).*(not declared|undeclared|implicit declaration)")) {
    add("if the file has it, it needs its namespace, or the macro that turns it on, as in `-- "
        "-DNAME`");
  }
  return text;
}

std::vector<std::string> pun_locations(const std::string& log) {
  std::vector<std::string> locations;
  for (const std::string& line : split(log, '\n')) {
    if (line.ends_with("[-Wstrict-aliasing]") || line.ends_with("[-Wundefined-reinterpret-cast]"))
      locations.push_back(line.substr(0, line.find(": warning: ")));
  }
  return locations;
}

}  // namespace castcheck
