#include "harness/commands/deliver.hpp"

#include <algorithm>
#include <cstring>

#include "harness/system/process.hpp"
#include "reports/host_text.hpp"
#include "reports/html/page.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

void require_outputs(const Arguments& arguments, const std::vector<fs::path>& inputs,
                     std::vector<fs::path> outputs) {
  if (arguments.json && arguments.json != "-") outputs.emplace_back(*arguments.json);
  const auto are_one = [](const fs::path& a, const fs::path& b) {
    std::error_code error;
    if (a.empty() || b.empty() || (fs::exists(a, error) && !fs::is_regular_file(a, error)))
      return false;
    return fs::equivalent(a, b, error) ||
           fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
  };
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto is_same = [&](const fs::path& other) { return are_one(*output, other); };
    if (std::ranges::any_of(inputs, is_same) || output->string().ends_with(".baseline.json"))
      throw Error("writing '{}' would overwrite an input", output->string());
    // A sweep may be told to put its JSON where it goes anyway.
    const auto twin = std::find_if(outputs.begin(), output, is_same);
    if (twin != output && twin->filename() != "report.json") {
      throw Error("writing '{}' would overwrite another output", output->string());
    }
    require_writable(*output);
  }
}

std::string ReportFolder::write(const Report& report) const {
  throw_if_interrupted();
  write_file(json, to_json(report));
  if (report.results.front().shard) {
    fs::remove(page);  // It would show another run.
    return fmt::format("Report of this shard, for `castcheck merge`: {}\n", json.string());
  }
  write_file(page, to_html(report));
  return fmt::format("Reports: {} and {}\n", page.string(), json.string());
}

void require_checked(const Report& report) {
  const auto broken = std::ranges::find(report.results, Verdict::kError, &Result::verdict);
  if (broken != report.results.end()) throw Error("could not check {}", describe_result(*broken));
}

void deliver(const Arguments& arguments, const std::function<std::string()>& json,
             const std::string& summary) {
  throw_if_interrupted();
  if (arguments.json && arguments.json != "-") write_file(*arguments.json, json());
  print(arguments.json == "-" ? json() : summary);
}

ExitStatus exit_status_of(std::span<const Result> results) {
  // With no rule given, the host and the GPU can each pass by a rule of its own.
  const auto is_finding = [](const Result& result) {
    return result.verdict == Verdict::kFail ||
           (result.host && result.host->outcome == HostComparison::Outcome::kDifferent);
  };
  return std::ranges::any_of(results, is_finding) ? ExitStatus::kFinding : ExitStatus::kPass;
}

ExitStatus deliver_results(const Arguments& arguments, const std::vector<Result>& results) {
  std::vector<std::string> texts;
  for (const Result& result : results) {
    if (result.was_checked()) texts.push_back(describe_result(result));
  }
  // A subject that no longer builds gets a report too, in place of its earlier pass.
  deliver(
      arguments, [&] { return to_json(Report{.libraries = {}, .results = results}); },
      fmt::format("{}{}", fmt::join(texts, "\n"), describe_sides(results)));
  const auto unchecked = std::ranges::find_if_not(results, &Result::was_checked);
  if (unchecked != results.end()) throw Error("{}", describe_result(*unchecked));
  return exit_status_of(results);
}

}  // namespace castcheck
