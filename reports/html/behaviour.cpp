#include "reports/html/sections.hpp"
#include "reports/text.hpp"

namespace castcheck::html {
namespace {

// A table starts open if it has many casts to compare, or if its source has few in all.
constexpr std::size_t kManyToCompare = 5;
constexpr std::size_t kFewInAll = 24;

constexpr Names<InputClass, kInputClasses> kHeadings{
    "heading", {"NaN", "infinity", "−0", "overflow", "subnormal", "the rest"}};
constexpr std::array kColumns{InputClass::kNan,        InputClass::kInfinity,
                              InputClass::kSaturation, InputClass::kNegativeZero,
                              InputClass::kSubnormal,  InputClass::kNormal};

const Probe* probe_of(const Result& result, InputClass input_class) {
  const auto probe = std::ranges::find(result.probes, input_class, &Probe::input_class);
  return probe == result.probes.end() ? nullptr : &*probe;
}

std::uint64_t mismatches(const Result& result, InputClass input_class) {
  return result.tally.classes[static_cast<std::size_t>(input_class)].mismatches;
}

Markup value_and_code(const Format& format, const Output& output) {
  if (output.kind != Output::Kind::kCode) return {"{}", show_output(format, output)};
  return {"{} <code>{}</code>", span_text(format, output.bits, output.bits),
          code_text(format, output.bits)};
}

// A class's typical input depends only on the two formats, so one heading serves every row.
Markup heading(const Entries& cast, InputClass input_class) {
  Markup input;
  for (const Entry& entry : cast) {
    if (const Probe* probe = probe_of(*entry.result, input_class)) {
      input = value_and_code(entry.result->from, {probe->input});
    }
  }
  return {"<th scope='col'>{}<small>{}</small></th>", kHeadings[input_class], input};
}

Markup cell(const Entry& entry, InputClass input_class) {
  const Result& result = *entry.result;
  Markup shown;
  Markup faults;
  if (const Probe* probe = probe_of(result, input_class)) {
    shown = value_and_code(result.to, probe->got);
    const Expected want = expect(decode(result.from, probe->input), result.to, result.rule.rule);
    if (!accepts(want, probe->got, result.to)) {
      faults += {"<small>want {}</small>", show_expected(result.to, want)};
    }
  }
  if (const std::uint64_t wrong = mismatches(result, input_class); wrong != 0) {
    faults += {"<small><a href='#{}'>✗ {} wrong</a></small>", entry.anchor(), count_text(wrong)};
  }
  if (faults.empty()) return {"<td>{}</td>", shown};
  return {"<td class='wrong'>{}{}</td>", shown, faults};
}

Markup rule_cell(const Result& result) {
  Markup remarks;
  if (!result.domain.empty()) remarks += {"<small>domain: {}</small>", result.domain};
  if (!result.rule.caveat.empty()) remarks += {"<small>{}</small>", result.rule.caveat};
  for (const BuildInfo& build : result.builds) {
    if (build.unavailable.empty()) continue;
    remarks += {"<small>{} build not run: {}</small>", build.name, build.unavailable};
  }
  if (!result.note.empty()) remarks += {"<small>{}</small>", result.note};
  return {"<td class='rule'>{}{}{}</td>", show_rule(result.rule),
          result.rule_inferred ? " (best fit)" : "", remarks};
}

Markup row(const Entry& entry, std::span<const InputClass> columns) {
  const Result& result = *entry.result;
  Markup cells;
  for (const InputClass input_class : columns) cells += cell(entry, input_class);
  return {"<tr{}><th scope='row' title='{}'>{} {} <span>{}{}</span></th>{}{}</tr>\n",
          result.verdict == Verdict::kPass ? Markup(" id='{}'", entry.anchor()) : Markup(),
          result.code,
          badge_link(entry, ""),
          result.subject,
          entry.variant(),
          result.device == Device::kGpu ? " GPU" : "",
          cells,
          rule_cell(result)};
}

Markup cast_table(const Entries& cast) {
  std::vector<InputClass> columns;
  std::ranges::copy_if(kColumns, std::back_inserter(columns), [&](InputClass input_class) {
    return std::ranges::any_of(cast, [&](const Entry& entry) {
      return probe_of(*entry.result, input_class) != nullptr ||
             mismatches(*entry.result, input_class) != 0;
    });
  });
  Markup head;
  for (const InputClass input_class : columns) head += heading(cast, input_class);
  Markup rows;
  for (const Entry& entry : cast) rows += row(entry, columns);
  return {
      "<div class='scroll'><table class='behaviour'><thead><tr><th scope='col'>library</th>{}"
      "<th scope='col'>rule</th></tr></thead><tbody>{}</tbody></table></div>",
      head, rows};
}

}  // namespace

Markup behaviour(const Entries& entries) {
  Entries finished = entries;
  std::erase_if(finished, [](const Entry& entry) {
    return !entry.result->was_checked() || entry.result->was_cut_short();
  });
  Markup sources;
  for (const Entries& source : by_source(finished)) {
    Markup tables;
    for (const Entries& cast : by_target(source)) {
      tables += fold(cast_text(cast), cast,
                     cast.size() >= kManyToCompare || source.size() <= kFewInAll, cast_table(cast));
    }
    sources += fold(fmt::format("from {}", name_of(source.front().result->from)), source,
                    sources.empty(), tables);
  }
  if (sources.empty()) return {};
  return {
      "<p class='lead'>What each cast returns for one typical input of a class, given in the "
      "heading. A cell is marked if any input of its class is wrong, even where the one shown is "
      "right. The class of −0 holds every negative input that should give zero.</p>{}",
      sources};
}

}  // namespace castcheck::html
