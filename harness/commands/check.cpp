#include "harness/build/compile_commands.hpp"
#include "harness/build/flags.hpp"
#include "harness/build/symbol.hpp"
#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "harness/manifests/whole_type.hpp"
#include "harness/python/casts.hpp"
#include "oracles/numbers.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {
namespace {

void recognise_python(Cast& cast, const Arguments& arguments) {
  std::optional<python::Tensors> tensors;
  if (arguments.tensors) {
    tensors = python::kTensorsNames.parse(*arguments.tensors);
    cast.command.insert(cast.command.end(), {"--tensors", *arguments.tensors});
  }
  python::recognise(cast, {}, tensors);
  if (tensors && !cast.source.python) throw Error("--tensors is for a Python file");
  if (cast.source.python && (arguments.build || arguments.symbol || !arguments.flags.empty()))
    throw Error("a Python subject is not built, so it takes no -p, --symbol or compiler flags");
}

// All but the code and the formats.
Cast users_subject(const Arguments& arguments) {
  Cast cast;
  const std::set<Device> devices = named_devices(arguments);
  if (devices.size() > 1) throw Error("only `check --expr` takes both devices at once");
  cast.source.device = *devices.begin();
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
  recognise_python(cast, arguments);
  return cast;
}

void use_project_build(Cast& cast, const Arguments& arguments) {
  if (!arguments.build) return;
  cast.build_folder = *arguments.build;
  cast.like = arguments.like.value_or("");
  if (arguments.like) cast.command.insert(cast.command.end(), {"--like", *arguments.like});
  build_as_project({&cast, 1});
}

Cast users_cast(const Arguments& arguments) {
  const std::string code = arguments.expr.value_or(arguments.array.value_or(""));
  if (code.empty() && !arguments.symbol) {
    throw Error(
        "say what to check, with --expr 'f(x)', --array 'f(in, out, n)' or --type, or name a "
        "library's "
        "cast, such as c10/f32-bf16");
  }
  if (!arguments.from || !arguments.to)
    throw Error("{} is required", arguments.from ? "--to" : "--from");
  const Scalar from = parse_scalar(*arguments.from);
  const Scalar to = parse_scalar(*arguments.to);
  Cast cast = users_subject(arguments);
  cast.is_array = arguments.array.has_value();
  cast.code = code;
  cast.set_types(from, to);
  if (arguments.symbol) {
    call_symbol(cast, *arguments.symbol);
    cast.command.insert(cast.command.end(), {"--symbol", *arguments.symbol});
  } else if (is_library(cast.source.file.string())) {
    throw Error("name the function of '{}' to check, with --symbol", cast.source.file.string());
  }
  use_project_build(cast, arguments);
  cast.command.insert(cast.command.end(), {cast.is_array ? "--array" : "--expr", cast.code,
                                           "--from", name_of(from), "--to", name_of(to)});
  if (cast.source.device == Device::kGpu)
    cast.command.insert(cast.command.end(), {"--device", "gpu"});
  if (arguments.lanes) {
    cast.set_lane({arguments.lane.value_or(0), *arguments.lanes});
    cast.command.insert(cast.command.end(), {"--lanes", std::to_string(cast.lane.count), "--lane",
                                             std::to_string(cast.lane.index)});
  }
  return cast;
}

// As --part names it.
std::string part_name(const Cast& part) {
  return is_of_one_type(part.operation) ? std::string(kOperationNames[part.operation])
                                        : part.signature();
}

std::vector<Cast> users_type(const Arguments& arguments) {
  WholeType whole{.own = {parse_scalar(arguments.format.value()), "", arguments.type.value()}};
  for (const std::string& call : arguments.calls) {
    const std::size_t equals = call.find('=');
    if (equals == std::string::npos) throw Error("bad --call '{:.100}'; write NAME=CODE", call);
    whole.calls[call.substr(0, equals)] = call.substr(equals + 1);
  }
  Cast common = users_subject(arguments);
  if (common.source.python) throw Error("--type is for C++; check a Python subject with --expr");
  use_project_build(common, arguments);
  std::vector<Cast> parts = parts_of(whole, common);
  for (Cast& part : parts) {
    const std::string name = part_name(part);
    part.command.insert(part.command.end(), {"--type", whole.own.type, "--format",
                                             name_of(whole.own.scalar), "--part", name});
    if (whole.calls.contains(name))
      part.command.insert(part.command.end(), {"--call", name + '=' + whole.calls[name]});
  }
  return parts;
}

Cast users_part(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const Cast& part : users_type(arguments)) {
    if (names.emplace_back(part_name(part)) == lower_case(arguments.part.value())) return part;
  }
  throw Error("unknown part '{:.100}'; choose from {}", arguments.part.value(),
              fmt::join(names, ", "));
}

// With no code, the first argument may name a cast in place of a file.
std::optional<Reference> reference_in(const Arguments& arguments) {
  if (arguments.expr || arguments.array || arguments.symbol || arguments.type || !arguments.file)
    return std::nullopt;
  Reference reference = parse_reference(*arguments.file);
  const bool is_id = reference.file.empty() && reference.id.find('/') != std::string::npos &&
                     !fs::path(reference.id).has_extension();
  if (!is_id && !is_manifest(reference.file)) return std::nullopt;
  if (arguments.from || arguments.to || arguments.device || arguments.name) {
    throw Error("a cast's id already gives its formats, its device and its name");
  }
  if (arguments.tensors) throw Error("a cast's id already gives its tensors");
  return reference;
}

// A rule replaces the manifest's along with its parts; a part alone replaces only that part.
void declare(Cast& cast, const Arguments& arguments) {
  Declaration declaration = arguments.declaration;
  if (is_of_one_type(cast.operation) && (declaration.rule || !declaration.parts.empty()))
    throw Error("a rule is for a cast, and {} is none", cast.id());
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

void ask_for_matrix(Cast& cast, const Arguments& arguments) {
  if (!arguments.matrix) return;
  if (cast.source.device != Device::kCpu) throw Error("the matrix is for casts on the CPU");
  if (cast.is_recorded) throw Error("a file of results is not built, so it has no matrix");
  if (cast.operation != Operation::kCast)
    throw Error("the matrix is for casts between real numbers, with one right result");
  cast.matrix = split(*arguments.matrix, ',');
}

// The rule is that of its constructors.
ExitStatus check_type(const Arguments& arguments) {
  if (arguments.input || arguments.domain || arguments.matrix)
    throw Error("--input, --domain and --matrix are for one cast; choose it with --part");
  std::vector<Cast> parts = users_type(arguments);
  for (Cast& part : parts) {
    if (is_constructor(part)) declare(part, arguments);
  }
  require_outputs(arguments, files_of(parts));
  const Report report{.libraries = {}, .results = run_casts(parts, arguments.run)};
  const bool checked_any = std::ranges::any_of(report.results, &Result::was_checked);
  deliver(
      arguments, [&] { return to_json(report); }, checked_any ? describe_type(report.results) : "");
  require_checked(report);
  if (!checked_any)
    throw Error("{} has none of the parts of a number type", arguments.type.value());
  return exit_status_of(report.results);
}

// One for each device and lane.
std::vector<Cast> named_casts(const Arguments& arguments) {
  std::vector<Cast> casts;
  Arguments one = arguments;
  for (const Device device : named_devices(arguments)) {
    if (arguments.device) one.device = kDeviceNames[device];
    one.lane = arguments.lane.value_or(0);
    do {
      ask_for_matrix(casts.emplace_back(named_cast(one)), arguments);
      python::require_suitable(casts.back());
    } while (!arguments.lane && ++*one.lane < arguments.lanes.value_or(1));
  }
  return casts;
}

}  // namespace

Cast named_cast(const Arguments& arguments) {
  const std::optional<Reference> reference = reference_in(arguments);
  const auto own = arguments.type ? users_part : users_cast;
  Cast cast = reference ? find_cast(*reference, arguments) : own(arguments);
  declare(cast, arguments);
  if (reference) cast.manifest = reference->file;
  return cast;
}

ExitStatus check_command(const Arguments& arguments) {
  if (arguments.type && !arguments.part) return check_type(arguments);
  const std::vector<Cast> casts = named_casts(arguments);
  std::vector<fs::path> inputs = files_of(casts);
  inputs.emplace_back(casts.front().manifest);
  require_outputs(arguments, inputs);
  return deliver_results(arguments, run_casts(casts, arguments.run));
}

}  // namespace castcheck
