#include "harness/commands/options.hpp"

#include <charconv>

namespace castcheck {
namespace {

template <class Names>
std::string one_of(const Names& names) {
  return fmt::format("{}", fmt::join(names.all, ", "));
}

Shard parse_shard(const std::string& text) {
  const auto number = [](std::string_view digits) {
    std::uint64_t value = 0;
    return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() ? value : 0;
  };
  const std::size_t slash = text.find('/');
  const Shard shard{number(text.substr(0, slash)),
                    slash == std::string::npos ? 0 : number(text.substr(slash + 1))};
  if (shard.index < 1 || shard.index > shard.count || shard.count > kMaxShards) {
    throw Error("bad --shard '{:.100}'; write I/N, with I from 1 to N and N up to {}", text,
                kMaxShards);
  }
  return shard;
}

void add_block_options(CLI::App& command, Declaration& declaration) {
  for (const BlockPart& part : kBlockParts) {
    command
        .add_option_function<std::string>(
            fmt::format("--{}", part.name),
            [&](const std::string& value) { declaration.parts[part.name] = value; }, part.help)
        ->type_name("")
        ->group("Block formats (--array 'f(in, scales, out, n)'; --rule floor, ceil, rceil, even)");
  }
}

}  // namespace

void add_json_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--json", arguments.json, "Write JSON here; - prints it and nothing else")
      ->type_name("PATH");
}

void add_shared_options(CLI::App& command, Arguments& arguments, const std::string& statuses) {
  RunOptions& run = arguments.run;
  add_json_option(command, arguments);
  command.add_option("-j,--jobs", run.jobs, "Workers (default: one for each core)")
      ->type_name("N")
      ->check(CLI::Range(1U, kMaxJobs).description(""));
  command
      .add_option("--timeout", run.timeout_seconds, "Time without progress that counts as a hang")
      ->type_name("SECONDS")
      ->capture_default_str();
  command.footer(
      "Compiler flags go after --, and CXX picks the compiler. `castcheck list` shows the formats "
      "and rules.\nExit status: " +
      statuses);
}

void add_coverage_options(CLI::App& command, RunOptions& run) {
  CLI::Option* quick = command.add_flag("--quick", run.quick, "Directed inputs only");
  command.add_flag("--full", run.full, "Every input, even for slow and checked casts")
      ->excludes(quick);
}

CLI::Option* add_shard_option(CLI::App& command, RunOptions& run) {
  return command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { run.shard = parse_shard(text); },
          "Only share I of N of the inputs, for `castcheck merge`")
      ->type_name("I/N");
}

CLI::Option* add_build_option(CLI::App& command, Arguments& arguments) {
  return command
      .add_option("-p,--build", arguments.build,
                  "Build as this folder's compile_commands.json says")
      ->type_name("BUILD");
}

void add_device_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--device", arguments.device, "cpu, gpu, or cpu,gpu for both")
      ->type_name("DEVICE");
}

CLI::Option* add_arch_option(CLI::App& command, RunOptions& run) {
  return command
      .add_option("--arch", run.architecture,
                  "Build for this GPU, such as gfx942 or sm_90, even with none at hand")
      ->type_name("NAME");
}

CLI::Option* add_domain_option(CLI::App& command, Arguments& arguments) {
  return command
      .add_option("--domain", arguments.domain, fmt::format("Only these inputs: {}", kDomainSyntax))
      ->type_name("INPUTS");
}

void add_rule_options(CLI::App& command, Declaration& declaration) {
  const std::string group = "What is right";
  command
      .add_option("--rule", declaration.rule,
                  "ieee, saturate, saturate-finite, or an authority's, such as onnx-24\n(default: "
                  "ieee; under 16 bits, the best fit of the three)")
      ->type_name("RULE")
      ->group(group);
  for (const RulePart& part : rule_parts()) {
    command
        .add_option_function<std::string>(
            "--" + part.name,
            [&](const std::string& value) { declaration.parts[part.name] = value; },
            fmt::format("{}:\n{}", part.meaning, part.help()))
        ->type_name("")
        ->group(group);
  }
}

CLI::Option* add_subject_options(CLI::App& command, Arguments& arguments) {
  command
      .add_option("file", arguments.file,
                  "A C, C++ or Python file, a built library, or a cast as ID or MANIFEST:ID")
      ->type_name("");
  CLI::Option* expr = command.add_option("--expr", arguments.expr, "An expression that converts x")
                          ->type_name("CODE");
  command.add_option("--array", arguments.array, "A call that converts n elements from in to out")
      ->type_name("CODE")
      ->excludes(expr);
  command
      .add_option("--symbol", arguments.symbol,
                  "A function of a built library: its name, or its C declaration")
      ->type_name("NAME");
  command
      .add_option("--tensors", arguments.tensors,
                  "What x is in Python: " + one_of(python::kTensorsNames))
      ->type_name("LIBRARY");
  CLI::Option* build = add_build_option(command, arguments);
  command
      .add_option("--like", arguments.like,
                  "Which command to take: part of its source's or its object's path")
      ->type_name("TEXT")
      ->needs(build);
  command.add_option("--from", arguments.from, "Source format")->type_name("FORMAT");
  command.add_option("--to", arguments.to, "Target format")->type_name("FORMAT");
  add_domain_option(command, arguments);
  add_rule_options(command, arguments.declaration);
  add_block_options(command, arguments.declaration);
  command.add_option("--name", arguments.name, "The subject's name in the report")
      ->type_name("NAME");
  add_device_option(command, arguments);
  return command.add_option("--input", arguments.input, "Replay this one input")
      ->type_name("VALUE");
}

void add_config_option(CLI::App& command, Arguments& arguments) {
  command.add_option("-c,--config", arguments.config, "The project's casts")
      ->type_name("PATH")
      ->capture_default_str();
}

void add_project_options(CLI::App& command, Arguments& arguments) {
  add_config_option(command, arguments);
  command
      .add_option("--baseline", arguments.baseline,
                  "What is accepted (default: castcheck.baseline.json, beside the casts)")
      ->type_name("PATH");
  command
      .add_option("--corpus", arguments.corpus,
                  "Where fuzzing keeps its corpus and findings (default: castcheck-fuzz)")
      ->type_name("DIR");
}

void add_cast_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--from", arguments.from, "Source format")->type_name("FORMAT")->required();
  command.add_option("--to", arguments.to, "Target format")->type_name("FORMAT")->required();
  add_domain_option(command, arguments);
  add_rule_options(command, arguments.declaration);
}

}  // namespace castcheck
