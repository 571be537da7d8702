#include "harness/build/toolchain.hpp"

#include <algorithm>

namespace castcheck {
namespace {

using Words = std::vector<std::string>;

bool has_flag(const Words& flags, std::string_view start) {
  return std::ranges::any_of(flags,
                             [&](const std::string& flag) { return flag.starts_with(start); });
}

bool asks_for_c(const Words& flags) {
  return (has_flag(flags, "-std=") && !has_flag(flags, "-std=c++") &&
          !has_flag(flags, "-std=gnu++")) ||
         has_flag(flags, "-xc") != has_flag(flags, "-xc++");
}

// A library that the linker finds in a folder must also be found there when the adapter is loaded.
Words library_folders(const Words& flags) {
  Words folders;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if (flag == "-L" && i + 1 < flags.size()) {
      folders.push_back(fs::absolute(flags[++i]));
    } else if (flag.starts_with("-L") && flag.size() > 2) {
      folders.push_back(fs::absolute(flag.substr(2)));
    } else if (!flag.starts_with('-') && flag.find(".so") != std::string::npos) {
      folders.push_back(fs::absolute(flag).parent_path());
    }
  }
  return folders;
}

}  // namespace

Words compiler_command(const char* variable, const std::string& otherwise) {
  const std::string chosen = environment(variable);
  if (split(chosen, ' ').empty()) return {otherwise};
  return find_program(chosen).empty() ? split(chosen, ' ') : Words{chosen};
}

std::vector<Language> languages_of(const Source& source) {
  const fs::path extension = source.file.extension();
  if (asks_for_c(source.flags)) return {Language::kC};
  if (extension == ".c" && !has_flag(source.flags, "-std=")) return {Language::kC};
  if (extension == ".h") return {Language::kCpp, Language::kC};
  return {Language::kCpp};
}

std::vector<Configuration> cpu_configurations(const Source& source, Language language) {
  const Words compiler =
      source.compiler.empty() ? compiler_command("CXX", "c++") : Words{source.compiler};
  const std::string standard = language == Language::kC ? "-std=gnu17" : "-std=gnu++20";
  if (has_flag(source.flags, "-O")) return {{"user", compiler, language, {standard}}};
  Words native{standard, "-O3"};
  
  if (!has_flag(source.flags, "-march=")) native.emplace_back("-march=native");
  return {{"native", compiler, language, native},
          {"portable", compiler, language, {standard, "-O2"}}};
}

Configuration gpu_configuration(const Gpu& gpu) {
  const bool is_cuda = gpu.vendor == Vendor::kNvidia;
  Words defaults{"-std=c++20", "-O3"};
  if (!gpu.architecture.empty()) {
    defaults.push_back((is_cuda ? "-arch=" : "--offload-arch=") + gpu.architecture);
  }
  return {"device", gpu.compiler, is_cuda ? Language::kCuda : Language::kHip, defaults};
}

Recipe recipe_for(const Configuration& configuration, std::string source_text, const Words& flags) {
  const Language language = configuration.language;
  Recipe recipe{configuration.compiler, configuration.defaults, std::move(source_text), {}};
  Words& before = recipe.before;
  Words& after = recipe.after;

  // -v, -MD, -H and --trace name what the build depends on, for the cache.
  before.insert(before.end(),
                {"-shared", "-v", "-MD", "-MF", language == Language::kCuda ? "/dev/stdout" : "-"});
  if (language == Language::kHip) before.emplace_back("-H");  // -MD leaves out the device side.
  // Hidden symbols let the subject be inlined as in a program. With the unused sections dropped,
  // only what the cast really calls has to link.
  for (const char* flag :
       {"-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"}) {
    before.push_back((language == Language::kCuda ? "-Xcompiler=" : "") + std::string(flag));
  }
  if (language == Language::kCuda) before.emplace_back("-Xcompiler=-v");
  // An undeclared function would be handed a double.
  if (language == Language::kC) before.emplace_back("-Werror=implicit-function-declaration");
  static constexpr std::array kLanguageNames{"c++", "c", "hip", "cu"};
  before.insert(before.end(), {"-x", kLanguageNames.at(static_cast<std::size_t>(language))});

  if (language != Language::kCuda) after = {"-x", "none"};
  for (const std::string& flag : flags) {
    if (language == Language::kC && flag.ends_with(".c") && !flag.starts_with('-')) {
      after.insert(after.end(), {"-x", "c", flag, "-x", "none"});
    } else {
      after.push_back(flag);
    }
  }
  after.push_back("-I" + (data_folder() / "include").string());
  if (language != Language::kCuda) {
    after.insert(after.end(), {"-Wno-error", "-fdiagnostics-color=never"});
  }
  // -Bsymbolic: a subject's function that shares a name with one in libc is still the one called.
  Words linker{"--trace", "--gc-sections", "--no-undefined", "-Bsymbolic"};
  for (const std::string& folder : library_folders(flags)) linker.push_back("-rpath=" + folder);
  for (const std::string& flag : linker) after.insert(after.end(), {"-Xlinker", flag});
  return recipe;
}

}  // namespace castcheck
