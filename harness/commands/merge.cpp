#include "harness/results/merge.hpp"

#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {

ExitStatus merge_command(const Arguments& arguments) {
  std::vector<NamedReport> shards = load_reports(arguments.reports);
  std::vector<fs::path> inputs;
  std::ranges::transform(shards, std::back_inserter(inputs), &NamedReport::name);
  std::vector<fs::path> outputs;
  std::optional<ReportFolder> folder;
  if (arguments.out) outputs = {folder.emplace(*arguments.out).json, folder->page};
  require_outputs(arguments, inputs, outputs);

  const Report report = merge(std::move(shards));
  const std::vector<Result>& results = report.results;
  std::string text = results.size() == 1 && results.front().was_checked()
                         ? describe_result(results.front())
                         : describe_sweep(report);
  if (folder) text += '\n' + folder->write(report);
  deliver(arguments, [&] { return to_json(report); }, text);
  require_checked(report);
  if (std::ranges::none_of(results, &Result::was_checked)) throw Error("no cast was checked");
  return exit_status_of(results);
}

}  // namespace castcheck
