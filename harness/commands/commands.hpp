// The commands, after their arguments are parsed. Each throws Error when it cannot run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/run_casts.hpp"

namespace castcheck {

enum class ExitStatus : std::uint8_t { kPass = 0, kFinding = 1, kCouldNotCheck = 2 };

struct Arguments {
  std::string program;  // As the user called it.
  RunOptions run;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> device;
  std::optional<std::string> json;
  std::vector<std::string> flags;  // After "--".
  Declaration declaration;
  std::optional<std::string> domain;

  // check
  std::optional<std::string> file;  // Or a cast's id.
  std::optional<std::string> name;
  std::optional<std::string> expr;
  std::optional<std::string> array;
  std::optional<std::string> input;  // Also explain's.

  // sweep
  std::vector<std::string> libraries;
  std::string out = "castcheck-report";

  // diff
  std::string a;
  std::string b;
  bool bits = false;
};

ExitStatus check_command(const Arguments& arguments);
ExitStatus sweep_command(const Arguments& arguments);
ExitStatus explain_command(const Arguments& arguments);
ExitStatus diff_command(const Arguments& arguments);
ExitStatus list_command(const Arguments& arguments);

}  // namespace castcheck
