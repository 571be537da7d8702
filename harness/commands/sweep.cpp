#include <algorithm>

#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "harness/system/process.hpp"
#include "reports/html/page.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {
namespace {

void require_json_apart(const Arguments& arguments, const fs::path& page_path) {
  if (!arguments.json || arguments.json == "-") return;
  std::error_code error;
  const fs::path json_path = fs::weakly_canonical(fs::absolute(*arguments.json), error);
  if (!error && json_path == fs::weakly_canonical(fs::absolute(page_path), error)) {
    throw Error("--json would overwrite the HTML report '{}'", page_path.string());
  }
}

}  // namespace

ExitStatus sweep_command(const Arguments& arguments) {
  Report report;
  std::vector<Cast> casts;
  std::vector<fs::path> inputs;
  for (const Manifest& manifest : select_manifests(arguments.libraries)) {
    const Library library = load_library(manifest, arguments, !arguments.libraries.empty());
    report.libraries.push_back(library.info);
    std::ranges::copy(library.casts, std::back_inserter(casts));
    inputs.push_back(manifest.path);
  }
  keep_selected(casts, arguments);
  if (casts.empty()) throw Error("nothing is selected: no library that was found has such a cast");

  const fs::path report_path = fs::path(arguments.out) / "report.json";
  const fs::path page_path = fs::path(arguments.out) / "report.html";
  require_writable(report_path);
  require_writable(page_path);
  require_json_writable(arguments, inputs);
  require_json_apart(arguments, page_path);
  report.results = run_casts(casts, arguments.run);
  throw_if_interrupted();
  const std::string json = to_json(report);
  write_file(report_path, json);
  write_file(page_path, to_html(report));
  deliver(
      arguments, [&] { return std::string(json); },
      fmt::format("{}\nReports: {} and {}\n", describe_sweep(report), page_path.string(),
                  report_path.string()));
  if (std::ranges::none_of(report.results, &Result::was_checked)) {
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
