#include "reports/terminal.hpp"

#include <algorithm>

#include <map>

#include "oracles/block_formats.hpp"
#include "reports/host_text.hpp"
#include "reports/matrix_text.hpp"
#include "reports/operation_text.hpp"
#include "reports/regression.hpp"
#include "reports/result_text.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kDeviationLines = 10;
constexpr std::size_t kReasonLines = 3;

std::string diagnosis_text(const Result& result, const Diagnosis& diagnosis) {
  Rows rows = diagnosis_rows(result, diagnosis);
  if (diagnosis.inputs > 1 && !diagnosis.ranges.empty()) {
    const bool is_solid = std::ranges::all_of(
        diagnosis.ranges, [](const CountedRange& range) { return range.count == range.inputs; });
    rows.insert(rows.begin(),
                {is_solid ? "all of" : "within", show_ranges(result.from, diagnosis.ranges)});
  }
  if (!diagnosis.replay.empty()) rows.push_back({"replay", diagnosis.replay});
  return fmt::format("  {}, {}: {}\n{}\n", kCauseNames[diagnosis.cause],
                     size_text(result, diagnosis), diagnosis.text, table("<<", rows, 4));
}

// P3109's notice rules out claims of conformance.
const char* agreement(const Result& result) {
  const Parts& overrides = result.rule.overrides;
  if (result.rule.name.starts_with("p3109")) {
    return overrides.size() == overrides.count("round") ? "match draft 4.0" : "match";
  }
  const auto is_draft = [](const Format& format) { return name_of(format).starts_with("binary"); };
  return is_draft(result.from) || is_draft(result.to) ? "match" : "conform";
}

// One input is too few to show a cause.
std::string replay_text(const Result& result) {
  if (result.verdict == Verdict::kPass) {
    return fmt::format("PASS {}: the input {} is right (sampled)\n", result.id, result.domain);
  }
  return fmt::format("FAIL {}: the input {} is wrong (sampled)\n\n{}\n", result.id, result.domain,
                     table("<<", example_rows(result, result.examples.front())));
}

std::string all_causes_text(const Result& result) {
  std::string text;
  for (const Diagnosis& diagnosis : result.diagnosis) text += diagnosis_text(result, diagnosis);
  return text;
}

std::string verdict_text(const Result& result) {
  if (result.verdict == Verdict::kPass && result.fuzz) {
    return fmt::format("PASS {}: nothing {}found in {} conversion{} ({})\n", result.id,
                       result.fuzz->accepted.empty() ? "" : "new ",
                       count_text(result.fuzz->conversions),
                       result.fuzz->conversions == 1 ? "" : "s", coverage_text(result));
  }
  if (result.coverage == Coverage::kSampled && !result.was_cut_short() && !result.fuzz &&
      !result.odds && result.matrix.empty() && !result.is_recorded())
    return replay_text(result);
  if (result.verdict == Verdict::kPass) {
    return fmt::format("PASS {}: all {} {}s {} ({})\n", result.id,
                       count_text(result.tally.inputs()), input_noun(result), agreement(result),
                       coverage_text(result));
  }
  return fmt::format("FAIL {}: {}\n\n{}", result.id, failure_text(result), all_causes_text(result));
}

std::string details_text(const Result& result) {
  return matrix_text(result) + table("<<", part_rows(result)) + regression_test(result);
}

// Each with its version.
std::map<std::string, std::string> subjects_of(const Report& report) {
  std::map<std::string, std::string> subjects;
  for (const Result& result : report.results) subjects[result.subject] = result.version;
  return subjects;
}

std::string library_table(const Report& report) {
  Rows rows{{"library", "version", "pass", "fail", "error", "skipped"}};
  for (const auto& [name, version] : subjects_of(report)) {
    auto& row = rows.emplace_back(std::vector{name, short_version(version)});
    for (const Verdict verdict :
         {Verdict::kPass, Verdict::kFail, Verdict::kError, Verdict::kSkipped}) {
      row.push_back(std::to_string(std::ranges::count_if(report.results, [&](const Result& result) {
        return result.subject == row.front() && result.verdict == verdict;
      })));
    }
  }
  return table("<<>>>>", rows);
}

// The largest deviations first.
std::string deviation_table(const Report& report) {
  std::vector<const Result*> failed;
  for (const Result& result : report.results) {
    if (result.verdict == Verdict::kFail) failed.push_back(&result);
  }
  if (failed.empty()) return {};
  std::ranges::sort(failed, [](const Result* a, const Result* b) { return is_worse(*a, *b); });
  Rows rows{{"failing cast", "mismatches", "causes"}};
  for (const Result* result : std::span(failed).first(std::min(failed.size(), kDeviationLines))) {
    rows.push_back({result->id, count_text(result->tally.mismatches()), causes_text(*result)});
  }
  if (failed.size() > kDeviationLines) {
    rows.push_back({fmt::format("and {} more", failed.size() - kDeviationLines)});
  }
  return '\n' + table("<><", rows);
}

// What was not checked in full, grouped by reason, the commonest of each kind first.
std::string shortfalls(const Report& report) {
  using Reason = std::pair<std::string_view, std::string>;
  std::map<Reason, std::vector<std::string>> reasons;
  for (const Result& result : report.results) {
    // The members that a class of limits lacks are left to the report.
    if (result.message.empty() || (result.operation == Operation::kLimits && result.was_checked()))
      continue;
    const std::string_view what = result.verdict >= Verdict::kError
                                      ? kVerdictNames[result.verdict]
                                      : kCoverageNames[result.coverage];
    reasons[{what, result.message.substr(0, result.message.find('\n'))}].push_back(result.id);
  }
  std::vector<std::pair<Reason, std::vector<std::string>>> ranked(reasons.begin(), reasons.end());
  std::ranges::stable_sort(ranked, {}, [](const auto& one) {
    return std::pair(one.first.first, -std::ssize(one.second));
  });
  std::string text;
  std::map<std::string_view, std::size_t> lines;
  for (const auto& [reason, ids] : ranked) {
    const std::size_t line = lines[reason.first]++;
    if (line < kReasonLines) {
      text += fmt::format("  {}, {}: {}\n", reason.first,
                          ids.size() == 1 ? ids.front() : fmt::format("{} casts", ids.size()),
                          reason.second);
    } else if (line == kReasonLines) {
      text += fmt::format("  {}, for other reasons: see the report\n", reason.first);
    }
  }
  std::vector<std::string> missing;
  for (const LibraryInfo& library : report.libraries) {
    if (!library.found) missing.push_back(library.name);
  }
  if (!missing.empty()) {
    text += fmt::format("  not found: {} (see `castcheck list`)\n", fmt::join(missing, ", "));
  }
  return text.empty() ? text : '\n' + text;
}

}  // namespace

std::string describe_result(const Result& result) {
  if (!result.was_checked()) return printable(fmt::format("{}: {}", result.id, result.message));
  return printable(verdict_text(result) + details_text(result));
}

std::string describe_causes(const Result& result) {
  return printable(all_causes_text(result) + details_text(result));
}

std::string describe_type(const std::vector<Result>& parts) {
  std::string details;
  Rows rows;
  std::vector<std::string> lacking;
  for (const Result& part : parts) {
    if (part.is_lacking) {
      lacking.push_back(part.id.substr(part.subject.size() + 1));
    } else if (!part.was_checked()) {
      rows.push_back({std::string(kVerdictNames[part.verdict]), part.id});
    } else {
      const bool fails = part.verdict == Verdict::kFail;
      rows.push_back({fails ? "FAIL" : "pass", part.id, count_text(part.tally.inputs()),
                      coverage_text(part), fails ? causes_text(part) : ""});
      if (part.operation == Operation::kLimits && !fails) rows.back().back() = part.message;
      if (fails) details += fmt::format("FAIL {}: {}\n\n", part.id, failure_text(part));
      for (const Diagnosis& one : part.diagnosis) details += diagnosis_text(part, one);
    }
  }
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(parts, verdict, &Result::verdict);
  };
  const std::string skipped =
      lacking.empty()
          ? ""
          : fmt::format("  skipped, as the type lacks them: {}\n", fmt::join(lacking, ", "));
  return printable(fmt::format(
      "{}{}{}\n{}: of {} parts, {} pass, {} fail, {} are skipped and {} could not be checked\n",
      details, table("<<><<", rows), skipped, parts.front().type, parts.size(),
      count(Verdict::kPass), count(Verdict::kFail), count(Verdict::kSkipped),
      count(Verdict::kError)));
}

std::string describe_sweep(const Report& report) {
  return printable(library_table(report) + deviation_table(report) +
                   describe_sides(report.results) + shortfalls(report));
}

std::string describe_formats_and_rules() {
  Rows formats{{"name", "sign/exponent/fraction", "bias", "largest", "specials", "also called"}};
  for (const auto& [name, format, aliases] : named_formats()) {
    const std::string alias(aliases.empty() ? "" : aliases.front());
    if (format.is_integer()) {
      formats.push_back(
          {std::string(name), "integer", "", value_text(format, format.max_finite()), "", alias});
      continue;
    }
    formats.push_back(
        {std::string(name),
         fmt::format("{:d}/{}/{}", format.is_signed, format.exponent_bits, format.fraction_bits),
         std::to_string(format.bias), fmt::format("{:.6g}", to_double(format, format.max_finite())),
         std::string(kSpecialsNames[format.specials]), alias});
  }
  Rows rules;
  for (const auto& [names, meaning] : rule_families()) {
    rules.push_back({std::string(names), std::string(meaning)});
  }
  rules.push_back({"floor, ceil, rceil, even", "the scale of an MX block"});
  rules.push_back({"nearest, nearest-nonzero, nearest-normal", "the scale of an NVFP4 block"});
  Rows parts;
  for (const RulePart& part : rule_parts()) parts.push_back({"--" + part.name, part.help()});
  parts.push_back({"--domain", std::string(kDomainSyntax)});
  return fmt::format(
      "Formats (--from, --to)\n{}  {}, of P3109's draft 4.0\n  {}\n  complex32, bcomplex32, "
      "complex64 and complex128, with parts in f16, bf16, f32 and f64\n  {}, in blocks\n\nRules "
      "(--rule)\n{}\nParts "
      "of "
      "a rule\n{}",
      table("<<>><<", formats), kP3109FormatSyntax, kCustomFormatSyntax, block_format_names(),
      table("<<", rules), table("<<", parts));
}

std::string describe_libraries(const std::vector<LibraryInfo>& libraries) {
  Rows rows;
  for (const LibraryInfo& library : libraries) {
    rows.push_back({library.name, library.title});
    rows.push_back({"", library.found ? fmt::format("  {}  {}", library.version, library.path)
                                      : "  not found; to get it: " + library.get});
  }
  return printable(
      "Libraries (sweep)\n" + table("<<", rows) +
      "  To point to a copy, add its prefix or include folder to CASTCHECK_PATH.\n"
      "  Those of Python are taken from the active environment, or from CASTCHECK_PYTHON.\n");
}

}  // namespace castcheck
