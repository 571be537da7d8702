// Where a command's results go.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/commands/commands.hpp"

namespace castcheck {

void print(std::string_view text);

// Throws now if --json or another output cannot be written, or would replace an input or another
// output.
void require_outputs(const Arguments& arguments, const std::vector<fs::path>& inputs,
                     std::vector<fs::path> outputs = {});

// The folder of a sweep or a merge.
struct ReportFolder {
  fs::path json;
  fs::path page;

  explicit ReportFolder(const fs::path& folder)
      : json(folder / "report.json"), page(folder / "report.html") {}
  // Returns a line that says what was written. A shard gets no page.
  std::string write(const Report& report) const;
};

// Throws for the first result that is an error.
void require_checked(const Report& report);

// Whether any of them is a finding.
ExitStatus exit_status_of(std::span<const Result> results);

// With `--json -`, standard output gets the JSON and nothing else.
void deliver(const Arguments& arguments, const std::function<std::string()>& json,
             const std::string& summary);
// The same for one cast's devices and lanes. Throws if one was not checked.
ExitStatus deliver_results(const Arguments& arguments, const std::vector<Result>& results);

}  // namespace castcheck
