#include "reports/terminal.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "reports/text.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kDeviationLines = 10;
constexpr std::size_t kReasonLines = 3;

// A subject's or compiler's words must not steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\n'; }, ' ');
  return text;
}

// Pads the columns. `alignment` has a '<' or a '>' for each.
std::string table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      text += "  " + (alignment[i] == '<' ? row[i] + padding : padding + row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string with_meaning(const std::string& text, const std::string& meaning) {
  return text == meaning ? text : fmt::format("{} ({})", text, meaning);
}

std::string class_table(const Tally& tally) {
  std::vector<std::vector<std::string>> rows{{"class", "inputs", "mismatches"}};
  for (std::size_t i = 0; i < tally.classes.size(); ++i) {
    rows.push_back({std::string(kClassNames.all[i]), count_text(tally.classes[i].inputs),
                    count_text(tally.classes[i].mismatches)});
  }
  return table("<>>", rows);
}

// A handful are shown whole; of more, the first of each class.
std::string example_table(const Result& result) {
  std::vector<std::vector<std::string>> rows{{"input", "got", "want"}};
  std::vector<InputClass> shown;
  for (const Example& example : result.examples) {
    if (result.tally.mismatches() > kInputClasses &&
        std::ranges::count(shown, example.input_class) != 0) {
      continue;
    }
    shown.push_back(example.input_class);
    const auto& [input, got, place] = example.mismatch;
    rows.push_back(
        {with_meaning(code_text(result.from, input), value_text(result.from, input)),
         with_meaning(output_text(result.to, got), output_meaning(result.to, got)),
         with_meaning(expected_text(result.to, example.want),
                      expected_meaning(result.to, example.want)),
         place.length == 0 ? "" : fmt::format("at index {} of {}", place.index, place.length)});
  }
  return table("<<<<", rows);
}

std::string choice_text(const Format& to, std::size_t freedom, const Choice& choice) {
  static constexpr std::array kCases{"where any NaN is right", "for NaN", "for negative inputs",
                                     "for zero"};
  std::vector<std::string> outputs;
  for (const Output& output : choice.shown()) {
    outputs.push_back(output.kind == Output::Kind::kCode ? output_text(to, output) : "NaN");
  }
  return fmt::format(
      "{}{} {}{}", fmt::join(outputs, ", "), choice.has_others() ? ", ..." : "", kCases.at(freedom),
      choice.signalling == 0 ? "" : fmt::format("; {} signalling", count_text(choice.signalling)));
}

std::string fact_table(const Result& result) {
  std::vector<std::vector<std::string>> rows;
  for (const Cause& cause : result.diagnosis) {
    if (cause.name != "unexplained") rows.push_back({cause.name, cause.text});
  }
  rows.push_back({"rule", fmt::format("{}, {}{}", kRuleNames[result.rule.overflow],
                                      kRoundingNames[result.rule.rounding],
                                      result.rule_inferred ? " (best fit; --rule fixes it)" : "")});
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

bool was_cut_short(const Result& result) {
  return result.verdict == Verdict::kFail && result.coverage == Coverage::kSampled;
}

std::string library_table(const Report& report) {
  std::vector<std::vector<std::string>> rows{
      {"library", "version", "pass", "fail", "error", "skipped"}};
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
    return std::tuple(was_cut_short(*result), result->tally.mismatches(), result->id);
  });
  std::vector<std::vector<std::string>> rows{
      {"failing cast", "mismatches", "input", "got", "want"}};
  for (const Result* result : std::span(failed).first(std::min(failed.size(), kDeviationLines))) {
    const Example& example = result->examples.front();
    rows.push_back({result->id, count_text(result->tally.mismatches()),
                    code_text(result->from, example.mismatch.input),
                    output_text(result->to, example.mismatch.got),
                    expected_text(result->to, example.want)});
  }
  if (failed.size() > kDeviationLines) {
    rows.push_back({fmt::format("and {} more", failed.size() - kDeviationLines)});
  }
  return '\n' + table("<><<<", rows);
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
  const std::string inputs = count_text(result.tally.inputs());
  const std::string_view coverage = kCoverageNames[result.coverage];
  std::string text;
  if (result.verdict >= Verdict::kError) {
    text = fmt::format("{}: {}", result.id, result.message);
  } else if (result.verdict == Verdict::kPass) {
    text = fmt::format("PASS {}: all {} inputs conform ({})\n{}", result.id, inputs, coverage,
                       fact_table(result));
  } else if (was_cut_short(result)) {
    text = fmt::format("FAIL {}: the subject did not return\n\n{}\n{}", result.id,
                       example_table(result), fact_table(result));
  } else {
    text = fmt::format("FAIL {}: {} of {} inputs differ ({})\n\n{}\n{}\n{}", result.id,
                       count_text(result.tally.mismatches()), inputs, coverage,
                       class_table(result.tally), example_table(result), fact_table(result));
  }
  return printable(text);
}

std::string describe_sweep(const Report& report) {
  return printable(library_table(report) + deviation_table(report) + shortfalls(report));
}

std::string describe_formats_and_rules() {
  std::vector<std::vector<std::string>> formats{
      {"name", "sign/exponent/fraction", "bias", "largest", "specials", "also called"}};
  for (const auto& [name, format, aliases] : named_formats()) {
    formats.push_back(
        {std::string(name),
         fmt::format("{:d}/{}/{}", format.is_signed, format.exponent_bits, format.fraction_bits),
         std::to_string(format.bias),
         fmt::format("{:.6g}", std::stod(value_text(format, format.max_finite()))),
         std::string(kSpecialsNames[format.specials]),
         aliases.empty() ? "" : std::string(aliases.front())});
  }
  const auto rule = [](Overflow overflow, const char* meaning) {
    return std::vector<std::string>{std::string(kRuleNames[overflow]), meaning};
  };
  return fmt::format(
      "Formats (--from, --to)\n{}  {}\n\nRules (--rule)\n{}\nRounding (--round)\n  {}\n",
      table("<<>><<", formats), kCustomFormatSyntax,
      table("<<",
            {rule(Overflow::kIeee, "overflow gives infinity, else NaN, else the largest value"),
             rule(Overflow::kSaturate, "overflow and infinity give the largest value"),
             rule(Overflow::kSaturateFinite, "only finite overflow does")}),
      fmt::join(kRoundingNames.all, ", "));
}

std::string describe_libraries(const std::vector<LibraryInfo>& libraries) {
  std::vector<std::vector<std::string>> rows;
  for (const LibraryInfo& library : libraries) {
    rows.push_back({library.name, library.title});
    rows.push_back({"", library.found ? fmt::format("  {}  {}", library.version, library.path)
                                      : "  not found; to get it: " + library.get});
  }
  return printable("Libraries (sweep)\n" + table("<<", rows) +
                   "  To point to a copy, add its prefix or include folder to CASTCHECK_PATH.\n");
}

}  // namespace castcheck
