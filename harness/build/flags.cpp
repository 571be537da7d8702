#include "harness/build/flags.hpp"

#include <algorithm>
#include <regex>

namespace castcheck {

bool has_flag(const Flags& flags, std::string_view start) {
  return std::ranges::any_of(flags,
                             [&](const std::string& flag) { return flag.starts_with(start); });
}

Flags values_of(const Flags& flags, std::string_view option) {
  Flags values;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] == option) {
      if (++i < flags.size()) values.push_back(flags[i]);
    } else if (flags[i].starts_with(option)) {
      values.push_back(flags[i].substr(option.size()));
    }
  }
  return values;
}

bool is_input(const std::string& flag) {
  static const std::regex kExtension(R"(\.(c|cc|cpp|cxx|C|s|S|o|a|so(\.\d+)*)$)");
  return !flag.starts_with('-') && std::regex_search(flag, kExtension);
}

bool is_library(const std::string& path) {
  static const std::regex kExtension(R"(\.(o|a|so(\.\d+)*)$)");
  return std::regex_search(path, kExtension);
}

Flags adapter_flags(const Flags& flags) {
  static const Flags kAlone{
      "-c",       "-static",  "-static-pie",     "-pie", "-no-pie", "-fpie", "-fPIE",
      "-fno-pie", "-fno-PIE", "-fno-pic",        "-MD",  "-MMD",    "-MP",   "-xc",
      "-xc++",    "-xhip",    "-pedantic-errors"};
  static const Flags kWithValue{"-x", "-o", "-MF", "-MT", "-MQ"};
  Flags kept;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if (std::ranges::count(kWithValue, flag) != 0) {
      ++i;
    } else if (std::ranges::count(kAlone, flag) == 0 && !flag.starts_with("-Werror") &&
               !flag.starts_with("-Wp,-M")) {
      kept.push_back(flag);
    }
  }
  return kept;
}

bool flushes_subnormals(const Flags& flags) {
  bool level = false;
  bool option = false;
  for (const std::string& flag : flags) {
    if (flag == "-mno-daz-ftz") return false;
    if (flag.starts_with("-O")) level = flag == "-Ofast";
    if (flag == "-fno-fast-math" || flag == "-fno-unsafe-math-optimizations") option = false;
    option = option || flag == "-ffast-math" || flag == "-funsafe-math-optimizations" ||
             flag == "-ffp-model=fast";
  }
  return level || option;
}

Flags relative_to(const fs::path& folder, Flags flags) {
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (is_input(flags[i]) && flags[i][0] != '$' && flags[i][0] != '@')
      flags[i] = folder / flags[i];
    for (const std::string_view option :
         {"-I", "-L", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "@"}) {
      if (!flags[i].starts_with(option)) continue;
      const std::size_t at = flags[i] == option ? 0 : option.size();
      if (at == 0 && ++i == flags.size()) break;
      const fs::path path = folder / flags[i].substr(at);
      // A header that is not in the folder is looked for among the include folders.
      const bool is_searched = (option == "-include" || option == "-imacros") && !fs::exists(path);
      if (flags[i][at] != '$' && !is_searched) flags[i] = flags[i].substr(0, at) + path.string();
      break;
    }
  }
  return flags;
}

}  // namespace castcheck
