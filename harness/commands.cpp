#include "harness/commands.hpp"

#include <algorithm>
#include <cstring>

#include "harness/library.hpp"
#include "harness/system/process.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {
namespace {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

bool json_goes_to_file(const Arguments& arguments) {
  return arguments.json && arguments.json != "-";
}

// With `--json -`, standard output gets the JSON and nothing else.
void deliver(const Arguments& arguments, const Report& report, const std::string& summary) {
  throw_if_interrupted();
  if (json_goes_to_file(arguments)) write_file(arguments.json.value_or(""), to_json(report));
  print(arguments.json == "-" ? to_json(report) : summary);
}

bool was_checked(const Result& result) { return result.verdict <= Verdict::kFail; }

Cast cast_from(const Arguments& arguments) {
  Cast cast;
  cast.from = parse_format(arguments.from.value_or(""));
  cast.to = parse_format(arguments.to.value_or(""));
  if (arguments.rule) cast.rule = kRuleNames.parse(*arguments.rule);
  if (arguments.round) cast.rounding = kRoundingNames.parse(*arguments.round);
  cast.source.device = kDeviceNames.parse(arguments.device.value_or("cpu"));
  cast.source.flags = arguments.flags;
  cast.is_array = arguments.array.has_value();
  cast.code = arguments.expr.value_or(arguments.array.value_or(""));
  if (cast.code.empty())
    throw Error("say what to check, with --expr 'f(x)' or --array 'f(in, out, n)'");
  if (arguments.file) {
    if (!fs::exists(*arguments.file)) throw Error("no such file: '{}'", *arguments.file);
    if (!fs::is_regular_file(*arguments.file))
      throw Error("not a regular file: '{}'", *arguments.file);
    cast.source.file = fs::absolute(*arguments.file);
  }
  cast.subject =
      arguments.name.value_or(arguments.file ? cast.source.file.stem().string() : "expr");
  return cast;
}

// A name is an installed manifest's, or the path of another.
std::vector<Manifest> select_manifests(const std::vector<std::string>& names) {
  std::vector<Manifest> known = known_manifests();
  if (names.empty()) return known;
  std::vector<Manifest> selected;
  for (const std::string& name : names) {
    const auto match = std::ranges::find(known, lower_case(name), &Manifest::name);
    if (match == known.end() && !lower_case(name).ends_with(".toml")) {
      std::vector<std::string> choices;
      std::ranges::transform(known, std::back_inserter(choices), &Manifest::name);
      throw Error("unknown library '{}'; choose from {}, or give the path of a .toml manifest",
                  name, fmt::join(choices, ", "));
    }
    Manifest manifest = match == known.end() ? read_manifest(name) : *match;
    if (std::ranges::count(selected, manifest.name, &Manifest::name) != 0) {
      throw Error("the library '{}' is named twice", manifest.name);
    }
    selected.push_back(std::move(manifest));
  }
  return selected;
}

void keep_selected(std::vector<Cast>& casts, const Arguments& arguments) {
  const auto keep = [&](auto wanted, auto part) {
    std::erase_if(casts, [&](const Cast& cast) { return std::invoke(part, cast) != wanted; });
  };
  if (arguments.from) keep(parse_format(*arguments.from), &Cast::from);
  if (arguments.to) keep(parse_format(*arguments.to), &Cast::to);
  if (arguments.device) {
    keep(kDeviceNames.parse(*arguments.device),
         [](const Cast& cast) { return cast.source.device; });
  }
}

}  // namespace

ExitStatus check_command(const Arguments& arguments) {
  const Cast cast = cast_from(arguments);
  if (json_goes_to_file(arguments)) {
    const fs::path path = arguments.json.value_or("");
    std::error_code ignored;
    if (fs::equivalent(path, cast.source.file, ignored)) {
      throw Error("--json would overwrite the subject's file '{}'", path.string());
    }
    require_writable(path);
  }
  const Report report{.libraries = {}, .results = run_casts({&cast, 1}, arguments.run)};
  const Result& result = report.results.front();
  // A subject that no longer builds gets a report too, in place of its earlier pass.
  deliver(arguments, report, was_checked(result) ? describe_result(result) : "");
  if (!was_checked(result)) throw Error("{}", describe_result(result));
  return result.verdict == Verdict::kPass ? ExitStatus::kPass : ExitStatus::kFinding;
}

ExitStatus sweep_command(const Arguments& arguments) {
  Report report;
  std::vector<Cast> casts;
  for (const Manifest& manifest : select_manifests(arguments.libraries)) {
    const Library library = find_library(manifest, arguments.flags);
    if (!library.info.found && !arguments.libraries.empty()) {
      throw Error(
          "{} was not found. To get it: {}\n  To point to a copy, add its prefix or include folder "
          "to CASTCHECK_PATH.",
          manifest.name, manifest.get);
    }
    report.libraries.push_back(library.info);
    std::ranges::copy(library.casts, std::back_inserter(casts));
  }
  keep_selected(casts, arguments);
  if (casts.empty()) throw Error("nothing is selected: no library that was found has such a cast");

  const fs::path report_path = fs::path(arguments.out) / "report.json";
  require_writable(report_path);
  if (json_goes_to_file(arguments)) require_writable(arguments.json.value_or(""));
  report.results = run_casts(casts, arguments.run);
  throw_if_interrupted();
  write_file(report_path, to_json(report));
  deliver(arguments, report,
          fmt::format("{}\nReport: {}\n", describe_sweep(report), report_path.string()));
  if (std::ranges::none_of(report.results, was_checked)) {
    throw Error("no cast could be checked; {}", describe_result(report.results.front()));
  }
  return ExitStatus::kPass;
}

ExitStatus list_command(const Arguments& arguments) {
  std::vector<LibraryInfo> libraries;
  for (const Manifest& manifest : known_manifests()) {
    libraries.push_back(find_library(manifest, arguments.flags).info);
  }
  print(describe_formats_and_rules() + '\n' + describe_libraries(libraries));
  return ExitStatus::kPass;
}

}  // namespace castcheck
