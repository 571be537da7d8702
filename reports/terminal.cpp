#include "reports/terminal.hpp"

#include <algorithm>

#include <map>

#include "reports/table.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kDeviationLines = 10;
constexpr std::size_t kReasonLines = 3;

Rows example_rows(const Result& result, const Example& example) {
  const auto& [input, got, place] = example.mismatch;
  const PassInfo& pass = result.passes[example.pass];
  std::string where;
  if (place.length != 0) where = fmt::format(" at index {} of {}", place.index, place.length);
  if (example.pass != 0) where += fmt::format(" in the {} build", pass.build);
  return {{"input", fmt::format("{} gives {}{}", show_code(result.from, input),
                                show_output(result.to, got), where)},
          {"want", fmt::format("{}: {}", show_expected(result.to, example.want),
                               reason_text(result.from, input, result.to, result.rule.rule))}};
}

std::string diagnosis_text(const Result& result, const Diagnosis& diagnosis) {
  Rows rows = example_rows(result, diagnosis.example);
  if (diagnosis.inputs > 1) {
    const bool is_solid = std::ranges::all_of(
        diagnosis.ranges, [](const CountedRange& range) { return range.count == range.inputs; });
    rows.insert(rows.begin(),
                {is_solid ? "all of" : "within", show_ranges(result.from, diagnosis.ranges)});
  }
  rows.push_back({"replay", diagnosis.replay});
  return fmt::format("  {}, {} input{}: {}\n{}\n", kCauseNames[diagnosis.cause],
                     count_text(diagnosis.inputs), diagnosis.inputs == 1 ? "" : "s", diagnosis.text,
                     table("<<", rows, 4));
}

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
      "for NaN",
      "where any payload is right",
      "where either zero is right",
      "just below the least normal value"};
  std::vector<std::string> outputs;
  for (const Output& output : choice.shown()) {
    outputs.push_back(output.kind == Output::Kind::kCode ? output_text(to, output) : "NaN");
  }
  return fmt::format(
      "{}{} {}{}", fmt::join(outputs, ", "), choice.has_others() ? ", ..." : "", kCases.at(freedom),
      choice.signalling == 0 ? "" : fmt::format("; {} signalling", count_text(choice.signalling)));
}

std::string fact_table(const Result& result) {
  Rows rows;
  if (!result.fits.empty())
    rows.push_back({"fits", "every result is right by " + shell_text(result.fits)});
  if (result.tally.mismatches() > 1) rows.push_back({"classes", classes_text(result.tally)});
  rows.push_back({"rule", show_rule(result.rule) +
                              (result.rule_inferred ? " (best fit; --rule fixes it)" : "")});
  if (!result.rule.caveat.empty()) rows.push_back({"caveat", result.rule.caveat});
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
  return table("<<", rows);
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

std::string verdict_text(const Result& result) {
  if (result.coverage == Coverage::kSampled && !result.was_cut_short()) return replay_text(result);
  const std::string inputs = count_text(result.tally.inputs());
  const std::string coverage =
      fmt::format("{}{}{}", kCoverageNames[result.coverage],
                  result.domain.empty() ? "" : ", in the domain ", result.domain);
  if (result.verdict == Verdict::kPass) {
    return fmt::format("PASS {}: all {} inputs {} ({})\n", result.id, inputs, agreement(result),
                       coverage);
  }
  std::string text = result.was_cut_short()
                         ? fmt::format("FAIL {}: the subject did not return\n\n", result.id)
                         : fmt::format("FAIL {}: {} of {} inputs differ ({})\n\n", result.id,
                                       count_text(result.tally.mismatches()), inputs, coverage);
  for (const Diagnosis& diagnosis : result.diagnosis) text += diagnosis_text(result, diagnosis);
  return text;
}

std::string library_table(const Report& report) {
  Rows rows{{"library", "version", "pass", "fail", "error", "skipped"}};
  for (const LibraryInfo& library : report.libraries) {
    if (!library.found) continue;
    auto& row = rows.emplace_back(std::vector{library.name, library.version.substr(0, 36)});
    for (const Verdict verdict :
         {Verdict::kPass, Verdict::kFail, Verdict::kError, Verdict::kSkipped}) {
      row.push_back(std::to_string(std::ranges::count_if(report.results, [&](const Result& result) {
        return result.subject == library.name && result.verdict == verdict;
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
  std::ranges::sort(failed, std::greater{}, [](const Result* result) {
    return std::tuple(result->was_cut_short(), result->tally.mismatches(), result->id);
  });
  Rows rows{{"failing cast", "mismatches", "causes"}};
  for (const Result* result : std::span(failed).first(std::min(failed.size(), kDeviationLines))) {
    std::vector<std::string_view> causes;
    for (const Diagnosis& one : result->diagnosis) causes.push_back(kCauseNames[one.cause]);
    rows.push_back({result->id, count_text(result->tally.mismatches()),
                    fmt::format("{}", fmt::join(causes, ", "))});
  }
  if (failed.size() > kDeviationLines) {
    rows.push_back({fmt::format("and {} more", failed.size() - kDeviationLines)});
  }
  return '\n' + table("<><", rows);
}

// What was not checked in full, grouped by reason.
std::string shortfalls(const Report& report) {
  std::map<std::pair<std::string_view, std::string>, std::vector<std::string>> reasons;
  for (const Result& result : report.results) {
    if (result.message.empty()) continue;
    const std::string_view what = result.verdict >= Verdict::kError
                                      ? kVerdictNames[result.verdict]
                                      : kCoverageNames[result.coverage];
    reasons[{what, result.message.substr(0, result.message.find('\n'))}].push_back(result.id);
  }
  std::string text;
  std::map<std::string_view, std::size_t> lines;
  for (const auto& [reason, ids] : reasons) {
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
  return printable(result.was_checked() ? verdict_text(result) + fact_table(result)
                                        : fmt::format("{}: {}", result.id, result.message));
}

std::string describe_sweep(const Report& report) {
  return printable(library_table(report) + deviation_table(report) + shortfalls(report));
}

std::string describe_formats_and_rules() {
  Rows formats{{"name", "sign/exponent/fraction", "bias", "largest", "specials", "also called"}};
  for (const auto& [name, format, aliases] : named_formats()) {
    formats.push_back(
        {std::string(name),
         fmt::format("{:d}/{}/{}", format.is_signed, format.exponent_bits, format.fraction_bits),
         std::to_string(format.bias), fmt::format("{:.6g}", to_double(format, format.max_finite())),
         std::string(kSpecialsNames[format.specials]),
         aliases.empty() ? "" : std::string(aliases.front())});
  }
  Rows rules;
  for (const auto& [names, meaning] : rule_families()) {
    rules.push_back({std::string(names), std::string(meaning)});
  }
  Rows parts;
  for (const RulePart& part : rule_parts()) parts.push_back({"--" + part.name, part.help()});
  parts.push_back({"--domain", std::string(kDomainSyntax)});
  return fmt::format(
      "Formats (--from, --to)\n{}  {}, of P3109's draft 4.0\n  {}\n\nRules (--rule)\n{}\nParts of "
      "a rule\n{}",
      table("<<>><<", formats), kP3109FormatSyntax, kCustomFormatSyntax, table("<<", rules),
      table("<<", parts));
}

std::string describe_libraries(const std::vector<LibraryInfo>& libraries) {
  Rows rows;
  for (const LibraryInfo& library : libraries) {
    rows.push_back({library.name, library.title});
    rows.push_back({"", library.found ? fmt::format("  {}  {}", library.version, library.path)
                                      : "  not found; to get it: " + library.get});
  }
  return printable("Libraries (sweep)\n" + table("<<", rows) +
                   "  To point to a copy, add its prefix or include folder to CASTCHECK_PATH.\n");
}

}  // namespace castcheck
