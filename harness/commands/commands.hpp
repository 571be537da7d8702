// The commands, after their arguments are parsed. Each throws Error when it cannot run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/run/run_casts.hpp"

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

  std::optional<std::string> build;  // A folder with compile_commands.json.

  // check

  std::optional<std::string> file;  // Or a cast's id.
  std::optional<std::string> name;
  std::optional<std::string> expr;
  std::optional<std::string> array;
  std::optional<std::string> symbol;
  std::optional<std::string> like;
  std::optional<std::string> tensors;
  std::optional<int> lanes;
  std::optional<int> lane;
  std::optional<std::string> type;
  std::optional<std::string> format;
  std::optional<std::string> part;
  std::vector<std::string> calls;    // NAME=CODE
  std::optional<std::string> input;  // Also explain's.

  std::optional<std::string> matrix;  // Its compilers; empty for all.

  // fuzz
  double seconds = 10;
  std::optional<std::uint32_t> seed;
  std::optional<std::string> corpus;  // Also gate's.
  std::optional<std::string> replay;

  // sweep, explain
  std::vector<std::string> libraries;
  std::optional<std::string> out;  // Also merge's.

  // gate, init
  std::string config = "castcheck.toml";
  std::optional<std::string> baseline;
  bool update = false;
  std::optional<std::string> record;
  std::optional<std::string> junit;
  std::optional<std::string> markdown;
  bool github = false;
  std::vector<std::string> reports;  // Also merge's.

  // verify; `vectors` takes `format` and `out`
  std::vector<std::size_t> columns;
  std::optional<std::string> require;

  // diff
  std::string a;
  std::string b;
  bool bits = false;
};

ExitStatus check_command(const Arguments& arguments);
ExitStatus fuzz_command(const Arguments& arguments);
ExitStatus sweep_command(const Arguments& arguments);
ExitStatus explain_command(const Arguments& arguments);
ExitStatus diff_command(const Arguments& arguments);
ExitStatus gate_command(const Arguments& arguments);
ExitStatus init_command(const Arguments& arguments);
ExitStatus merge_command(const Arguments& arguments);
ExitStatus vectors_command(const Arguments& arguments);
ExitStatus verify_command(const Arguments& arguments);
ExitStatus list_command(const Arguments& arguments);

}  // namespace castcheck
