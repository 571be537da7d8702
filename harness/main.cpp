#include <CLI/CLI.hpp>
#include <csignal>

#include "harness/commands/commands.hpp"
#include "harness/system/process.hpp"
#include "reports/table.hpp"

namespace castcheck {
namespace {

constexpr unsigned kMaxJobs = 1024;

template <class Names>
std::string one_of(const Names& names) {
  return fmt::format("{}", fmt::join(names.all, ", "));
}

void add_shared_options(CLI::App& command, Arguments& arguments, const std::string& statuses) {
  RunOptions& run = arguments.run;
  command.add_option("--json", arguments.json, "Write JSON here; - prints it and nothing else")
      ->type_name("PATH");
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
  command.add_flag("--full", run.full, "Every input, even for a library's slow casts")
      ->excludes(quick);
}

void add_device_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--device", arguments.device, one_of(kDeviceNames))->type_name("DEVICE");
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

CLI::App* add_check(CLI::App& app, Arguments& arguments) {
  CLI::App* check = app.add_subcommand("check", "Check one conversion, and say why it is wrong");
  check
      ->add_option("file", arguments.file,
                   "A C or C++ file; or a library's cast, as ID or MANIFEST:ID")
      ->type_name("");
  CLI::Option* expr = check->add_option("--expr", arguments.expr, "An expression that converts x")
                          ->type_name("CODE");
  check->add_option("--array", arguments.array, "A call that converts n elements from in to out")
      ->type_name("CODE")
      ->excludes(expr);
  check->add_option("--from", arguments.from, "Source format")->type_name("FORMAT");
  check->add_option("--to", arguments.to, "Target format")->type_name("FORMAT");
  CLI::Option* domain = add_domain_option(*check, arguments);
  check->add_option("--input", arguments.input, "Replay this one input")
      ->type_name("VALUE")
      ->excludes(domain);
  add_rule_options(*check, arguments.declaration);
  check->add_option("--name", arguments.name, "The subject's name in the report")
      ->type_name("NAME");
  add_coverage_options(*check, arguments.run);
  add_device_option(*check, arguments);
  add_shared_options(*check, arguments, "0 pass, 1 a finding, 2 could not check.");
  return check;
}

CLI::App* add_sweep(CLI::App& app, Arguments& arguments) {
  CLI::App* sweep = app.add_subcommand("sweep", "Survey the libraries on this machine");
  sweep->add_option("library", arguments.libraries, "Names, or paths of manifests (default: all)")
      ->type_name("");
  sweep->add_option("--from", arguments.from, "Only this source format")->type_name("FORMAT");
  sweep->add_option("--to", arguments.to, "Only this target format")->type_name("FORMAT");
  sweep->add_option("--out", arguments.out, "The folder for the reports")
      ->type_name("DIR")
      ->capture_default_str();
  add_coverage_options(*sweep, arguments.run);
  add_device_option(*sweep, arguments);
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

ExitStatus run(std::span<char*> words) {
  Arguments arguments;
  arguments.program = words.front();

  arguments.run.jobs = std::min(available_cores(), kMaxJobs);
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  if (dashes != words.end()) arguments.flags.assign(dashes + 1, words.end());

  CLI::App app("Checks low-precision number conversions on every input.", "castcheck");
  app.set_version_flag("--version", "castcheck " CASTCHECK_VERSION);
  app.require_subcommand(0, 1);
  const CLI::App* check = add_check(app, arguments);
  const CLI::App* sweep = add_sweep(app, arguments);
  const CLI::App* explain = add_explain(app, arguments);
  const CLI::App* diff = add_diff(app, arguments);
  const CLI::App* list = app.add_subcommand("list", "Show formats, rules and libraries");
  try {
    std::vector<std::string> own = guard_negative_values({words.begin() + 1, dashes});
    std::ranges::reverse(own);
    app.parse(own);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kPass;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    if (chosen.empty())
      throw Error("{}\n  The commands are check, sweep, explain, diff and list.", error.what());
    throw Error("{}\n  See `castcheck {} --help`. Compiler flags go after --.", error.what(),
                chosen.front()->get_name());
  }
  if (!(arguments.run.timeout_seconds > 0)) throw Error("--timeout must be above 0");

  if (check->parsed()) return check_command(arguments);
  if (sweep->parsed()) return sweep_command(arguments);
  if (explain->parsed()) return explain_command(arguments);
  if (diff->parsed()) return diff_command(arguments);
  if (list->parsed()) return list_command(arguments);
  throw Error("choose a command\n\n{}", app.help());
}

}  // namespace
}  // namespace castcheck

int main(int argc, char** argv) {
  using castcheck::ExitStatus;
  castcheck::catch_interrupts();
  try {
    return static_cast<int>(castcheck::run(std::span(argv, argc)));
  } catch (const castcheck::Interrupted& interrupted) {
    // Dying of the signal tells a calling shell to stop as well.
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "castcheck: %s\n", castcheck::printable(error.what()).c_str());
  }
  return static_cast<int>(ExitStatus::kCouldNotCheck);
}
