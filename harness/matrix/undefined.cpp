#include "harness/matrix/undefined.hpp"

#include <unistd.h>

#include <regex>
#include <set>

#include "harness/fuzz/conclusion.hpp"
#include "harness/fuzz/shrink.hpp"

namespace castcheck {
namespace {

// FILE:LINE. Compilers do not agree on columns.
std::string line_of(const std::string& location) {
  static const std::regex kColumn(R"((:\d+):\d+$)");
  return std::regex_replace(location, kColumn, "$1");
}

// The directed inputs, and for an array each short length, aligned and not.
std::vector<Flaw> flaws_of(const Instrumented& build, const DirectedInputs& directed) {
  std::vector<Flaw> flaws = build.record(Recording(directed, build.subject.layout));
  if (!build.subject.cast.is_array || (!flaws.empty() && flaws.back().is_fatal())) return flaws;
  constexpr std::size_t kLongest = 260;
  std::vector<Call> calls;
  for (std::size_t length = 1; length <= kLongest; ++length) {
    Call call;
    while (call.inputs.size() < length)
      call.inputs.push_back(
          directed.at(mix((length * kLongest) + call.inputs.size()) % directed.size()));
    calls.push_back(call);
    calls.push_back({call.inputs,
                     {static_cast<std::uint8_t>((length % 7) + 1),
                      static_cast<std::uint8_t>((length % 5) + 1)}});
  }
  build.run(calls, {build.timeout_seconds}, &RunnerProcess::flaws,
            [&](const Flaw& flaw) { return !flaws.emplace_back(flaw).is_fatal(); });
  return flaws;
}

std::vector<Site> sanitize(const Matrix::Build& build, const DirectedInputs& directed,
                           double timeout) {
  const std::optional<Instrumented> loaded = Instrumented::load(build.cast, build.adapter, timeout);
  if (!loaded) throw Error("needs {}", build.cast.condition);
  std::vector<Site> sites;
  for (const Flaw& found : flaws_of(*loaded, directed)) {
    const Flaw flaw = shrink(*loaded, found, &RunnerProcess::flaws).value_or(found);
    sites.push_back({flaw.site.location, fmt::format("{}, {}", flaw.site.text,
                                                     occasion_text(build.cast.from, flaw.call))});
  }
  return sites;
}

// The lines that were linked in, as "NAME:LINE". The linker moves what it drops to address 0, from
// where that sequence of rows then counts up to its end, "-".
std::set<std::string> linked_lines(const Built& built) {
  const CommandResult table =
      run_command({"readelf", "--wide", "--debug-dump=decodedline",
                   fmt::format("/proc/{}/fd/{}", getpid(), built.library->number())});
  static const std::regex kRow(R"(^(.*?\S)\s+(\d+|-)\s+(0|0x[0-9a-f]+)(\s.*)?$)");
  std::set<std::string> lines;
  bool is_dropped = false;
  std::smatch row;
  for (const std::string& text : split(table.output, '\n')) {
    if (text.size() > 1024 || !std::regex_match(text, row, kRow)) continue;
    is_dropped = row[2] != "-" && (is_dropped || row[3] == "0");
    if (!is_dropped)
      lines.insert(fmt::format("{}:{}", fs::path(row[1]).filename().string(), row.str(2)));
  }
  if (lines.empty()) throw Error("readelf shows no lines of the subject");
  return lines;
}

// A compiler also warns of code that the cast never calls.
std::vector<Site> puns(const Matrix::Build& build) {
  const Built& built = build.adapter.built;
  if (built.puns.empty() || has_flag(build.cast.source.flags, "-fno-strict-aliasing")) return {};
  const std::set<std::string> linked = linked_lines(built);
  std::vector<Site> sites;
  for (const std::string& location : built.puns) {
    if (!linked.contains(fs::path(line_of(location)).filename())) continue;
    sites.push_back(
        {location,
         "reads an object through a pointer to another type; use std::bit_cast, or memcpy in C"});
  }
  return sites;
}

}  // namespace

void find_undefined(const Cast& cast, std::span<const Matrix::Build> builds, const WorkerPool& pool,
                    Result& result) {
  const DirectedInputs directed = directed_inputs(cast);
  std::vector<const Matrix::Build*> chosen;
  for (const Matrix::Build& build : builds) {
    if (build.cast.source.instruments != Instruments::kNone) chosen.push_back(&build);
  }
  std::vector<std::vector<Site>> sites(chosen.size());
  std::vector<Cell> cells(chosen.size());
  parallel_for(chosen.size(), pool.jobs, [&](std::size_t i) {
    const Matrix::Build& build = *chosen[i];
    cells[i] = {build.compiler.label, build.name, build.adapter.info.unavailable};
    if (!build.adapter.exists()) return;
    try {
      sites[i] = build.name == kPunsVariant ? puns(build)
                                            : sanitize(build, directed, pool.timeout_seconds);
      cells[i].undefined = sites[i].size();
    } catch (const Error& error) {
      cells[i].unavailable = error.what();
    }
  });
  std::ranges::copy(cells, std::back_inserter(result.matrix));

  Diagnosis diagnosis{.cause = Cause::kUndefinedBehaviour,
                      .text = "the language leaves the result open, whatever these builds give"};
  std::set<std::string> seen;
  for (const std::vector<Site>& some : sites) {
    for (const Site& site : some) {
      if (!seen.insert(line_of(site.location)).second) continue;
      diagnosis.sites.push_back(site);
      // Not the line, which any edit above it moves.
      result.tally.variation += mix(1);
    }
  }
  if (diagnosis.sites.empty()) return;
  diagnosis.replay =
      command_text(cast, "check", result.rule, {"--quick", matrix_option(cast)}, cast.domain_text);
  result.diagnosis.push_back(std::move(diagnosis));
  result.verdict = Verdict::kFail;
}

}  // namespace castcheck
