#include "harness/build/toolchain.hpp"

#include <algorithm>
#include <cstring>
#include <regex>

namespace castcheck {
namespace {

void append(Flags& flags, const Flags& more) {
  flags.insert(flags.end(), more.begin(), more.end());
}

bool is_cpp_standard(const std::string& flag) {
  return flag.starts_with("-std=c++") || flag.starts_with("-std=gnu++");
}

// The kernels need C++20.
bool is_before_cpp20(const std::string& flag) {
  static const std::regex kEarlier(R"(--?std=(c|gnu)\+\+[019].)");
  return std::regex_match(flag, kEarlier);
}

// Such as --expt-relaxed-constexpr. It allows what the other compilers allow anyway.
bool is_for_nvcc(const std::string& flag) { return flag.starts_with("--expt-"); }

// Empty for a .h file that nothing else decides.
std::optional<Language> language_of(const Cast& cast) {
  const Flags& flags = cast.source.flags;
  for (const std::string& named : values_of(flags, "-x")) {
    if (named == "c") return Language::kC;
    if (named == "c++") return Language::kCpp;
    if (named == "hip") return Language::kHipHost;
  }
  if (has_flag(flags, "-std=")) {
    return std::ranges::any_of(flags, is_cpp_standard) ? Language::kCpp : Language::kC;
  }
  const fs::path extension = cast.source.file.extension();
  if (extension == ".c") return Language::kC;
  if (extension == ".h" && cast.code.find("::") == std::string::npos) return std::nullopt;
  return Language::kCpp;
}

Plan plan_for(const Source& source, Language language, const Flags& standard) {
  const Flags compiler =
      source.compiler.empty() ? compiler_command("CXX", "c++") : Flags{source.compiler};
  const auto configuration = [&](const char* name, const Flags& optimisation) {
    Configuration one{name, compiler, language, standard};
    append(one.defaults, optimisation);
    return one;
  };
  if (has_flag(source.flags, "-O")) return {configuration("user", {})};
  return {
      configuration("native", has_flag(source.flags, "-march=") ? Flags{"-O3"}
                                                                : Flags{"-O3", "-march=native"}),
      configuration("portable", {"-O2"})};
}

// What every compilation for an adapter needs, ending with the language of the file to follow.
Flags plumbing(Language language) {
  const bool is_cuda = language == Language::kCuda;
  // -v, -MD and -H name what the build depends on, for the cache.
  Flags flags{"-v", "-MD", "-MF", is_cuda ? "/dev/stdout" : "-"};
  if (language == Language::kHip) flags.emplace_back("-H");  // -MD leaves out the device side.
  // nvcc only warns where device code calls a host function, and drops that path from the kernel.
  if (is_cuda) append(flags, {"-Xcompiler=-v", "--diag-error=20011,20013"});
  // Hidden symbols let the subject be inlined as in a program. With the unused sections dropped,
  // only what the cast really calls has to link.
  for (const char* flag :
       {"-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"}) {
    flags.push_back(fmt::format("{}{}", is_cuda ? "-Xcompiler=" : "", flag));
  }
  // An undeclared function would be handed a double.
  if (language == Language::kC) flags.emplace_back("-Werror=implicit-function-declaration");
  if (language == Language::kHipHost)
    append(flags, {"--cuda-host-only", "-nogpulib", "-no-hip-rt"});
  static constexpr std::array kLanguageNames{"c++", "c", "hip", "hip", "cu"};
  append(flags, {"-x", kLanguageNames.at(static_cast<std::size_t>(language))});
  return flags;
}

// A C++ compiler would take a .c file for C++, in which it can mean something else.
Flags c_object(const std::string& file, Flags flags) {
  std::erase_if(flags,
                [](const std::string& flag) { return is_input(flag) || is_cpp_standard(flag); });
  append(flags, plumbing(Language::kC));
  append(flags, {file, "-c"});
  return flags;
}

// A further source file, with the flags that its project gives it.
Flags project_object(const std::string& file, const Flags& defaults, const Flags& own) {
  Flags flags = has_flag(own, "-O") ? Flags{} : defaults;
  append(flags, adapter_flags(own));
  if (values_of(own, "-x").back() == "c") return c_object(file, flags);
  append(flags, plumbing(Language::kCpp));
  append(flags, {file, "-c"});
  return flags;
}

// After the user's flags, which must not switch these off.
Flags instrument_flags(Instruments instruments) {
  if (instruments == Instruments::kNone) return {};
  if (instruments == Instruments::kPunWarnings) return {"-g1", "-fstrict-aliasing"};
  // clang's `undefined` includes float-cast-overflow, and GCC's does not.
  Flags flags{"-g1", "-fno-omit-frame-pointer", "-fsanitize=address,undefined,float-cast-overflow",
              "-fsanitize-recover=undefined,float-cast-overflow", "-Dmain=castcheck_subjects_main"};
  if (instruments == Instruments::kFuzzer)
    append(flags, {"-fsanitize=fuzzer", "-fno-sanitize-coverage=stack-depth,indirect-calls"});
  return flags;
}

// harness/runner/ says what it is given.
Flags runner_flags() {
  Flags flags{install_prefix() / "lib/castcheck/libcastcheck_runner.a", "-ldl",
              "-Wl,--export-dynamic,--wrap=main"};
  for (const char* hook : {"cmp1", "cmp2", "cmp4", "cmp8", "const_cmp1", "const_cmp2", "const_cmp4",
                           "const_cmp8", "switch"})
    flags.push_back(fmt::format("-Wl,--wrap=__sanitizer_cov_trace_{}", hook));
  return flags;
}

Flags link_flags(const Flags& flags) {
  // --trace is for the cache. -Bsymbolic: a subject's function that shares its name with one in
  // libc is still the one called.
  // --disable-new-dtags: the folders below go before LD_LIBRARY_PATH, which may hold another copy.
  Flags linker{"--trace", "--disable-new-dtags", "--gc-sections", "--no-undefined", "-Bsymbolic"};
  // A library that the linker finds must also be found when the adapter is loaded.
  Flags folders = values_of(flags, "-L");
  for (const std::string& flag : flags) {
    if (is_input(flag) && flag.find(".so") != std::string::npos) {
      folders.push_back(fs::absolute(flag).parent_path());
    }
  }
  for (const std::string& folder : folders)
    linker.push_back(fmt::format("-rpath={}", fs::absolute(folder).string()));
  Flags passed;
  for (const std::string& flag : linker) append(passed, {"-Xlinker", flag});
  // Programs get this object, but clang 19 leaves it out of a shared library.
  if (flushes_subnormals(flags)) passed.emplace_back("-l:crtfastmath.o");
  return passed;
}

}  // namespace

Flags compiler_command(const char* variable, const std::string& otherwise) {
  const std::string chosen = environment(variable);
  if (split(chosen, ' ').empty()) return {otherwise};
  return find_program(chosen).empty() ? split(chosen, ' ') : Flags{chosen};
}

std::vector<Plan> cpu_plans(const Cast& cast) {
  const Source& source = cast.source;
  const std::optional<Language> language = language_of(cast);
  const Plan as_c = plan_for(source, Language::kC, {});
  if (language == Language::kC) return {as_c};

  // The user's own build has the compiler's default standard, where that compiles.
  std::vector<Plan> plans;
  const Language dialect = language.value_or(Language::kCpp);
  const bool sets_standard = has_flag(source.flags, "-std=");
  if (sets_standard || has_flag(source.flags, "-O")) plans.push_back(plan_for(source, dialect, {}));
  if (!sets_standard) plans.push_back(plan_for(source, dialect, {"-std=gnu++20"}));
  if (language) return plans;

  // A header that compiles both ways must be right both ways: abs(1.5f) is 1 in C.
  const Configuration also_c{"c", as_c.back().compiler, Language::kC, as_c.back().defaults,
                             /*is_guess=*/true};
  for (Plan& plan : plans) plan.push_back(also_c);
  plans.push_back(as_c);
  return plans;
}

int architecture_number(const std::string& architecture) {
  return std::stoi(architecture.substr(std::strlen("sm_")));
}

std::optional<Vendor> vendor_of_file(const fs::path& file) {
  if (file.extension() == ".hip") return Vendor::kAmd;
  if (file.extension() == ".cu" || file.extension() == ".cuh") return Vendor::kNvidia;
  return std::nullopt;
}

// The compilers' own macros for the architecture are missing in their pass over the host code, so a
// cast's condition needs one of ours.
Configuration gpu_configuration(const Gpu& gpu, const char* name) {
  const bool is_cuda = gpu.vendor == Vendor::kNvidia;
  const std::string& target = gpu.architecture;
  Flags defaults{"-std=c++20", "-O3"};
  if (is_cuda && !target.empty()) {
    // -arch=sm_100a would also compile for plain sm_100, which lacks the suffix's instructions.
    append(defaults, std::isalpha(target.back()) == 0
                         ? Flags{"-arch=" + target}
                         : Flags{fmt::format("-gencode=arch=compute_{},code={}",
                                             target.substr(std::strlen("sm_")), target),
                                 "-DCASTCHECK_SM_SUFFIX"});
    defaults.push_back(fmt::format("-DCASTCHECK_SM={}", architecture_number(target)));
  } else if (!target.empty()) {
    append(defaults,
           {"--offload-arch=" + target,
            "-DCASTCHECK_GFX=0x" + split(target, ':').front().substr(std::strlen("gfx"))});
  }
  return {name, gpu.compiler, is_cuda ? Language::kCuda : Language::kHip, defaults};
}

Recipe recipe_for(const Configuration& configuration, std::string source_text,
                  const Source& source) {
  const Language language = configuration.language;
  Recipe recipe{.compiler = configuration.compiler,
                .before = configuration.defaults,
                .source = std::move(source_text)};
  const bool is_program = source.instruments >= Instruments::kSanitizers;
  if (!is_program) recipe.before.emplace_back("-shared");
  // First, since a user's folder may hold AMD's headers, whose NVIDIA side is often out of date.
  if (language == Language::kCuda)
    recipe.before.push_back(fmt::format("-I{}/include/gpu/cuda", data_folder().string()));
  append(recipe.before, plumbing(language));

  Flags own = adapter_flags(source.flags);
  if (language >= Language::kHip) std::erase_if(own, is_before_cpp20);
  if (language != Language::kCuda) std::erase_if(own, is_for_nvcc);
  Flags all = configuration.defaults;
  append(all, own);
  if (language != Language::kCuda) recipe.after = {"-x", "none", "-fdiagnostics-color=never"};
  for (const std::string& flag : own) {
    if (const auto listed = source.own_flags.find(flag); listed != source.own_flags.end()) {
      recipe.objects.push_back(project_object(flag, configuration.defaults, listed->second));
    } else if (language <= Language::kHipHost && is_input(flag) && flag.ends_with(".c")) {
      recipe.objects.push_back(c_object(flag, all));
    } else {
      recipe.after.push_back(flag);
    }
  }
  recipe.after.push_back(fmt::format("-I{}/include", data_folder().string()));
  const Flags instruments = instrument_flags(source.instruments);
  append(recipe.after, instruments);
  for (Flags& object : recipe.objects) append(object, instruments);
  if (is_program) append(recipe.after, runner_flags());
  // Else the sanitizers' tables keep unused functions, and all that those call would have to link.
  if (is_program && !has_flag(own, "-fuse-ld=gold"))
    recipe.after.emplace_back("-Wl,-z,start-stop-gc");
  append(recipe.after, link_flags(own));
  return recipe;
}

}  // namespace castcheck
