// The options that several commands share.
#pragma once

#include <CLI/CLI.hpp>

#include "harness/commands/commands.hpp"

namespace castcheck {

inline constexpr unsigned kMaxJobs = 1024;

void add_json_option(CLI::App& command, Arguments& arguments);
void add_shared_options(CLI::App& command, Arguments& arguments, const std::string& statuses);
void add_coverage_options(CLI::App& command, RunOptions& run);
CLI::Option* add_shard_option(CLI::App& command, RunOptions& run);
CLI::Option* add_build_option(CLI::App& command, Arguments& arguments);
void add_device_option(CLI::App& command, Arguments& arguments);
CLI::Option* add_arch_option(CLI::App& command, RunOptions& run);
CLI::Option* add_domain_option(CLI::App& command, Arguments& arguments);
void add_rule_options(CLI::App& command, Declaration& declaration);
// Returns --input.
CLI::Option* add_subject_options(CLI::App& command, Arguments& arguments);
void add_config_option(CLI::App& command, Arguments& arguments);
void add_project_options(CLI::App& command, Arguments& arguments);
void add_cast_options(CLI::App& command, Arguments& arguments);

}  // namespace castcheck
