#include "harness/build/compile_commands.hpp"
#include "harness/build/flags.hpp"
#include "harness/build/symbol.hpp"
#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "oracles/numbers.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {
namespace {

Cast users_cast(const Arguments& arguments) {
  Cast cast;
  cast.is_array = arguments.array.has_value();
  cast.code = arguments.expr.value_or(arguments.array.value_or(""));
  if (cast.code.empty() && !arguments.symbol) {
    throw Error(
        "say what to check, with --expr 'f(x)' or --array 'f(in, out, n)', or name a library's "
        "cast, such as c10/f32-bf16");
  }
  if (!arguments.from || !arguments.to)
    throw Error("{} is required", arguments.from ? "--to" : "--from");
  cast.from = parse_format(*arguments.from);
  cast.to = parse_format(*arguments.to);
  cast.source.device = kDeviceNames.parse(arguments.device.value_or("cpu"));
  cast.source.flags = cast.command_flags = arguments.flags;
  cast.command = command_words(arguments, "check");
  if (arguments.file) {
    const std::string& file = *arguments.file;
    if (!fs::exists(file)) throw Error("no such file: '{}'", file);
    if (!fs::is_regular_file(file)) throw Error("not a regular file: '{}'", file);
    cast.source.file = fs::absolute(file);
    cast.command.push_back(file.starts_with('-') ? "./" + file : file);
  }
  cast.subject = arguments.name.value_or(default_name(cast.source.file));
  if (arguments.symbol) {
    call_symbol(cast, *arguments.symbol);
    cast.command.insert(cast.command.end(), {"--symbol", *arguments.symbol});
  } else if (is_library(cast.source.file.string())) {
    throw Error("name the function of '{}' to check, with --symbol", cast.source.file.string());
  }
  if (arguments.build) {
    cast.build_folder = *arguments.build;
    cast.like = arguments.like.value_or("");
    if (arguments.like) cast.command.insert(cast.command.end(), {"--like", *arguments.like});
    build_as_project({&cast, 1});
  }
  cast.command.insert(cast.command.end(), {cast.is_array ? "--array" : "--expr", cast.code,
                                           "--from", name_of(cast.from), "--to", name_of(cast.to)});
  if (cast.source.device == Device::kGpu)
    cast.command.insert(cast.command.end(), {"--device", "gpu"});
  return cast;
}

// With no code, the first argument may name a cast in place of a file.
std::optional<Reference> reference_in(const Arguments& arguments) {
  if (arguments.expr || arguments.array || arguments.symbol || !arguments.file) return std::nullopt;
  Reference reference = parse_reference(*arguments.file);
  const bool is_id = reference.file.empty() && reference.id.find('/') != std::string::npos &&
                     !fs::path(reference.id).has_extension();
  if (!is_id && !is_manifest(reference.file)) return std::nullopt;
  if (arguments.from || arguments.to || arguments.device || arguments.name) {
    throw Error("a cast's id already gives its formats, its device and its name");
  }
  return reference;
}

// A rule replaces the manifest's along with its parts; a part alone replaces only that part.
void declare(Cast& cast, const Arguments& arguments) {
  Declaration declaration = arguments.declaration;
  if (!declaration.rule) {
    declaration.rule = cast.declaration.rule;
    declaration.parts.insert(cast.declaration.parts.begin(), cast.declaration.parts.end());
  }
  std::string domain = cast.domain_text;
  if (arguments.domain) {
    parse_domain(*arguments.domain, cast.from);  // Here an empty one does not mean all.
    domain = *arguments.domain;
  }
  if (arguments.input)
    domain = code_text(cast.from, parse_input(trimmed(*arguments.input), cast.from).code);
  cast.declare(declaration, domain);
  cast.is_replay = arguments.input.has_value();
}

}  // namespace

Cast named_cast(const Arguments& arguments) {
  const std::optional<Reference> reference = reference_in(arguments);
  Cast cast = reference ? find_cast(*reference, arguments) : users_cast(arguments);
  declare(cast, arguments);
  if (reference) cast.manifest = reference->file;
  return cast;
}

ExitStatus check_command(const Arguments& arguments) {
  Cast cast = named_cast(arguments);
  if (arguments.matrix) {
    if (cast.source.device != Device::kCpu) throw Error("the matrix is for casts on the CPU");
    cast.matrix = split(*arguments.matrix, ',');
  }
  std::vector<fs::path> inputs = files_of({&cast, 1});
  inputs.emplace_back(cast.manifest);
  require_outputs(arguments, inputs);
  const Report report{.libraries = {}, .results = run_casts({cast}, arguments.run)};
  const Result& result = report.results.front();
  // A subject that no longer builds gets a report too, in place of its earlier pass.
  deliver(
      arguments, [&] { return to_json(report); },
      result.was_checked() ? describe_result(result) : "");
  if (!result.was_checked()) throw Error("{}", describe_result(result));
  return result.verdict == Verdict::kPass ? ExitStatus::kPass : ExitStatus::kFinding;
}

}  // namespace castcheck
