// The commands, after their arguments are parsed. Each throws Error when it cannot run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/run_casts.hpp"

namespace castcheck {

enum class ExitStatus : std::uint8_t { kPass = 0, kFinding = 1, kCouldNotCheck = 2 };

struct Arguments {
  RunOptions run;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> device;
  std::optional<std::string> json;
  std::vector<std::string> flags;  // After "--".

  // check
  std::optional<std::string> file;
  std::optional<std::string> name;
  std::optional<std::string> expr;
  std::optional<std::string> array;
  std::optional<std::string> rule;
  std::optional<std::string> round;

  // sweep
  std::vector<std::string> libraries;
  std::string out = "castcheck-report";
};

ExitStatus check_command(const Arguments& arguments);
ExitStatus sweep_command(const Arguments& arguments);
ExitStatus list_command(const Arguments& arguments);

}  // namespace castcheck
