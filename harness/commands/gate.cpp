#include "reports/gate.hpp"

#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/fuzz/fuzz.hpp"
#include "harness/results/merge.hpp"
#include "harness/system/process.hpp"
#include "reports/ci.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

std::vector<Cast> all_casts(const Manifest& manifest) {
  std::vector<Cast> casts = manifest.casts;
  for (const Manifest& borrowed : manifest.borrowed)
    std::ranges::copy(borrowed.casts, std::back_inserter(casts));
  return casts;
}

// The id may be that of its findings.
auto cast_of(const std::string& id, const std::vector<Cast>& casts) {
  return std::ranges::find_if(
      casts, [&](const Cast& cast) { return cast.id() == id || findings_id(cast) == id; });
}

bool is_result_of(const Result& result, const Cast& cast) {
  return result.definition == cast.definition && result.code == cast.code &&
         result.from == cast.from && result.to == cast.to && result.domain == cast.domain_text &&
         result.rule_inferred == (cast.rules.size() > 1) &&
         std::ranges::count(cast.rules, result.rule.rule, &NamedRule::rule) != 0;
}

// A saved run must be one of this project's file. A cast that it lacks was skipped.
Report load_saved(const Arguments& arguments, const std::vector<Cast>& casts) {
  if (!arguments.flags.empty())
    throw Error("--report builds nothing, so it takes no compiler flags");
  std::vector<NamedReport> saved = load_reports(arguments.reports);
  const std::vector<Result>& first = saved.front().report.results;
  const bool is_whole = saved.size() == 1 && (first.empty() || !first.front().shard);
  Report report = is_whole ? std::move(saved.front().report) : merge(std::move(saved));
  for (const Result& result : report.results) {
    const auto cast = cast_of(result.id, casts);
    if (cast == casts.end() || !is_result_of(result, *cast)) {
      throw Error("the report is not from '{}' as it stands: that {} {}", arguments.config,
                  cast == casts.end() ? "has no cast" : "has another definition of", result.id);
    }
  }
  for (const Cast& cast : casts) {
    const auto require = [&](const std::string& id) {
      if (std::ranges::count(report.results, id, &Result::id) != 0) return;
      Result& result = report.results.emplace_back(blank_result(cast, Coverage::kSampled));
      result.id = id;
      result.verdict = Verdict::kSkipped;
      result.message = "the report does not have it";
    };
    require(cast.id());
    if (has_findings(cast, fuzz_folder(arguments))) require(findings_id(cast));
  }
  return report;
}

Report run_project(const Manifest& manifest, const Arguments& arguments) {
  Project project = load_project(manifest, arguments);
  if (arguments.device) {
    keep_selected(project.casts, arguments);
    if (project.casts.empty()) throw Error("nothing is selected: no cast is for that device");
  }
  Report report{.libraries = project.libraries, .results = run_casts(project.casts, arguments.run)};
  if (arguments.run.shard.index == 1) {
    const FuzzOptions options{arguments.run.jobs, arguments.run.timeout_seconds,
                              fuzz_folder(arguments)};
    std::ranges::copy(replay_findings(project.casts, report.results, options),
                      std::back_inserter(report.results));
  }
  throw_if_interrupted();
  return report;
}

std::string accept_command(const Arguments& arguments) {
  std::vector<std::string> words = command_words(arguments, "gate");
  words.emplace_back("--update");
  if (arguments.config != Arguments{}.config)
    words.insert(words.end(), {"--config", arguments.config});
  if (arguments.baseline) words.insert(words.end(), {"--baseline", *arguments.baseline});
  if (arguments.corpus) words.insert(words.end(), {"--corpus", *arguments.corpus});
  if (arguments.run.quick) words.emplace_back("--quick");
  if (arguments.run.full) words.emplace_back("--full");
  if (!arguments.flags.empty()) words.emplace_back("--");
  std::ranges::copy(arguments.flags, std::back_inserter(words));
  return shell_text(words);
}

std::vector<fs::path> outputs_of(const Arguments& arguments) {
  std::vector<fs::path> outputs;
  for (const auto& path : {arguments.record, arguments.junit, arguments.markdown}) {
    if (path) outputs.emplace_back(*path);
  }
  return outputs;
}

ExitStatus record(const Manifest& manifest, const Arguments& arguments, const std::string& path) {
  const Report report = run_project(manifest, arguments);
  write_file(path, to_json(report));
  deliver(
      arguments, [&] { return to_json(report); },
      fmt::format("Recorded {}, with no verdict. `castcheck gate --report` gives that.\n", path));
  require_checked(report);
  return ExitStatus::kPass;
}

}  // namespace

ExitStatus gate_command(const Arguments& arguments) {
  if (!fs::exists(arguments.config)) {
    throw Error("no such file: '{}'; `castcheck init` writes a start", arguments.config);
  }
  const Manifest manifest = read_manifest(arguments.config, Naming::kProject);
  const std::vector<Cast> casts = all_casts(manifest);
  const Baseline baseline = load_baseline(arguments);
  if (arguments.corpus && !fs::is_directory(*arguments.corpus))
    throw Error("no such folder: '{}'", *arguments.corpus);
  std::vector<fs::path> inputs{arguments.config, baseline_path(arguments)};
  std::ranges::copy(arguments.reports, std::back_inserter(inputs));
  std::ranges::copy(files_of(casts), std::back_inserter(inputs));
  require_outputs(arguments, inputs, outputs_of(arguments));
  if (arguments.update) require_writable(baseline_path(arguments));
  if (arguments.record) return record(manifest, arguments, *arguments.record);

  const Report report =
      arguments.reports.empty() ? run_project(manifest, arguments) : load_saved(arguments, casts);
  Gate gate{arguments.config, rule_on(report.results, baseline), accept_command(arguments)};
  for (Ruling& ruling : gate.rulings) {
    const auto cast = cast_of(ruling.id, casts);
    if (cast != casts.end()) ruling.line = cast->line;
  }
  std::string text = describe(gate);
  if (arguments.update) {
    require_checked(report);
    const Baseline next = updated(baseline, gate.rulings);
    write_file(baseline_path(arguments), to_json(next));
    text = describe_update(gate, baseline_path(arguments)) + lost_reasons(baseline, next);
    gate.rulings = rule_on(report.results, next);
  }
  if (arguments.junit) write_file(*arguments.junit, to_junit(gate));
  if (arguments.markdown) write_file(*arguments.markdown, to_markdown(gate));
  deliver(
      arguments, [&] { return to_json(report); },
      arguments.github ? with_github_annotations(gate, text) : text);
  require_checked(report);
  return gate.failures() == 0 ? ExitStatus::kPass : ExitStatus::kFinding;
}

}  // namespace castcheck
