#include "harness/build/compile_commands.hpp"

#include <algorithm>
#include <map>

#include "harness/build/flags.hpp"
#include "reports/stored_json.hpp"

namespace castcheck {
namespace {

constexpr std::uintmax_t kMaxBytes = 1 << 29;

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
    const bool is_space = quote == 0 && (c == ' ' || c == '\t');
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
  if (fs::file_size(path) > kMaxBytes) throw Error("'{}' is over 512 MiB", path.string());
  try {
    const Stored json = parse_stored(read_file(path));
    std::vector<Command> commands;
    for (const Stored& entry : list_in(json)) {
      const fs::path folder = fs::absolute(path).parent_path() / text_in(entry.at("directory"));
      commands.push_back({folder, (folder / text_in(entry.at("file"))).lexically_normal(),
                          entry.contains("arguments") ? Stored(entry["arguments"].get<Flags>())
                                                      : Stored(text_in(entry.at("command")))});
    }
    return commands;
  } catch (const std::exception& error) {
    throw Error("cannot read '{}': {:.300}", path.string(), cause_of(error));
  }
}

bool is_c(const fs::path& file) { return file.extension() == ".c"; }

// The file itself; else one of its language with its stem, or as many of its folders as possible.
const Command& nearest(const std::vector<Command>& commands, const fs::path& typed) {
  const fs::path file = fs::absolute(typed).lexically_normal();
  const auto rank = [&](const Command& command) {
    const fs::path extension = command.file.extension();
    const bool suits = is_input(command.file) && extension != ".s" && extension != ".S" &&
                       (file.extension() == ".h" || is_c(file) == is_c(command.file));
    const bool has_stem = command.file.stem() == file.stem();
    std::error_code ignored;
    return std::tuple(has_stem && fs::equivalent(command.file, file, ignored), suits, has_stem,
                      std::distance(file.begin(), std::ranges::mismatch(file, command.file).in1));
  };
  const auto best = std::ranges::max_element(commands, {}, rank);
  if (best == commands.end() || !(std::get<0>(rank(*best)) || std::get<1>(rank(*best)))) {
    throw Error("compile_commands.json has no command in the language of '{}'", typed.string());
  }
  return *best;
}

bool is_launcher(const fs::path& program) {
  static const Flags kLaunchers{"ccache", "sccache", "distcc", "icecc"};
  return std::ranges::count(kLaunchers, program.filename().string()) != 0;
}

void apply(const Command& command, Source& source) {
  Flags words = command.words.is_string() ? shell_words(command.words) : command.words.get<Flags>();
  words.erase(words.begin(), std::ranges::find_if_not(words, is_launcher));
  if (words.empty())
    throw Error("compile_commands.json has an empty command for '{}'", command.file.string());
  const std::string& compiler = words.front();
  Flags flags = adapter_flags({words.begin() + 1, words.end()});
  // What scans for modules writes into the project's build.
  std::erase_if(flags, [&](const std::string& flag) {
    return (command.folder / flag).lexically_normal() == command.file || flag == "--" ||
           flag.starts_with("-fdeps-") || flag.starts_with("-fmodule-mapper") ||
           flag == "-fmodules-ts";
  });
  flags = relative_to(command.folder, flags);
  if (source.device == Device::kGpu) {
    // Another compiler builds for the device.
    Flags portable;
    for (const char* option : {"-I", "-isystem", "-D"}) {
      for (const std::string& value : values_of(flags, option))
        portable.insert(portable.end(), {option, value});
    }
    flags = portable;
  } else {
    if (source.compiler.empty())
      source.compiler =
          compiler.find('/') == std::string::npos ? compiler : (command.folder / compiler).string();
    if (values_of(source.flags, "-x").empty())
      flags.insert(flags.end(), {"-x", is_c(command.file) ? "c" : "c++"});
    // g++ links the maths library unasked, and gcc does not.
    if (is_c(command.file)) source.flags.emplace_back("-lm");
  }
  source.flags.insert(source.flags.begin(), flags.begin(), flags.end());
}

}  // namespace

void build_as_project(std::span<Cast> casts) {
  std::map<fs::path, std::vector<Command>> lists;
  for (Cast& cast : casts) {
    if (cast.build_folder.empty() || cast.source.file.empty()) continue;
    if (!lists.contains(cast.build_folder))
      lists[cast.build_folder] = read_commands(cast.build_folder);
    apply(nearest(lists[cast.build_folder], cast.source.file), cast.source);
  }
}

}  // namespace castcheck
