#include "reports/result_text.hpp"

#include <algorithm>

#include "reports/reason_text.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

std::string classes_text(const Tally& tally) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < tally.classes.size(); ++i) {
    const std::uint64_t mismatches = tally.classes[i].mismatches;
    if (mismatches != 0)
      parts.push_back(fmt::format("{} {}", count_text(mismatches), kClassNames.all[i]));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string choice_text(const Format& to, std::size_t freedom, const Choice& choice) {
  static constexpr std::array<const char*, kFreedomNames.all.size()> kCases{
      "where any NaN is right",
      "for NaN",
      "for negative inputs",
      "for zero",
      "above the range",
      "below the range",
      "for NaN",
      "where any payload is right",
      "where either zero is right",
      "just below the least normal value"};
  const char* foreign = to.is_integer() ? "values that the target lacks" : "NaN";
  std::vector<std::string> outputs;
  for (const Output& output : choice.shown()) {
    outputs.push_back(output.kind == Output::Kind::kCode ? output_text(to, output) : foreign);
  }
  return fmt::format(
      "{}{} {}{}", fmt::join(outputs, ", "), choice.has_others() ? ", ..." : "", kCases.at(freedom),
      choice.signalling == 0 ? "" : fmt::format("; {} signalling", count_text(choice.signalling)));
}

Rows fuzz_rows(const FuzzInfo& fuzz) {
  Rows rows;
  if (fuzz.guided_runs != 0 || fuzz.search_seconds != 0) {
    rows.push_back(
        {"search", fmt::format("{:.1f} s with --seed {}; {} guided runs; {} files in the corpus",
                               fuzz.search_seconds, fuzz.seed, count_text(fuzz.guided_runs),
                               count_text(fuzz.corpus))});
  }
  if (!fuzz.accepted.empty())
    rows.push_back(
        {"accepted", fmt::format("{}, as the baseline says", fmt::join(fuzz.accepted, ", "))});
  return rows;
}

}  // namespace

const char* input_noun(const Result& result) {
  return is_of_blocks(result.operation) ? "block" : "input";
}

std::string coverage_text(const Result& result) {
  const std::string which =
      result.shard ? fmt::format(" {}/{}", result.shard->shard.index, result.shard->shard.count)
                   : "";
  if (result.has_every_maximum && !result.shard) return "directed, with every block maximum";
  return fmt::format("{}{}{}{}", kCoverageNames[result.coverage], which,
                     result.domain.empty() ? "" : ", in the domain ", result.domain);
}

std::string failure_text(const Result& result) {
  if (result.was_cut_short()) return "the subject did not return";
  if (result.tally.mismatches() == 0)
    return fmt::format("it has undefined behaviour, though no result is wrong ({})",
                       coverage_text(result));
  if (result.fuzz) return fmt::format("found {} ({})", causes_text(result), coverage_text(result));
  return fmt::format("{} of {} {}s differ ({})", count_text(result.tally.mismatches()),
                     count_text(result.tally.inputs()), input_noun(result), coverage_text(result));
}

std::string causes_text(const Result& result) {
  std::vector<std::string_view> causes;
  causes.reserve(result.diagnosis.size());
  for (const Diagnosis& one : result.diagnosis) causes.push_back(kCauseNames[one.cause]);
  return fmt::format("{}", fmt::join(causes, ", "));
}

bool is_worse(const Result& a, const Result& b) {
  const auto key = [](const Result& result) {
    return std::tuple(result.was_cut_short(), result.tally.mismatches(), result.id);
  };
  return key(a) > key(b);
}

Rows example_rows(const Result& result, const Example& example) {
  const auto& [input, got, place] = example.mismatch;
  const PassInfo& pass = result.passes[example.pass];
  std::string where;
  if (place.length != 0) where = fmt::format(" at index {} of {}", place.index, place.length);
  if (result.fuzz ? pass.build != result.builds.at(0).name : example.pass != 0)
    where += fmt::format(" in the {} build", pass.build);
  return {{"input", fmt::format("{} gives {}{}", show_code(result.from, input),
                                show_output(result.to, got), where)},
          {"want", fmt::format("{}: {}", show_expected(result.to, example.want),
                               reason_text(result.from, input, result.to, result.rule.rule))}};
}

Rows evidence_rows(const Result& result, const Diagnosis& diagnosis) {
  Rows rows = diagnosis.inputs == 0 ? Rows{} : example_rows(result, diagnosis.example);
  std::ranges::copy(site_rows(diagnosis), std::back_inserter(rows));
  return rows;
}

Rows site_rows(const Diagnosis& diagnosis) {
  Rows rows;
  for (const auto& [location, text, source] : diagnosis.sites)
    rows.push_back({"at", fmt::format("{}{}{}", location,
                                      location.empty() || text.empty() ? "" : ": ", text)});
  return rows;
}

std::string size_text(const Result& result, const Diagnosis& diagnosis) {
  const std::uint64_t count = diagnosis.inputs == 0 ? diagnosis.sites.size() : diagnosis.inputs;
  return fmt::format("{} {}{}", count_text(count),
                     diagnosis.inputs == 0 ? "place" : input_noun(result), count == 1 ? "" : "s");
}

Rows fact_rows(const Result& result) {
  Rows rows;
  if (result.fuzz) rows = fuzz_rows(*result.fuzz);
  if (!result.fits.empty())
    rows.push_back({"fits", "every result is right by " + shell_text(result.fits)});
  if (result.tally.mismatches() > 1) rows.push_back({"classes", classes_text(result.tally)});
  rows.push_back(
      {"rule", show_rule(result.rule) +
                   (result.rule_inferred ? " (the best fit, as no rule was given)" : "")});
  if (result.is_recorded() && !result.message.empty()) rows.push_back({"beware", result.message});
  if (!result.rule.caveat.empty()) rows.push_back({"caveat", result.rule.caveat});
  for (const auto& [topic, text] : result.observed) rows.push_back({topic, text});
  if (!result.note.empty()) rows.push_back({"note", result.note});
  for (std::size_t i = 0; i < result.tally.choices.size(); ++i) {
    const Choice& choice = result.tally.choices[i];
    if (choice.inputs != 0) rows.push_back({"chose", choice_text(result.to, i, choice)});
  }
  for (const BuildInfo& build : result.builds) {
    rows.push_back({build.name, build.unavailable.empty() ? fmt::format("{} {}", build.compiler,
                                                                        fmt::join(build.flags, " "))
                                                          : "not run: " + build.unavailable});
  }
  if (result.device == Device::kGpu) rows.push_back({"gpu", result.device_name});
  return rows;
}

}  // namespace castcheck
