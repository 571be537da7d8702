#include "harness/fuzz/fuzz.hpp"

#include <random>

#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {

namespace {

// `arguments` loses --input, which for `check` narrows the domain.
ExitStatus fuzz(Arguments arguments) {
  const std::optional<std::string> input = std::exchange(arguments.input, std::nullopt);
  const bool is_project =
      !(arguments.file || arguments.expr || arguments.array || arguments.symbol);
  std::vector<Cast> casts;
  std::vector<fs::path> inputs;
  if (is_project) {
    if (!fs::exists(arguments.config)) {
      throw Error(
          "say what to fuzz, with --expr 'f(x)' or --array 'f(in, out, n)'; there is no '{}' to "
          "take casts from",
          arguments.config);
    }
    if (arguments.declaration.rule || !arguments.declaration.parts.empty() || arguments.domain ||
        arguments.name || input || arguments.replay)
      throw Error("a rule, a domain, a name or a replay is for one cast; name it as '{}:ID'",
                  arguments.config);
    casts = load_project(read_manifest(arguments.config, Naming::kProject), arguments).casts;
    keep_selected(casts, arguments);
  } else {
    casts = {named_cast(arguments)};
    if (casts.front().source.python && !can_be_fuzzed(casts.front()))
      throw Error("a Python subject cannot be built for the fuzzer; `check` takes it");
    // A project's cast keeps its findings, and has its baseline, beside the project's file.
    arguments.config = casts.front().manifest;
  }
  if (!is_project && casts.front().operation == Operation::kStochastic)
    throw Error("stochastic rounding cannot be fuzzed; `castcheck check` takes it");
  const std::size_t left_out =
      std::erase_if(casts, [](const Cast& cast) { return !can_be_fuzzed(cast); });
  if (casts.empty())
    throw Error(
        "nothing is selected: only casts on the CPU can be fuzzed, of block formats or, in C and "
        "C++, between real numbers; for a type, list them in `from` and `to`");

  if (left_out != 0)
    fmt::print(stderr, "Left out, as they cannot be fuzzed: {} of the casts and parts\n", left_out);

  const bool has_baseline = arguments.baseline || !arguments.config.empty();
  inputs = files_of(casts);
  inputs.insert(inputs.end(),
                {arguments.config, arguments.baseline.value_or(""), arguments.replay.value_or("")});
  require_outputs(arguments, inputs);
  const FuzzOptions options{.jobs = arguments.run.jobs,
                            .timeout_seconds = arguments.run.timeout_seconds,
                            .folder = fuzz_folder(arguments),
                            .seconds = arguments.seconds,
                            .seed = arguments.seed.value_or(std::random_device{}()),
                            .finding = arguments.replay,
                            .input = input};
  const Report report{
      .results = fuzz_casts(casts, has_baseline ? load_baseline(arguments) : Baseline{}, options)};
  std::vector<std::string> texts;
  bool found = false;
  for (const Result& result : report.results) {
    if (result.was_checked()) texts.push_back(describe_result(result));
    found = found || result.verdict == Verdict::kFail;
  }
  deliver(arguments, [&] { return to_json(report); }, fmt::format("{}", fmt::join(texts, "\n")));
  for (const Result& result : report.results) {
    if (!result.was_checked()) throw Error("{}", describe_result(result));
  }
  return found ? ExitStatus::kFinding : ExitStatus::kPass;
}

}  // namespace

ExitStatus fuzz_command(const Arguments& arguments) { return fuzz(arguments); }

}  // namespace castcheck
