// `vectors` and `verify`: the two ends of a check whose subject runs elsewhere.
#include <unistd.h>

#include "harness/commands/deliver.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/vectors/verify.hpp"
#include "harness/vectors/write_vectors.hpp"
#include "oracles/numbers.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace castcheck {
namespace {

Cast declared_cast(const Arguments& arguments) {
  if (!arguments.flags.empty()) throw Error("nothing is built, so there are no compiler flags");
  Cast cast;
  const Scalar from = parse_scalar(arguments.from.value());
  const Scalar to = parse_scalar(arguments.to.value());
  require_plain(cast_between(from, to));
  cast.set_types(from, to);
  if (arguments.domain) parse_domain(*arguments.domain, cast.from);  // An empty one is not all.
  cast.declare(arguments.declaration, arguments.domain.value_or(""));
  cast.shard = arguments.run.shard;
  return cast;
}

VectorForm form_of(const Arguments& arguments) {
  if (arguments.format) return kVectorFormNames.parse(*arguments.format);
  const std::string extension =
      lower_case(fs::path(arguments.out.value_or("")).extension().string());
  if (arguments.json || extension == ".json") return VectorForm::kJson;
  return extension == ".csv" ? VectorForm::kCsv : VectorForm::kHex;
}

std::optional<Columns> columns_of(const Arguments& arguments) {
  if (arguments.columns.empty()) return std::nullopt;
  if (arguments.columns[0] == arguments.columns[1])
    throw Error("--columns needs two columns: the input's and the output's");
  return Columns{arguments.columns[0] - 1, arguments.columns[1] - 1};
}

}  // namespace

ExitStatus vectors_command(const Arguments& arguments) {
  const Cast cast = declared_cast(arguments);
  const Coverage coverage = coverage_for(cast, !arguments.run.full);
  if (arguments.run.full && coverage != Coverage::kExhaustive)
    throw Error("{} has too many inputs for --full", name_of(cast.from));
  const VectorForm form = form_of(arguments);
  const std::string path = arguments.out.value_or(arguments.json.value_or("-"));
  VectorCounts counts;
  if (path == "-") {
    counts = write_vectors(cast, coverage, form, print);
  } else {
    require_outputs({}, {}, {path});
    write_in_pieces(
        path, [&](const Writer& write) { counts = write_vectors(cast, coverage, form, write); });
  }
  fmt::print(stderr, "{} vectors ({})", count_text(counts.inputs),
             kCoverageNames[cast.shard.count > 1 ? Coverage::kShard : coverage]);
  if (counts.open != 0) {
    fmt::print(stderr,
               "; for {} the rule allows other outputs too, such as any NaN, and `castcheck "
               "verify` accepts those",
               count_text(counts.open));
  }
  fmt::print(stderr, "\n");
  return ExitStatus::kPass;
}

ExitStatus verify_command(const Arguments& arguments) {
  Cast cast = declared_cast(arguments);
  if (!arguments.file && isatty(STDIN_FILENO) != 0)
    throw Error("name the file of results, or pipe them in");
  cast.is_recorded = true;
  cast.source.file = arguments.file.value_or("-");
  cast.subject =
      arguments.name.value_or(cast.source.file == "-" ? "stdin" : default_name(cast.source.file));
  const VerifyOptions options{columns_of(arguments),
                              kCoverageNames.parse(arguments.require.value_or("sampled"))};
  if (options.required == Coverage::kExhaustive && coverage_for(cast, false) != options.required)
    throw Error("no file has every input of {}; use --require directed", name_of(cast.from));
  require_outputs(arguments, {cast.source.file == "-" ? "/dev/stdin" : cast.source.file});
  return deliver_results(arguments, {verify(cast, options)});
}

}  // namespace castcheck
