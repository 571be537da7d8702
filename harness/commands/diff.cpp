#include <algorithm>
#include <map>

#include "harness/commands/deliver.hpp"
#include "harness/commands/select.hpp"
#include "harness/results/compare.hpp"

namespace castcheck {
namespace {

using Outcome = Comparison::Outcome;

// One argument: a cast to check now, or results that were saved.
struct Operand {
  Reference reference;
  std::optional<Cast> cast;
  std::vector<Result> results;
};

std::vector<Result> read_saved(const Reference& reference) {
  const auto& [file, id] = reference;
  std::vector<Result> results = load_report(file).results;
  if (!id.empty())
    std::erase_if(results, [&](const Result& result) { return result.id != reference.id; });
  if (results.empty())
    throw Error("'{}' has no result{}", file, id.empty() ? "" : fmt::format(" for '{}'", id));
  return results;
}

std::string narrowed(const std::string& domain, const std::string& further) {
  return domain.empty() ? further : fmt::format("{},{}", domain, further);
}

Operand open_operand(const std::string& text, const Arguments& arguments) {
  Operand operand{parse_reference(text), {}, {}};
  std::error_code ignored;
  const auto& [file, id] = operand.reference;
  if (file.empty() && (id.find('/') == std::string::npos || fs::is_directory(id, ignored))) {
    throw Error("'{}' is neither a report nor a cast's id, such as c10/f32-bf16", text);
  }
  if (file.empty() || is_manifest(file)) {
    operand.cast = find_cast(operand.reference, arguments);
    if (arguments.domain)
      operand.cast->declare(operand.cast->declaration,
                            narrowed(operand.cast->domain_text, *arguments.domain));
  } else {
    operand.results = read_saved(operand.reference);
  }
  return operand;
}

Comparison unmatched(const Result& result, std::string message) {
  return {.a = result.id,
          .b = result.id,
          .from = result.from,
          .to = result.to,
          .outcome = Outcome::kUnmatched,
          .message = std::move(message)};
}

std::optional<Comparison> compare_pair(const Result& a, const Result& b,
                                       const Arguments& arguments) {
  if (a.was_checked() && b.was_checked()) return compare(a, b, {arguments.bits, arguments.domain});
  if (a.verdict == Verdict::kSkipped && b.verdict == Verdict::kSkipped) return std::nullopt;
  const Result& missing = a.was_checked() || b.verdict == Verdict::kError ? b : a;
  Comparison comparison = unmatched(
      missing, fmt::format("{} was not checked: {}", &missing == &a ? "A" : "B", missing.message));
  if (missing.verdict == Verdict::kError) comparison.outcome = Outcome::kUnknown;
  return comparison;
}

// Two lone results are a pair whatever their ids. Otherwise ids pair them, and a side that names
// one cast leaves out the rest.
std::vector<Comparison> compare_all(const Operand& a, const Operand& b,
                                    const Arguments& arguments) {
  const bool are_lone = a.results.size() == 1 && b.results.size() == 1;
  const auto names_one = [](const Operand& operand) {
    return operand.cast || !operand.reference.id.empty();
  };
  std::map<std::string, std::array<const Result*, 2>> pairs;
  for (const Result& result : a.results) pairs[are_lone ? "" : result.id][0] = &result;
  for (const Result& result : b.results) pairs[are_lone ? "" : result.id][1] = &result;
  std::vector<Comparison> comparisons;
  for (const auto& [id, pair] : pairs) {
    const auto [in_a, in_b] = pair;
    const Result& present = in_a != nullptr ? *in_a : *in_b;
    if (in_a != nullptr && in_b != nullptr) {
      if (auto comparison = compare_pair(*in_a, *in_b, arguments))
        comparisons.push_back(*std::move(comparison));
    } else if (!names_one(in_a != nullptr ? b : a) && present.was_checked()) {
      comparisons.push_back(
          unmatched(present, in_a != nullptr ? "B has no such cast" : "A has no such cast"));
    }
  }
  return comparisons;
}

}  // namespace

ExitStatus diff_command(const Arguments& arguments) {
  std::array operands{open_operand(arguments.a, arguments), open_operand(arguments.b, arguments)};
  require_outputs(arguments, {operands[0].reference.file, operands[1].reference.file});
  for (Operand& operand : operands) {
    if (operand.cast) operand.results = run_casts({*operand.cast}, arguments.run);
  }
  const std::vector<Comparison> comparisons = compare_all(operands[0], operands[1], arguments);
  const auto first = [&](Outcome outcome) {
    return std::ranges::find(comparisons, outcome, &Comparison::outcome);
  };
  const auto has = [&](Outcome outcome) { return first(outcome) != comparisons.end(); };
  const bool compared_any = has(Outcome::kSame) || has(Outcome::kDifferent);
  deliver(
      arguments, [&] { return to_json(comparisons); }, compared_any ? describe(comparisons) : "");
  if (has(Outcome::kDifferent)) return ExitStatus::kFinding;
  if (compared_any && !has(Outcome::kUnknown)) return ExitStatus::kPass;
  if (comparisons.empty()) throw Error("neither side has a cast that was checked");
  const Comparison& reason =
      has(Outcome::kUnknown) ? *first(Outcome::kUnknown) : comparisons.front();
  throw Error("cannot compare {}: {}", reason.a, reason.message);
}

}  // namespace castcheck
