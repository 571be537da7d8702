#include <algorithm>
#include <future>

#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "harness/engine/ask.hpp"
#include "harness/python/casts.hpp"
#include "harness/system/process.hpp"

namespace castcheck {
namespace {

// A number means a float. A pattern tells its format only if it is as wide as a float or a double.
Format source_format(const Arguments& arguments, const std::string& value) {
  if (arguments.from) return parse_format(*arguments.from);
  const int bits = pattern_width(value).value_or(kF32.bits());
  if (bits != kF32.bits() && bits != kF64.bits()) {
    throw Error("say with --from which format the bit pattern {:.100} is in", value);
  }
  return bits == kF32.bits() ? kF32 : kF64;
}

void add_rules(Explanation& explanation, const Declaration& declaration) {
  const Format& to = explanation.to;
  explanation.rules = rules_covering(explanation.from, to);
  const NamedRule declared = resolve(declaration, explanation.from, to).front();
  // Between floats, a bit cast or a check is another operation, and is shown only on request.
  std::erase_if(explanation.rules, [&](const NamedRule& one) {
    const bool is_other =
        one.rule.keep == Keep::kBits || (one.rule.refuse != Refuse::kNone && !to.is_integer());
    return is_other && one.name != declared.name;
  });
  if (!declared.overrides.empty()) explanation.rules.insert(explanation.rules.begin(), declared);
  if (to.is_bool() || declared.rule.keep == Keep::kBits) {
    explanation.directions = {declared};
    return;
  }
  for (const std::string_view direction : kRoundingNames.all) {
    Declaration turned{declared.name, declared.overrides};
    turned.parts["round"] = direction;
    if (rounds(declared.name, kRoundingNames.parse(direction), explanation.from, to)) {
      explanation.directions.push_back(resolve(turned, explanation.from, to).front());
    }
  }
}

std::vector<Cast> installed_casts(const Arguments& arguments, const Explanation& explanation) {
  std::vector<Manifest> manifests = select_manifests(arguments.libraries);
  const std::uint64_t input = explanation.input.code;
  for (Manifest& manifest : manifests) {
    std::erase_if(manifest.casts, [&](const Cast& cast) {
      return cast.from != explanation.from || cast.to != explanation.to ||
             cast.source.device != Device::kCpu || cast.operation != Operation::kCast ||
             cast.is_recorded || (cast.part && cast.part->is_optional) || cast.is_packed() ||
             intersection(cast.domain, {{input, input}}).empty();
    });
  }
  std::vector<std::string> unasked;
  std::erase_if(manifests, [&](const Manifest& manifest) {
    if (manifest.casts.empty()) return true;
    if (!manifest.is_slow_to_import || !arguments.libraries.empty()) return false;
    unasked.push_back(manifest.name);
    return true;
  });
  if (!unasked.empty())
    fmt::print(stderr, "Slow to import, so asked only by name: {}\n", fmt::join(unasked, ", "));
  std::vector<Library> libraries(manifests.size());
  parallel_for(manifests.size(), arguments.run.jobs, [&](std::size_t i) {
    libraries[i] = load_library(manifests[i], arguments, !arguments.libraries.empty());
  });
  std::vector<Cast> casts;
  for (const Library& library : libraries)
    std::ranges::copy(library.casts, std::back_inserter(casts));
  return casts;
}

std::vector<Answer> ask_all(std::vector<Cast> all, std::uint64_t input, const RunOptions& options) {
  const auto in_python =
      std::ranges::stable_partition(all, [](const Cast& cast) { return !cast.source.python; });
  const std::span<const Cast> casts(all.begin(), in_python.begin());
  std::vector<const Cast*> pointers;
  std::ranges::transform(casts, std::back_inserter(pointers),
                         [](const Cast& cast) { return &cast; });
  auto adapters = std::async(std::launch::async,
                             [&] { return build_adapters(pointers, std::nullopt, options.jobs); });
  if (adapters.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
    fmt::print(stderr, "Building {} casts; the next run reuses them\n", casts.size());
  }
  const WorkerPool pool{options.jobs, options.timeout_seconds, {}};
  std::vector<Answer> answers = ask(casts, adapters.get(), input, pool);
  std::ranges::move(python::ask(in_python, input, pool), std::back_inserter(answers));
  return answers;
}

}  // namespace

ExitStatus explain_command(const Arguments& arguments) {
  Explanation explanation;
  explanation.typed = trimmed(arguments.input.value_or(""));
  explanation.from = source_format(arguments, explanation.typed);
  explanation.to = parse_format(arguments.to.value_or(""));
  explanation.input = parse_input(explanation.typed, explanation.from);
  add_rules(explanation, arguments.declaration);
  require_outputs(arguments, {arguments.libraries.begin(), arguments.libraries.end()});
  explanation.answers =
      ask_all(installed_casts(arguments, explanation), explanation.input.code, arguments.run);
  deliver(arguments, [&] { return to_json(explanation); }, describe(explanation));
  return ExitStatus::kPass;
}

}  // namespace castcheck
