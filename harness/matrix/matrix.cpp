#include "harness/matrix/matrix.hpp"

#include "harness/matrix/undefined.hpp"

namespace castcheck {
namespace {

struct Variant {
  const char* name;
  Flags flags;
  Instruments instruments = Instruments::kNone;
  // The floating-point modes are tried in both: one has the software, the other the instructions.
  std::optional<Style> takes_modes;
};

const std::vector<Variant>& variants() {
  static const std::vector<Variant> kAll{
      {"-O0", {"-O0"}},
      {"-O2", {"-O2"}, Instruments::kNone, Style::kSingly},
      {"-O3 -march=native", {"-O3", "-march=native"}, Instruments::kNone, Style::kWhole},
      {"-O2 -ffast-math", {"-O2", "-ffast-math"}},
      {"sanitizers, -O1", {"-O1"}, Instruments::kSanitizers},
      {"sanitizers, -O1 -march=native", {"-O1", "-march=native"}, Instruments::kSanitizers},
      {kPunsVariant, {"-O0"}, Instruments::kPunWarnings}};
  return kAll;
}

// The cast in another compiler and at another level, but in the language that it was built as.
Cast varied(Cast cast, const BuildInfo& own, const Compiler& compiler, const Variant& variant) {
  const auto vary = [&](Flags& flags) {
    std::erase_if(flags, [](const std::string& flag) {
      // The last three would lose the lines of the source.
      return flag.starts_with("-O") || flag == "-s" || flag == "-Wl,-s" ||
             flag == "-Wl,--strip-all";
    });
    flags.insert(flags.end(), variant.flags.begin(), variant.flags.end());
    if (variant.instruments != Instruments::kPunWarnings) return;
    std::erase(flags, "-w");
    // GCC would name the line that defines a macro, which has no code.
    const Flags warnings = compiler.is_clang()
                               ? Flags{"-Wundefined-reinterpret-cast"}
                               : Flags{"-Wstrict-aliasing=2", "-ftrack-macro-expansion=0"};
    flags.insert(flags.end(), warnings.begin(), warnings.end());
  };
  Source& source = cast.source;
  source.compiler = compiler.name;
  source.instruments = variant.instruments;
  vary(source.flags);
  for (auto& [file, flags] : source.own_flags) vary(flags);
  Flags language{has_flag(own.flags, "-x") ? own.flags.front() : "-xc++"};
  if (!has_flag(source.flags, "-std=") && has_flag(own.flags, "-std="))
    language.emplace_back("-std=gnu++20");
  source.flags.insert(source.flags.begin(), language.begin(), language.end());
  return cast;
}

std::vector<Compiler> compilers_of(const Cast& cast, const std::vector<std::string>& named) {
  return named.empty() ? installed_compilers(cast.source.compiler) : distinct_compilers(named);
}

// No flag changes a function that is called by its symbol. Only the modes can.
bool is_prebuilt(const Cast& cast) { return !cast.source.declarations.empty(); }

std::vector<Matrix::Build> builds_of(const Cast& cast, const BuildInfo& own,
                                     std::span<const Compiler> compilers) {
  std::vector<Matrix::Build> builds;
  for (const Compiler& compiler : compilers) {
    for (const Variant& variant : variants()) {
      if (is_prebuilt(cast) && variant.takes_modes != Style::kWhole) continue;
      // Undefined behaviour is not shared out.
      if (variant.instruments != Instruments::kNone && cast.shard.index != 1) continue;
      builds.push_back({varied(cast, own, compiler, variant), compiler, variant.name});
    }
  }
  return builds;
}

std::vector<Trial> trials_of(std::span<const Matrix::Build> builds) {
  std::vector<Trial> trials;
  for (const Matrix::Build& build : builds) {
    if (build.cast.source.instruments != Instruments::kNone) continue;
    const auto add = [&](std::string_view how, Style style, FloatMode mode) {
      Trial& trial = trials.emplace_back(Trial{
          build.adapter, style, {build.compiler.label, fmt::format("{}, {}", build.name, how)}});
      trial.adapter.mode = mode;
      trial.adapter.info.name = fmt::format("{} {}", trial.cell.compiler, trial.cell.variant);
    };
    if (is_prebuilt(build.cast)) {
      trials.push_back(
          {{.info = {.unavailable = "the function is in a library that is already built"}},
           {},
           {build.compiler.label, "other builds"}});
    } else {
      // First, since what it finds can be replayed with one input.
      add("one call each", Style::kSingly, FloatMode::kDefault);
      add("inlined", Style::kWhole, FloatMode::kDefault);
    }
    const auto style = std::ranges::find(variants(), build.name, &Variant::name)->takes_modes;
    if (!style) continue;
    add("FTZ/DAZ", *style, FloatMode::kFlush);
    add("rounding up", *style, FloatMode::kUp);
    add("rounding down", *style, FloatMode::kDown);
    add("rounding toward zero", *style, FloatMode::kTowardZero);
  }
  return trials;
}

// A compiler that was asked for, and else at least one, must have run something.
void require_ran(const Result& result, bool each) {
  const auto ran = [&](const std::string& compiler) {
    return std::ranges::any_of(result.matrix, [&](const Cell& cell) {
      return cell.unavailable.empty() && (!each || cell.compiler == compiler);
    });
  };
  for (const Cell& cell : result.matrix) {
    if (!ran(cell.compiler))
      throw Error("the subject does not build with {}: {}", cell.compiler, cell.unavailable);
  }
}

}  // namespace

Matrix::Matrix(std::span<const Cast* const> casts, std::span<const std::vector<Adapter>> adapters,
               unsigned jobs)
    : casts_(casts), adapters_(adapters), builds_(casts.size()) {
  std::map<std::pair<std::string, std::vector<std::string>>, std::vector<Compiler>> found;
  std::vector<const Cast*> all;
  for (std::size_t i = 0; i < casts.size(); ++i) {
    const Cast& cast = *casts[i];
    if (!cast.matrix || cast.source.device != Device::kCpu || !adapters[i].front().exists())
      continue;
    std::vector<Compiler>& compilers = found[{cast.source.compiler, *cast.matrix}];
    if (compilers.empty()) compilers = compilers_of(cast, *cast.matrix);
    builds_[i] = builds_of(cast, adapters[i].front().info, compilers);
    for (const Build& build : builds_[i]) all.push_back(&build.cast);
  }
  if (all.empty()) return;
  if (all.size() > 1) fmt::print(stderr, "Making the {} builds of the matrix\n", all.size());
  const auto built = build_adapters(all, std::nullopt, jobs);
  auto next = built.begin();
  for (std::vector<Build>& builds : builds_) {
    for (Build& build : builds) build.adapter = next++->front();
  }
}

Result Matrix::check(std::size_t cast, Coverage coverage, const WorkerPool& pool) const {
  const Cast& own = *casts_[cast];
  Result result = check_cast(own, adapters_[cast], coverage, pool, trials_of(builds_[cast]));
  if (!own.matrix || !result.was_checked() || result.was_cut_short()) return result;
  try {
    require_ran(result, !own.matrix->empty());
    const Undefined undefined(own, builds_[cast], pool);
    undefined.add_to(result);
    if (!result.shard) return result;
    for (Result& by_rule : result.shard->by_rule) undefined.add_to(by_rule);
    return result;
  } catch (const Error& error) {
    Result blank = blank_result(own, coverage);
    blank.message = error.what();
    return blank;
  }
}

}  // namespace castcheck
