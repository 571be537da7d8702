#include <CLI/CLI.hpp>
#include <csignal>

#include "harness/commands.hpp"
#include "harness/system/process.hpp"

namespace castcheck {
namespace {

constexpr unsigned kMaxJobs = 1024;

template <class Names>
std::string one_of(const Names& names) {
  return fmt::format("{}", fmt::join(names.all, ", "));
}

void add_shared_options(CLI::App& command, Arguments& arguments) {
  RunOptions& run = arguments.run;
  command.add_flag("--quick", run.quick, "Directed inputs only");
  command.add_option("--device", arguments.device, one_of(kDeviceNames))->type_name("DEVICE");
  command
      .add_option("--json", arguments.json, "Write the report here; - prints it and nothing else")
      ->type_name("PATH");
  command.add_option("-j,--jobs", run.jobs, "Workers (default: one for each core)")
      ->type_name("N")
      ->check(CLI::Range(1U, kMaxJobs).description(""));
  command
      .add_option("--timeout", run.timeout_seconds, "Time without progress that counts as a hang")
      ->type_name("SECONDS")
      ->capture_default_str();
  command.footer(
      "Compiler flags go after --, and CXX picks the compiler. `castcheck list` shows the "
      "formats.\n"
      "Exit status: 0 pass (for sweep: it ran to the end), 1 a finding, 2 could not check.");
}

CLI::App* add_check(CLI::App& app, Arguments& arguments) {
  CLI::App* check = app.add_subcommand("check", "Check your own conversion function");
  check->add_option("file", arguments.file, "A C or C++ header or source file")->type_name("");
  CLI::Option* expr = check->add_option("--expr", arguments.expr, "An expression that converts x")
                          ->type_name("CODE");
  check->add_option("--array", arguments.array, "A call that converts n elements from in to out")
      ->type_name("CODE")
      ->excludes(expr);
  check->add_option("--from", arguments.from, "Source format")->type_name("FORMAT")->required();
  check->add_option("--to", arguments.to, "Target format")->type_name("FORMAT")->required();
  check
      ->add_option("--rule", arguments.rule,
                   one_of(kRuleNames) + " (default: ieee; under 16 bits, the best fit)")
      ->type_name("RULE");
  check->add_option("--round", arguments.round, one_of(kRoundingNames))->type_name("DIRECTION");
  check->add_option("--name", arguments.name, "The subject's name in the report")
      ->type_name("NAME");
  add_shared_options(*check, arguments);
  return check;
}

CLI::App* add_sweep(CLI::App& app, Arguments& arguments) {
  CLI::App* sweep = app.add_subcommand("sweep", "Survey the libraries on this machine");
  sweep->add_option("library", arguments.libraries, "Names, or paths of manifests (default: all)")
      ->type_name("");
  sweep->add_option("--from", arguments.from, "Only this source format")->type_name("FORMAT");
  sweep->add_option("--to", arguments.to, "Only this target format")->type_name("FORMAT");
  sweep->add_option("--out", arguments.out, "The folder for report.json")
      ->type_name("DIR")
      ->capture_default_str();
  CLI::Option* full =
      sweep->add_flag("--full", arguments.run.full, "Every input, even for slow casts");
  add_shared_options(*sweep, arguments);
  full->excludes("--quick");
  return sweep;
}

ExitStatus run(std::span<char*> words) {
  Arguments arguments;
  arguments.run.jobs = std::min(available_cores(), kMaxJobs);
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  if (dashes != words.end()) arguments.flags.assign(dashes + 1, words.end());

  CLI::App app("Checks low-precision number conversions on every input.", "castcheck");
  app.set_version_flag("--version", "castcheck " CASTCHECK_VERSION);
  app.require_subcommand(0, 1);
  const CLI::App* check = add_check(app, arguments);
  const CLI::App* sweep = add_sweep(app, arguments);
  const CLI::App* list = app.add_subcommand("list", "Show formats, rules and libraries");
  try {
    app.parse(static_cast<int>(dashes - words.begin()), words.data());
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kPass;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    if (chosen.empty()) throw Error("{}\n  The commands are check, sweep and list.", error.what());
    throw Error("{}\n  See `castcheck {} --help`. Compiler flags go after --.", error.what(),
                chosen.front()->get_name());
  }
  if (!(arguments.run.timeout_seconds > 0)) throw Error("--timeout must be above 0");

  if (check->parsed()) return check_command(arguments);
  if (sweep->parsed()) return sweep_command(arguments);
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
    std::fprintf(stderr, "castcheck: %s\n", error.what());
  }
  return static_cast<int>(ExitStatus::kCouldNotCheck);
}
