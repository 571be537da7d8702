#include "harness/matrix/undefined.hpp"

#include <regex>
#include <set>

#include "harness/cast/command.hpp"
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
  std::vector<Call> calls{{{directed.at(0)}, {.route = Route::kAfterEmpty}}};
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
  std::vector<Site> sites = loaded->at_start;
  for (const Flaw& found : flaws_of(*loaded, directed)) {
    const Flaw flaw = shrink(*loaded, found, &RunnerProcess::flaws).value_or(found);
    sites.push_back(
        {flaw.site.location,
         fmt::format("{}, {}", flaw.site.text, occasion_text(build.cast.from, flaw.call)),
         flaw.site.source});
  }
  return sites;
}

// The lines that were linked in, as "NAME:LINE". The linker moves what it drops to address 0, from
// where that sequence of rows then counts up to its end, "-".
std::set<std::string> linked_lines(const Built& built) {
  const CommandResult table = run_command(
      {"readelf", "--wide", "--debug-dump=decodedline", path_for_children(*built.library)});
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
  bool allows_puns = false;
  for (const std::string& flag : build.cast.source.flags)
    allows_puns = flag == "-fno-strict-aliasing" || (allows_puns && flag != "-fstrict-aliasing");
  if (built.puns.empty() || allows_puns) return {};
  const std::set<std::string> linked = linked_lines(built);
  std::vector<Site> sites;
  for (const std::string& location : built.puns) {
    const Site site = site_at(
        location, "casts a pointer to one of another type; use std::bit_cast, or memcpy in C");
    // GCC warns of the cast itself, even where only its bytes are copied.
    const bool copies = site.source.find("memcpy") != std::string::npos;
    if (!copies && linked.contains(fs::path(line_of(location)).filename())) sites.push_back(site);
  }
  return sites;
}

}  // namespace

Undefined::Undefined(const Cast& cast, std::span<const Matrix::Build> builds,
                     const WorkerPool& pool)
    : cast_(cast) {
  const DirectedInputs directed = directed_inputs(cast);
  std::vector<const Matrix::Build*> chosen;
  for (const Matrix::Build& build : builds) {
    if (build.cast.source.instruments != Instruments::kNone) chosen.push_back(&build);
  }
  sites_.resize(chosen.size());
  cells_.resize(chosen.size());
  parallel_for(chosen.size(), pool.jobs, [&](std::size_t i) {
    const Matrix::Build& build = *chosen[i];
    cells_[i] = {build.compiler.label, build.name, build.adapter.info.unavailable};
    if (!build.adapter.exists()) return;
    if (build.name == kPunsVariant) {
      sites_[i] = puns(build);
    } else {
      try {
        sites_[i] = sanitize(build, directed, pool.timeout_seconds);
      } catch (const BadStart& start) {
        sites_[i] = {start.site};
      } catch (const Error& error) {
        cells_[i].unavailable = error.what();  // An old sanitizer may not start on a new kernel.
      }
    }
    cells_[i].undefined = sites_[i].size();
  });
}

void Undefined::add_to(Result& result) const {
  std::ranges::copy(cells_, std::back_inserter(result.matrix));
  for (const std::vector<Site>& some : sites_) {
    for (const Site& site : some) {
      add_undefined(site, result);
      result.diagnosis.back().replay = command_text(
          cast_, "check", result.rule, {"--quick", matrix_option(cast_)}, cast_.domain_text);
    }
  }
}

}  // namespace castcheck
