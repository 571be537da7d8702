#include "reports/ci.hpp"

#include <algorithm>

#include "reports/markup.hpp"
#include "reports/result_text.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

using html::Markup;  // Its escapes are XML's too.

Markup test_case(const Ruling& ruling) {
  const std::string_view status = kStatusNames[ruling.status];
  Markup body;
  if (ruling.status == Ruling::Status::kError) {
    body = {R"(<error type="{}" message="{}">{}</error>)", status, ruling.summary,
            ruling.details()};
  } else if (!ruling.passes()) {
    body = {R"(<failure type="{}" message="{}">{}</failure>)", status, ruling.summary,
            ruling.details()};
  } else if (ruling.status == Ruling::Status::kLacking) {
    body = {R"(<skipped message="{}"/>)", ruling.result->message};
  } else if (!ruling.summary.empty()) {
    body = {"<system-out>{}: {}</system-out>", status, ruling.summary};
  }
  return {"    <testcase classname=\"castcheck\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
          ruling.id, ruling.result == nullptr ? 0.0 : ruling.result->seconds, body};
}

// On one line, with no character that Markdown gives a meaning. Inside <code>, GitHub also makes no
// link, mention or emoji of it.
std::string markdown_code(std::string_view text) {
  const std::string safe = html::escaped(text);
  std::string line;
  for (const char c : safe) {
    const bool is_special = std::string_view("\n\t\\`*_[]|~$!@:").find(c) != std::string::npos;
    line += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return line.empty() ? line : fmt::format("<code>{}</code>", line);
}

// CommonMark 4.6: a block that starts with <pre> is raw HTML up to its </pre>.
std::string markdown_block(const std::string& text) {
  return Markup("<pre>{}</pre>\n\n", text).source();
}

// As the runner's toolkit escapes a command's message; a property also needs `more`.
std::string workflow_text(const std::string& text, std::string_view more = "") {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_special = c == '%' || c == '\n' || more.find(c) != std::string::npos;
    escaped += is_special ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

}  // namespace

std::string to_junit(const Gate& gate) {
  Markup cases;
  for (const Ruling& ruling : gate.rulings) cases += test_case(ruling);
  const std::size_t errors =
      std::ranges::count(gate.rulings, Ruling::Status::kError, &Ruling::status);
  return Markup(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="castcheck" tests="{}" failures="{}" errors="{}">
{}  </testsuite>
</testsuites>
)",
                gate.rulings.size(), gate.failures() - errors, errors, cases)
      .source();
}

std::string to_markdown(const Gate& gate) {
  std::vector<Ruling> rulings = gate.rulings;
  std::ranges::sort(rulings, {}, [](const Ruling& one) { return std::pair(one.passes(), one.id); });
  std::string rows;
  std::string details;
  for (const Ruling& ruling : rulings) {
    const bool ran = ruling.result != nullptr && ruling.result->was_checked();
    rows += fmt::format("| {} | {} {} | {} | {} | {} |\n", markdown_code(ruling.id),
                        ruling.passes() ? "✅" : "❌", kStatusNames[ruling.status],
                        ran ? markdown_code(show_rule(ruling.result->rule)) : "",
                        ran ? markdown_code(coverage_text(*ruling.result)) : "",
                        ran ? count_text(ruling.result->tally.mismatches()) : "");
    if (ruling.summary.empty()) continue;
    details +=
        fmt::format("### {}: {}\n\n{}", markdown_code(ruling.id), kStatusNames[ruling.status],
                    markdown_block(ruling.passes() ? ruling.summary : ruling.details()));
  }
  const std::string advice = gate.advice();
  return fmt::format(
      "## castcheck\n\n{}.\n\n| cast | status | rule | coverage | mismatches "
      "|\n|---|---|---|---|--:|\n{}\n{}{}",
      gate.verdict(), rows, details,
      advice.empty()
          ? ""
          : "If that is intended, accept it and commit the baseline:\n\n" + markdown_block(advice));
}

std::string with_github_annotations(const Gate& gate, const std::string& terminal_text) {
  std::string token = "castcheck";
  while (terminal_text.find(token) != std::string::npos)
    token = digest_text(mix(std::hash<std::string>{}(token)));
  std::string text = fmt::format("::stop-commands::{0}\n{1}::{0}::\n", token, terminal_text);
  for (const Ruling& ruling : gate.rulings) {
    if (ruling.passes()) continue;
    text += fmt::format(
        "::error file={},line={},title={}::{}\n", workflow_text(gate.config, ":,"),
        std::max<std::size_t>(ruling.line, 1),
        workflow_text(fmt::format("{}: {}", ruling.id, kStatusNames[ruling.status]), ":,"),
        workflow_text(ruling.details()));
  }
  return text;
}

}  // namespace castcheck
