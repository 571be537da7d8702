#include "reports/gate.hpp"

#include <algorithm>
#include <set>

#include "reports/result_text.hpp"
#include "reports/table.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

using Status = Ruling::Status;
using Judgement = std::pair<Status, std::string>;

constexpr std::size_t kDetailedFailures = 5;

// A subject with a generator of its own is wrong on other inputs in each run.
bool varies(const Accepted& entry) {
  const auto round = entry.parts.find("round");
  return round != entry.parts.end() && round->second == kChanceNames[Chance::kAny] &&
         !entry.parts.contains("random-bits");
}

auto behaviour(const Accepted& entry) {
  return std::tuple(entry.digest, entry.variation, entry.inputs,
                    varies(entry) ? std::uint64_t{entry.deviates()} : entry.mismatches);
}

std::string rule_text(const Accepted& entry) {
  std::string text = entry.rule;
  for (const auto& [part, value] : entry.parts) text += fmt::format(", {} {}", part, value);
  return text;
}

std::string mismatch_text(const Accepted& entry) {
  std::vector<std::string_view> causes;
  causes.reserve(entry.causes.size());
  for (const AcceptedCause& one : entry.causes) causes.push_back(one.cause);
  return fmt::format("{} mismatch{}{}", count_text(entry.mismatches),
                     entry.mismatches == 1 ? "" : "es",
                     causes.empty() ? "" : fmt::format(" ({})", fmt::join(causes, ", ")));
}

// What a general rule does that another does not, with the target as the subject.
std::string now_text(const Result& result, std::string_view rule, std::string_view before) {
  const std::string to = name_of(result.to);
  if (rule == before) return {};
  if (rule == "saturate")
    return to + " now saturates: overflow and infinity give the largest value. ";
  if (rule == "saturate-finite") return to + " now saturates on overflow, and not at infinity. ";
  return rule == "ieee" && before.starts_with("saturate") ? to + " no longer saturates. " : "";
}

std::string fit_text(const Result& result) {
  const bool is_plain = result.fits.size() == 2;
  return is_plain ? now_text(result, result.fits[1], result.rule.name) : "";
}

Judgement judge_coverage(const Accepted& now, const Accepted& before) {
  if (now.domain != before.domain) {
    const auto show = [](const std::string& domain) {
      return domain.empty() ? "all inputs" : domain;
    };
    return {
        now.inputs < before.inputs ? Status::kLessCoverage : Status::kChanged,
        fmt::format("Its domain is now {}, and was {}.", show(now.domain), show(before.domain))};
  }
  if (now.coverage > before.coverage) {
    return {Status::kLessCoverage, "It ran on the directed inputs, and the baseline has all."};
  }
  const char* change = now.coverage == before.coverage
                           ? "The directed inputs are of another version"
                           : "It ran on all inputs, and the baseline has the directed ones";
  if (!now.deviates() && !before.deviates()) return {Status::kConforms, fmt::format("{}.", change)};
  return {Status::kChanged, fmt::format("{}, so the two cannot be compared: {} now, {} before.",
                                        change, mismatch_text(now), mismatch_text(before))};
}

std::string lost_build(const Result& result, const Accepted& now, const Accepted& before) {
  for (const BuildInfo& build : result.builds) {
    if (!build.unavailable.empty() && std::ranges::count(before.builds_not_run, build.name) == 0)
      return fmt::format("Its {} build no longer runs: {}", build.name, build.unavailable);
  }
  for (const std::string& kind : before.matrix) {
    if (std::ranges::count(now.matrix, kind) == 0)
      return fmt::format("Its matrix no longer runs with {}.", kind);
  }
  return {};
}

// For a class of limits that changed, where only its list of members can have.
std::optional<Judgement> judge_members(const Result& result, const Accepted& now,
                                       const Accepted& before) {
  if (result.operation != Operation::kLimits || now.mismatches != before.mismatches ||
      (now.mismatches != 0 && now.inputs == before.inputs)) {
    return std::nullopt;
  }
  return Judgement{
      now.inputs < before.inputs ? Status::kLessCoverage : Status::kChanged,
      fmt::format("It has other members than the baseline: {} now, {} before{}{}.", now.inputs,
                  before.inputs, result.message.empty() ? "" : "; ", result.message)};
}

// A quantiser's coverage is always directed, so only the count tells a full run from a quick one.
std::optional<Judgement> judge_blocks(const Result& result, const Accepted& now,
                                      const Accepted& before) {
  if (!is_of_blocks(result.operation) || result.fuzz || now.inputs == before.inputs)
    return std::nullopt;
  Status status = now.deviates() || before.deviates() ? Status::kChanged : Status::kConforms;
  if (now.inputs < before.inputs) status = Status::kLessCoverage;
  return Judgement{
      status, fmt::format("It ran on {} blocks with {}, and the baseline has {} with {}.",
                          count_text(now.inputs), mismatch_text(now), count_text(before.inputs),
                          mismatch_text(before))};
}

// For a stochastic cast that changed, where its mismatches do not tell how.
std::optional<Judgement> judge_odds(const Result& result, const Accepted& now,
                                    const Accepted& before) {
  if (!result.odds) return std::nullopt;
  if (now.inputs != before.inputs) {
    return Judgement{now.inputs < before.inputs ? Status::kLessCoverage : Status::kChanged,
                     fmt::format("It ran on {} inputs, and the baseline has {}.",
                                 count_text(now.inputs), count_text(before.inputs))};
  }
  if (now.deviates() || before.deviates()) return std::nullopt;
  return Judgement{Status::kChanged,
                   "It is still right, but other values of r round away than in the baseline."};
}

Judgement judge(const Result& result, const Accepted& now, const Accepted& before) {
  if (now.rule != before.rule || now.parts != before.parts) {
    return {Status::kNewRule,
            result.rule_inferred
                ? fmt::format("{}It follows the rule {}, and the baseline has {}.",
                              now_text(result, now.rule, before.rule), rule_text(now),
                              rule_text(before))
                : fmt::format("It is declared to follow {}, and the baseline has {}.",
                              rule_text(now), rule_text(before))};
  }
  if (const std::string lost = lost_build(result, now, before); !lost.empty())
    return {Status::kLessCoverage, lost};
  const bool both_directed = now.directed_version != 0 && before.directed_version != 0;
  if (now.domain != before.domain || now.coverage != before.coverage ||
      (both_directed && now.directed_version != before.directed_version)) {
    return judge_coverage(now, before);
  }
  if (behaviour(now) == behaviour(before)) {
    if (!now.deviates()) return {Status::kConforms, ""};
    return {Status::kAccepted, fmt::format("{}{}{}", mismatch_text(now),
                                           before.reason.empty() ? "" : ": ", before.reason)};
  }
  if (const auto judgement = judge_members(result, now, before)) return *judgement;
  if (const auto judgement = judge_blocks(result, now, before)) return *judgement;
  if (const auto judgement = judge_odds(result, now, before)) return *judgement;
  if (!before.deviates() && now.deviates()) {
    return {Status::kNewDeviation, fmt::format("{}It has {}, and the baseline none.",
                                               fit_text(result), mismatch_text(now))};
  }
  if (!now.deviates() && before.deviates()) {
    return {Status::kFixed,
            fmt::format("It conforms, and the baseline has {}.", mismatch_text(before))};
  }
  if (now.mismatches != before.mismatches) {
    return {Status::kChanged, fmt::format("{}It has {}, and the baseline {}.", fit_text(result),
                                          mismatch_text(now), mismatch_text(before))};
  }
  std::vector<std::string> was;
  for (const AcceptedCause& one : before.causes)
    std::ranges::copy(one.extent, std::back_inserter(was));
  return {Status::kChanged,
          fmt::format("It still has {}, but other inputs or other results than the baseline{}{}.",
                      mismatch_text(now), was.empty() ? "" : ", which has them in ",
                      fmt::join(was, ", "))};
}

Judgement judge(const Result& result, const Baseline& baseline) {
  if (result.verdict == Verdict::kError) return {Status::kError, result.message};
  if (result.is_lacking) {
    if (!baseline.contains(result.id)) return {Status::kLacking, ""};
    return {Status::kMissing,
            fmt::format("The baseline has it, and {} now lacks it.", result.type)};
  }
  if (result.verdict == Verdict::kSkipped)
    return {Status::kSkipped, fmt::format("It was not checked: {}", result.message)};
  if (result.was_cut_short()) return {Status::kCrashed, result.diagnosis.front().text};
  if (result.coverage > Coverage::kDirected && !result.fuzz && !result.was_counted()) {
    return {Status::kLessCoverage,
            fmt::format("Only a part of it was checked ({}).", coverage_text(result))};
  }
  const Accepted now = accept(result);
  if (const auto before = baseline.find(result.id); before != baseline.end())
    return judge(result, now, before->second);
  if (!now.deviates())
    return {Status::kConforms, baseline.empty() ? "" : "It is not in the baseline yet."};
  return {Status::kNewDeviation, fmt::format("{}It has {}.", fit_text(result), mismatch_text(now))};
}

std::string indented(const std::string& text) {
  std::string lines;
  for (const std::string& line : split(text, '\n')) lines += fmt::format("  {}\n", line);
  return lines;
}

std::string failure_line(const Ruling& ruling) {
  return fmt::format("FAIL {}: {}\n", ruling.id, kStatusNames[ruling.status]);
}

}  // namespace

std::string Ruling::details() const {
  const bool has_diagnosis = result != nullptr && result->verdict == Verdict::kFail;
  return has_diagnosis ? fmt::format("{}\n{}", summary, describe_causes(*result)) : summary;
}

std::size_t Gate::failures() const {
  return std::ranges::count_if(rulings, [](const Ruling& one) { return !one.passes(); });
}

std::string Gate::verdict() const {
  const std::size_t due =
      rulings.size() - std::ranges::count(rulings, Status::kLacking, &Ruling::status);
  const std::string casts = fmt::format("{} cast{}", due, due == 1 ? "" : "s");
  if (failures() != 0) return fmt::format("The gate fails on {} of {}", failures(), casts);
  const auto accepted = std::ranges::count(rulings, Status::kAccepted, &Ruling::status);
  return fmt::format("The gate passes: {}{}", casts,
                     accepted == 0 ? "" : fmt::format(", {} with accepted deviations", accepted));
}

std::string Gate::advice() const {
  const auto can_accept = [](const Ruling& one) { return !one.passes() && one.can_be_accepted(); };
  return std::ranges::any_of(rulings, can_accept) ? accept_command : "";
}

std::vector<Ruling> rule_on(const std::vector<Result>& results, const Baseline& baseline) {
  std::map<std::string, Ruling> by_id;
  for (const auto& [id, entry] : baseline)
    by_id[id] = {id, Status::kMissing, "The baseline has it, and this run does not."};
  for (const Result& result : results) {
    auto [status, summary] = judge(result, baseline);
    const auto is_a_part = [&](const Result& other) {
      return !other.is_lacking && other.type == result.type;
    };
    if (status == Status::kLacking && std::ranges::none_of(results, is_a_part)) {
      status = Status::kSkipped;
      summary = fmt::format("{} lacks every part that was to be checked.", result.type);
    }
    by_id[result.id] = {result.id, status, std::move(summary), &result};
  }
  std::vector<Ruling> rulings;
  rulings.reserve(by_id.size());
  for (auto& [id, ruling] : by_id) rulings.push_back(std::move(ruling));
  return rulings;
}

Baseline updated(const Baseline& baseline, const std::vector<Ruling>& rulings) {
  Baseline next = baseline;
  for (const Ruling& ruling : rulings) {
    if (!ruling.can_be_accepted()) continue;
    if (ruling.result == nullptr || ruling.result->is_lacking) {
      next.erase(ruling.id);
      continue;
    }
    Accepted entry = accept(*ruling.result);
    const auto is_unchanged = [&](const auto& old) {
      return behaviour(old.second) == behaviour(entry);
    };
    auto old = baseline.find(ruling.id);
    if (old == baseline.end()) {
      // A cast that was only renamed takes its reason along.
      old = std::ranges::find_if(baseline, [&](const auto& one) {
        return is_unchanged(one) &&
               std::ranges::find(rulings, one.first, &Ruling::id)->result == nullptr;
      });
    }
    if (old != baseline.end()) {
      entry.reason = old->second.reason;
      if (is_unchanged(*old) && entry.rule == old->second.rule && entry.parts == old->second.parts)
        std::tie(entry.causes, entry.mismatches) =
            std::tie(old->second.causes, old->second.mismatches);
    }
    next[ruling.id] = std::move(entry);
  }
  return next;
}

std::string lost_reasons(const Baseline& before, const Baseline& after) {
  std::set<std::string> kept{""};
  for (const auto& [id, entry] : after) kept.insert(entry.reason);
  std::string text;
  for (const auto& [id, entry] : before) {
    if (!kept.contains(entry.reason))
      text += fmt::format("Dropped with {}, its reason: {}\n", id, entry.reason);
  }
  return printable(text);
}

std::string describe(const Gate& gate) {
  Rows passing;
  std::string failing;
  std::size_t failures = 0;
  for (const Ruling& ruling : gate.rulings) {
    if (ruling.status == Status::kLacking) {
      passing.push_back({ruling.id, std::string(kStatusNames[ruling.status])});
    } else if (ruling.passes()) {
      passing.push_back(
          {ruling.id, std::string(kStatusNames[ruling.status]),
           fmt::format("{}, {}", ruling.result->rule.name, coverage_text(*ruling.result)),
           ruling.summary});
    } else {
      failing += failure_line(ruling) +
                 indented(++failures <= kDetailedFailures ? ruling.details() : ruling.summary) +
                 '\n';
    }
  }
  const std::string advice = gate.advice();
  return printable(fmt::format(
      "{}{}{}{}.\n{}", table("<<<<", passing), passing.empty() ? "" : "\n", failing, gate.verdict(),
      advice.empty()
          ? ""
          : fmt::format("If that is intended, accept it and commit the baseline:\n  {}\n",
                        advice)));
}

std::string describe_update(const Gate& gate, const std::string& baseline_file) {
  Rows accepted;
  std::string refused;
  for (const Ruling& ruling : gate.rulings) {
    if (!ruling.can_be_accepted()) {
      refused += failure_line(ruling) + indented(ruling.details()) + '\n';
    } else if (!ruling.passes()) {
      accepted.push_back({ruling.id, std::string(kStatusNames[ruling.status]), ruling.summary});
    }
  }
  return printable(fmt::format(
      "{}{}{}Wrote {}{}.\n", accepted.empty() ? "" : "Accepted:\n", table("<<<", accepted), refused,
      baseline_file,
      refused.empty()
          ? ""
          : ". A cast that did not run to its end cannot be accepted, and keeps its old entry"));
}

}  // namespace castcheck
