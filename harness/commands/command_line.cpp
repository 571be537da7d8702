#include "harness/commands/command_line.hpp"

#include <CLI/CLI.hpp>

#include "harness/commands/earlier_outputs.hpp"
#include "harness/commands/options.hpp"
#include "harness/system/process.hpp"

namespace castcheck {
namespace {

void add_lane_options(CLI::App& check, Arguments& arguments) {
  CLI::Option* lanes =
      check
          .add_option("--lanes", arguments.lanes, "The expression packs x[0] to x[N-1] in one word")
          ->type_name("N")
          ->needs("--expr");
  check.add_option("--lane", arguments.lane, "Only this one of them")->type_name("I")->needs(lanes);
}

void add_type_options(CLI::App& check, Arguments& arguments) {
  const auto add = [&](const char* name, auto& value, const char* kind, const char* help) {
    return check.add_option(name, value, help)->type_name(kind)->group("A whole type");
  };
  CLI::Option* type = add("--type", arguments.type, "TYPE", "Check all that this C++ type does")
                          ->excludes("--expr", "--array", "--symbol", "--from", "--to");
  type->needs(add("--format", arguments.format, "FORMAT", "Its format")->needs(type));
  add("--part", arguments.part, "NAME", "Only this part, such as lt, limits or f32-f16")
      ->needs(type);
  add("--call", arguments.calls, "NAME=CODE",
      "An operation's code, as in isnan='x.is_nan()'; none leaves it out")
      ->allow_extra_args(false)
      ->needs(type);
}

CLI::App* add_check(CLI::App& app, Arguments& arguments) {
  CLI::App* check =
      app.add_subcommand("check", "Check one conversion or a whole type, and say what is wrong");
  CLI::Option* input = add_subject_options(*check, arguments);
  add_type_options(*check, arguments);
  add_lane_options(*check, arguments);
  add_arch_option(*check, arguments.run);
  input->excludes(check->get_option("--domain"), add_shard_option(*check, arguments.run));
  check
      ->add_option_function<std::string>(
          "--compilers", [&](const std::string& list) { arguments.matrix = list; },
          "The matrix, with only these compilers")
      ->type_name("A,B");
  check->add_flag_callback(
      "--matrix", [&] { arguments.matrix = arguments.matrix.value_or(""); },
      "Also try each compiler, level and floating-point mode, and sanitizers");
  add_coverage_options(*check, arguments.run);
  add_shared_options(*check, arguments, "0 pass, 1 a finding, 2 could not check.");
  return check;
}

CLI::App* add_sweep(CLI::App& app, Arguments& arguments) {
  CLI::App* sweep = app.add_subcommand("sweep", "Survey the libraries on this machine");
  sweep->add_option("library", arguments.libraries, "Names, or paths of manifests (default: all)")
      ->type_name("");
  sweep->add_option("--from", arguments.from, "Only this source format")->type_name("FORMAT");
  sweep->add_option("--to", arguments.to, "Only this target format")->type_name("FORMAT");
  sweep
      ->add_option("--out", arguments.out, "The folder for the reports (default: castcheck-report)")
      ->type_name("DIR");
  add_shard_option(*sweep, arguments.run);
  add_coverage_options(*sweep, arguments.run);
  add_device_option(*sweep, arguments);
  add_arch_option(*sweep, arguments.run);
  add_shared_options(*sweep, arguments, "0 it ran to the end, 2 could not check.");
  return sweep;
}

CLI::App* add_explain(CLI::App& app, Arguments& arguments) {
  CLI::App* explain =
      app.add_subcommand("explain", "Show what each rule and library gives for a value");
  explain
      ->add_option("value", arguments.input,
                   "A decimal, a hex float such as 0x1.dp8, or a bit pattern")
      ->type_name("")
      ->required();
  explain->add_option("library", arguments.libraries, "Names, or paths of manifests (default: all)")
      ->type_name("");
  explain->add_option("--from", arguments.from, "Source format (default: f32)")
      ->type_name("FORMAT");
  explain->add_option("--to", arguments.to, "Target format")->type_name("FORMAT")->required();
  add_rule_options(*explain, arguments.declaration);
  add_shared_options(*explain, arguments, "0, or 2 for what cannot be read.");
  return explain;
}

CLI::App* add_diff(CLI::App& app, Arguments& arguments) {
  CLI::App* diff = app.add_subcommand("diff", "Show where two casts, or two reports, differ");
  diff->add_option("a", arguments.a, "A cast as ID or MANIFEST:ID; or REPORT, or REPORT:ID")
      ->type_name("")
      ->required();
  diff->add_option("b", arguments.b, "Another")->type_name("")->required();
  diff->add_flag("--bits", arguments.bits,
                 "Also count what the rules leave open, such as which NaN");
  add_domain_option(*diff, arguments);
  add_coverage_options(*diff, arguments.run);
  add_shared_options(*diff, arguments, "0 the same, 1 different, 2 could not compare.");
  return diff;
}

CLI::App* add_fuzz(CLI::App& app, Arguments& arguments) {
  CLI::App* fuzz =
      app.add_subcommand("fuzz", "Fuzz one conversion, or a project's, under sanitizers");
  CLI::Option* input = add_subject_options(*fuzz, arguments);
  fuzz->add_option("--replay", arguments.replay, "Replay this saved finding")
      ->type_name("PATH")
      ->excludes(input);
  fuzz->add_option("--seconds", arguments.seconds, "How long to search each cast")
      ->type_name("N")
      ->capture_default_str();
  fuzz->add_option("--seed", arguments.seed, "Of the search (default: a random one)")
      ->type_name("N");
  add_project_options(*fuzz, arguments);
  add_shared_options(*fuzz, arguments, "0 nothing found, 1 a finding, 2 could not fuzz.");
  return fuzz;
}

CLI::App* add_gate(CLI::App& app, Arguments& arguments) {
  CLI::App* gate = app.add_subcommand("gate", "Fail on any change in a project's conversions");
  const auto add_path = [&](const char* name, auto& path, const char* help) {
    return gate->add_option(name, path, help)->type_name("PATH");
  };
  add_project_options(*gate, arguments);
  CLI::Option* update =
      gate->add_flag("--update", arguments.update, "Accept today's behaviour into the baseline");
  CLI::Option* build = add_build_option(*gate, arguments);
  CLI::Option* junit = add_path("--junit", arguments.junit, "Write JUnit XML");
  CLI::Option* markdown = add_path("--markdown", arguments.markdown, "Write a Markdown summary");
  CLI::Option* github = gate->add_flag("--github", arguments.github, "Print GitHub annotations");
  CLI::Option* shard = add_shard_option(*gate, arguments.run)->excludes(update);
  CLI::Option* record =
      add_path("--record", arguments.record, "Only run, and write the report here; for a shard")
          ->excludes(update, junit, markdown, github);
  add_coverage_options(*gate, arguments.run);
  add_device_option(*gate, arguments);
  CLI::Option* arch = add_arch_option(*gate, arguments.run);
  add_path("--report", arguments.reports,
           "Judge a saved report, or all its shards, in place of a run")
      ->excludes(record, shard, build, arch, gate->get_option("--quick"),
                 gate->get_option("--full"), gate->get_option("--device"));
  update->excludes("--device");
  add_shared_options(*gate, arguments, "0 nothing changed, 1 the gate fails, 2 could not check.");
  return gate;
}

CLI::App* add_init(CLI::App& app, Arguments& arguments) {
  CLI::App* init = app.add_subcommand("init", "Write a castcheck.toml to start from");
  add_config_option(*init, arguments);
  return init;
}

CLI::App* add_merge(CLI::App& app, Arguments& arguments) {
  CLI::App* merge = app.add_subcommand("merge", "Join the reports of all shards of a run");
  merge->add_option("report", arguments.reports, "Reports, or the folders of sweeps")
      ->type_name("")
      ->required();
  merge->add_option("--json", arguments.json, "Write the report here; - prints it and nothing else")
      ->type_name("PATH");
  merge->add_option("--out", arguments.out, "Write report.json and report.html here")
      ->type_name("DIR");
  merge->footer("Exit status: 0 pass, 1 a finding, 2 could not merge, or a cast was not checked.");
  return merge;
}

CLI::App* add_vectors(CLI::App& app, Arguments& arguments) {
  CLI::App* vectors = app.add_subcommand("vectors", "Write a cast's inputs and right outputs");
  add_cast_options(*vectors, arguments);
  vectors
      ->add_option("--format", arguments.format,
                   "hex (for $readmemh), csv or json (default: as PATH ends, or hex)")
      ->type_name("FORM");
  vectors->add_option("-o,--out", arguments.out, "The file (default: standard output)")
      ->type_name("PATH");
  vectors->add_option("--json", arguments.json, "Short for --format json --out PATH")
      ->type_name("PATH")
      ->excludes("--format", "--out");
  CLI::Option* quick =
      vectors->add_flag("--quick", arguments.run.quick, "The directed inputs (the default)");
  vectors->add_flag("--full", arguments.run.full, "Every input: from f32, over 50 GB")
      ->excludes(quick);
  add_shard_option(*vectors, arguments.run)->description("Only share I of N of the inputs");
  return vectors;
}

CLI::App* add_verify(CLI::App& app, Arguments& arguments) {
  CLI::App* verify = app.add_subcommand("verify", "Judge the results of a device or a simulator");
  verify
      ->add_option("file", arguments.file,
                   "On each line an input and its output, in hex (default: standard input)")
      ->type_name("");
  add_cast_options(*verify, arguments);
  verify
      ->add_option("--columns", arguments.columns,
                   "Where a line has more: the input's and the output's, from 1")
      ->type_name("IN,OUT")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 1000).description(""));
  verify->add_option("--require", arguments.require, "The least coverage that may pass")
      ->type_name("")
      ->check(CLI::IsMember({"exhaustive", "directed", "sampled"}));
  verify->add_option("--name", arguments.name, "The subject's name in the report")
      ->type_name("NAME");
  add_json_option(*verify, arguments);
  verify->footer("Exit status: 0 pass, 1 a finding, 2 could not read or judge the results.");
  return verify;
}

// CLI11 takes a word for an option unless a digit follows its dash.  Values are trimmed later.
std::vector<std::string> guard_negative_values(std::span<char*> words) {
  std::vector<std::string> guarded(words.begin(), words.end());
  for (std::string& word : guarded) {
    const std::string lower = lower_case(word);
    if (lower == "-inf" || lower == "-infinity" || lower == "-nan" || lower.starts_with("-."))
      word.insert(0, 1, ' ');
  }
  return guarded;
}

}  // namespace

ExitStatus run_command_line(std::span<char*> words) {
  Arguments arguments;
  arguments.program = words.front();

  arguments.run.jobs = std::min(available_cores(), kMaxJobs);
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  if (dashes != words.end()) arguments.flags.assign(dashes + 1, words.end());

  CLI::App app("Checks low-precision number conversions on every input.", "castcheck");
  app.set_version_flag("--version", "castcheck " CASTCHECK_VERSION);
  app.require_subcommand(0, 1);
  const std::map<const CLI::App*, ExitStatus (*)(const Arguments&)> commands{
      {add_check(app, arguments), check_command},
      {add_fuzz(app, arguments), fuzz_command},
      {add_sweep(app, arguments), sweep_command},
      {add_explain(app, arguments), explain_command},
      {add_diff(app, arguments), diff_command},
      {add_init(app, arguments), init_command},
      {add_gate(app, arguments), gate_command},
      {add_merge(app, arguments), merge_command},
      {add_vectors(app, arguments), vectors_command},
      {add_verify(app, arguments), verify_command},
      {app.add_subcommand("list", "Show formats, rules and libraries"), list_command}};
  std::vector<std::string> own = guard_negative_values({words.begin() + 1, dashes});
  clear_earlier_outputs(own);
  try {
    std::ranges::reverse(own);
    app.parse(own);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kPass;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    if (chosen.empty())
      throw Error("{}\n  `castcheck --help` lists the commands: check, sweep, gate and more.",
                  error.what());
    throw Error("{}\n  See `castcheck {} --help`. Compiler flags go after --.", error.what(),
                chosen.front()->get_name());
  }
  if (!(arguments.run.timeout_seconds > 0)) throw Error("--timeout must be above 0");
  if (!(arguments.seconds > 0)) throw Error("--seconds must be above 0");

  if (app.get_subcommands().empty()) throw Error("choose a command\n\n{}", app.help());
  return commands.at(app.get_subcommands().front())(arguments);
}

}  // namespace castcheck
