#include "harness/embed/check_lambda.hpp"

#include <algorithm>

#include "harness/embed/lambda_cast.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/system/process.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace castcheck::embed {
namespace {

constexpr unsigned kMostJobs = 1024;

void require_type(std::string_view parameter, std::string_view type, const Format& format) {
  if (type == element_type(format)) return;
  throw Error("for {}, the lambda's {} {}, not {}", name_of(format), parameter,
              element_type(format), type);
}

Declaration declaration_of(const Options& options) {
  std::vector<std::string> known;
  std::ranges::transform(rule_parts(), std::back_inserter(known), &RulePart::name);
  Declaration declaration{options.rule, {}};
  for (const auto& [part, value] : options.parts) {
    if (std::ranges::count(known, part) == 0) {
      throw Error("unknown part '{}'; choose from {}", part, fmt::join(known, ", "));
    }
    if (!declaration.parts.emplace(part, value).second) {
      throw Error("the part '{}' is given twice", part);
    }
  }
  return declaration;
}

}  // namespace

Cast cast_of(const Lambda& lambda, std::string_view from, std::string_view to,
             const Options& options) {
  Cast cast;
  cast.subject = options.name;
  cast.is_array = lambda.is_array;
  cast.from = parse_format(from);
  cast.to = parse_format(to);
  require_type(lambda.is_array ? "`in` must point to" : "parameter must be", lambda.input_type,
               cast.from);
  if (lambda.is_array) require_type("`out` must point to", lambda.output_type, cast.to);
  declare(cast, options);
  return cast;
}

void declare(Cast& cast, const Options& options) {
  if (options.domain) parse_domain(*options.domain, cast.from);  // An empty one does not mean all.
  cast.declare(declaration_of(options), options.domain.value_or(""));
}

WorkerPool pool_of(const Options& options) {
  if (options.jobs > kMostJobs) throw Error("jobs must be at most {}", kMostJobs);
  if (!(options.timeout > 0)) throw Error("timeout must be above 0");
  return {options.jobs == 0 ? std::min(available_cores(), kMostJobs) : options.jobs,
          options.timeout, [](double) {}};
}

Outcome check_lambda(const Lambda& lambda, std::string_view from, std::string_view to,
                     const Options& options) {
  try {
    const Cast cast = cast_of(lambda, from, to, options);
    const Adapter adapter{
        .info = {.name = "user", .compiler = fmt::format("this program, by {}", lambda.compiler)},
        .linked = &lambda.entry};
    const Result result = check_cast(
        cast, {&adapter, 1}, coverage_for(cast, options.quick || (is_slow(cast) && !options.full)),
        pool_of(options));
    if (!result.was_checked()) throw Error("{}", describe_result(result));
    return {result.verdict == Verdict::kPass, describe_result(result)};
  } catch (const std::exception& error) {
    return {false, printable(fmt::format("castcheck could not check: {}\n", error.what()))};
  }
}

}  // namespace castcheck::embed
