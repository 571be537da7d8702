#include "harness/build/compile_commands.hpp"

#include <algorithm>
#include <map>

#include "harness/build/flags.hpp"
#include "reports/stored_json.hpp"

namespace castcheck {
namespace {

constexpr std::uintmax_t kMaxMib = 512;

struct Command {
  fs::path folder;
  fs::path file;
  Stored words;  // A list, or one string.
};

// As a POSIX shell splits it, with no expansion.
Flags shell_words(const std::string& command) {
  Flags words;
  char quote = 0;
  bool in_word = false;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    const bool is_space = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!std::exchange(in_word, !is_space) && !is_space) words.emplace_back();
    const char next = command[i + 1];
    const bool escapes = c == '\\' && next != 0 &&
                         (quote == 0 || (quote == '"' && std::string_view("\"\\$`").find(next) !=
                                                             std::string::npos));
    if (escapes) {
      words.back() += command[++i];
    } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else if (!is_space) {
      words.back() += c;
    }
  }
  return words;
}

std::vector<Command> read_commands(const fs::path& given) {
  const fs::path path = fs::is_directory(given) ? given / "compile_commands.json" : given;
  if (!fs::is_regular_file(path)) {
    throw Error(
        "no compile_commands.json in '{}'; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        given.string());
  }
  require_file(path, kMaxMib);
  try {
    const Stored json = parse_stored(read_file(path));
    std::vector<Command> commands;
    for (const Stored& entry : list_in(json)) {
      const fs::path folder = fs::absolute(path).parent_path() / text_in(entry.at("directory"));
      commands.push_back({folder, fs::weakly_canonical(folder / text_in(entry.at("file"))),
                          entry.contains("arguments") ? Stored(entry["arguments"].get<Flags>())
                                                      : Stored(text_in(entry.at("command")))});
    }
    return commands;
  } catch (const std::exception& error) {
    throw Error("cannot read '{}': {:.300}", path.string(), cause_of(error));
  }
}

using Commands = std::vector<const Command*>;

// How one command builds.
struct Build {
  std::string compiler;
  Flags flags;  // With -x, and without the files.
  std::string output;
};

bool is_launcher(const fs::path& program) {
  static const Flags kLaunchers{"ccache", "sccache", "distcc", "icecc"};
  return std::ranges::count(kLaunchers, program.filename().string()) != 0;
}

// With response files read, and each -D joined to its value.
Flags words_of(const Command& command) {
  Flags words;
  for (const std::string& word :
       command.words.is_string() ? shell_words(command.words) : command.words.get<Flags>()) {
    const bool is_file = word.starts_with('@') && !word.ends_with(".modmap");
    for (const std::string& one :
         is_file ? shell_words(read_file(command.folder / word.substr(1))) : Flags{word}) {
      if (!words.empty() && (words.back() == "-D" || words.back() == "-U")) {
        words.back() += one;
      } else if (!words.empty() || !is_launcher(one)) {
        words.push_back(one);
      }
    }
  }
  if (words.empty())
    throw Error("compile_commands.json has an empty command for '{}'", command.file.string());
  return words;
}

// A precompiled header suits only the project's own build, and what scans for modules writes there.
Flags without_project_files(Flags flags) {
  const Flags pch{"-Xclang", "-include-pch", "-Xclang"};
  if (const auto found = std::ranges::search(flags, pch); found.end() != flags.end())
    flags.erase(found.begin(), found.end() + 1);
  std::erase_if(flags, [](const std::string& flag) {
    return flag == "--" || flag.starts_with("-o") || flag.starts_with("-fdeps-") ||
           flag.starts_with("-fmodule-mapper") || flag == "-fmodules-ts" ||
           flag.ends_with(".modmap");
  });
  return flags;
}

Build build_of(const Command& command) {
  Flags words = words_of(command);
  const std::string compiler = words.front();
  words.erase(words.begin());
  const Flags languages = values_of(words, "-x");
  const bool is_c = languages.empty()
                        ? command.file.extension() == ".c" &&
                              fs::path(compiler).filename().string().find("++") == std::string::npos
                        : languages.back() == "c";
  Flags flags = without_project_files(adapter_flags(words));
  std::erase_if(flags, [&](const std::string& flag) {
    return is_input(flag) && fs::weakly_canonical(command.folder / flag) == command.file;
  });
  flags = relative_to(command.folder, flags);
  flags.insert(flags.end(), {"-x", is_c ? "c" : "c++"});
  const Flags outputs = values_of(words, "-o");
  return {compiler.find('/') == std::string::npos ? compiler : (command.folder / compiler).string(),
          flags, outputs.empty() ? command.file.string() : outputs.back()};
}

// Without what differs between a static and a shared library, and cannot change a result.
Flags essence(const Build& build) {
  Flags flags = build.flags;
  std::erase_if(flags, [](const std::string& flag) {
    return flag == "-fPIC" || flag == "-fpic" || flag.starts_with("-g") ||
           flag.starts_with("-fvisibility") ||
           (flag.starts_with("-W") && !flag.starts_with("-Wp,")) ||
           (flag.starts_with("-D") && flag.ends_with("_EXPORTS"));
  });
  flags.push_back(build.compiler);
  return flags;
}

template <class Wanted>
Commands where(Commands commands, Wanted wanted) {
  std::erase_if(commands, [&](const Command* one) { return !wanted(*one); });
  return commands;
}

bool includes(const Command& command, const fs::path& header) {
  if (!fs::is_regular_file(command.file)) return false;
  const std::string name = header.filename();
  return std::ranges::any_of(split(read_file(command.file), '\n'), [&](const std::string& line) {
    const std::size_t at = line.find(name);
    return at != std::string::npos && at != 0 && line.find("include") < at &&
           std::string_view("\"</").find(line[at - 1]) != std::string::npos &&
           std::string_view("\">").find(line[at + name.size()]) != std::string::npos;
  });
}

// Its own commands. For a header: those of the files that include it, and of these its namesake's.
Commands commands_for(const Commands& all, const fs::path& file) {
  const fs::path real = fs::weakly_canonical(file);
  Commands found = where(all, [&](const Command& one) { return one.file == real; });
  if (!found.empty() || is_input(file)) return found;
  found = where(all, [&](const Command& one) {
    return is_input(one.file) && (file.extension() == ".h" || one.file.extension() != ".c");
  });
  const auto prefer = [&](auto wanted) {
    if (Commands better = where(found, wanted); !better.empty()) found = std::move(better);
  };
  prefer([&](const Command& one) { return includes(one, file); });
  prefer([&](const Command& one) { return one.file.stem() == file.stem(); });
  return found;
}

Commands like(const Commands& commands, const std::string& part) {
  return where(commands, [&](const Command& one) {
    return one.file.string().find(part) != std::string::npos ||
           build_of(one).output.find(part) != std::string::npos;
  });
}

// To guess between two builds could pass the one that is not shipped.
Build sole_build(const Commands& commands, const fs::path& file) {
  const char* advice =
      "Name the command to take with `like`: part of its source's or its object's path";
  if (commands.empty())
    throw Error("compile_commands.json has no command for '{}'. {}", file.string(), advice);
  Build first = build_of(*commands.front());
  for (const Command* command : commands) {
    const Build other = build_of(*command);
    if (essence(other) == essence(first)) continue;
    throw Error("compile_commands.json builds '{}' in several ways, such as for '{}' and '{}'. {}",
                file.string(), first.output, other.output, advice);
  }
  return first;
}

// `like` chooses among a file's commands, or else among all.
Build choose(const Commands& all, const Commands& own, const fs::path& file,
             const std::string& part) {
  if (part.empty()) return sole_build(own, file);
  const Commands among_own = like(own, part);
  return sole_build(
      among_own.empty() && (own.empty() || !is_input(file)) ? like(all, part) : among_own, file);
}

// Another compiler builds for the device.
Flags for_device(const Flags& flags) {
  Flags portable;
  for (const char* option : {"-I", "-isystem", "-D"}) {
    for (const std::string& value : values_of(flags, option))
      portable.insert(portable.end(), {option, value});
  }
  return portable;
}

void adopt(const Commands& all, Cast& cast) {
  Source& source = cast.source;
  Flags shared = source.flags;
  std::erase_if(shared, is_input);
  fs::path main = source.file.empty() && !source.headers.empty() ? fs::path(source.headers.front())
                                                                 : source.file;
  for (const std::string& file : source.flags) {
    if (!is_input(file) || is_library(file)) continue;
    if (main.empty()) main = file;
    const Commands own = commands_for(all, file);
    if (own.empty() || source.device == Device::kGpu) continue;
    const Commands chosen = like(own, cast.like);
    source.own_flags[file] = sole_build(chosen.empty() ? own : chosen, file).flags;
    std::ranges::copy(shared, std::back_inserter(source.own_flags[file]));
  }
  if (main.empty() && cast.like.empty()) return;

  Build build = choose(all, main.empty() ? Commands{} : commands_for(all, main), main, cast.like);
  if (source.device == Device::kGpu) {
    build.flags = for_device(build.flags);
  } else {
    if (source.compiler.empty()) source.compiler = build.compiler;
    source.flags.emplace_back("-lm");  // g++ links it unasked, and gcc does not.
    if (!values_of(source.flags, "-x").empty()) build.flags.resize(build.flags.size() - 2);
  }
  source.flags.insert(source.flags.begin(), build.flags.begin(), build.flags.end());
}

}  // namespace

void build_as_project(std::span<Cast> casts) {
  std::map<fs::path, std::vector<Command>> lists;
  for (Cast& cast : casts) {
    if (cast.build_folder.empty() || cast.source.python) continue;
    if (!lists.contains(cast.build_folder))
      lists[cast.build_folder] = read_commands(cast.build_folder);
    Commands all;
    for (const Command& command : lists[cast.build_folder]) all.push_back(&command);
    adopt(all, cast);
  }
}

}  // namespace castcheck
