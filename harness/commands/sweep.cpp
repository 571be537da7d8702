#include <algorithm>

#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"

#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {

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

  std::ranges::copy(files_of(casts), std::back_inserter(inputs));
  const ReportFolder folder(arguments.out.value_or("castcheck-report"));
  require_outputs(arguments, inputs, {folder.json, folder.page});
  report.results = run_casts(casts, arguments.run);
  const std::string written = folder.write(report);
  deliver(
      arguments, [&] { return to_json(report); },
      fmt::format("{}\n{}", describe_sweep(report), written));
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
