#include "harness/fuzz/runner_process.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <regex>

#include "harness/blocks/arrays.hpp"
#include "harness/blocks/probes.hpp"
#include "harness/build/operations_source.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kMemoryLimitMb = 2048;
constexpr double kStartupSeconds = 10;
constexpr auto kTick = 2ms;

std::string text_of(const Journal::Text& text) {
  return {text.data(), strnlen(text.data(), text.size())};
}

std::shared_ptr<Journal> open_journal(const FileDescriptor& memory, const Cast& cast,
                                      const Adapter& adapter, const RunnerOptions& options) {
  void* mapped =
      ftruncate(memory.number(), sizeof(Journal)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED, memory.number(), 0);
  if (mapped == MAP_FAILED) throw Error("cannot share memory: {}", std::strerror(errno));
  std::shared_ptr<Journal> journal(static_cast<Journal*>(mapped),
                                   [](Journal* own) { munmap(own, sizeof *own); });
  sem_init(&journal->runners_turn, 1, 0);
  sem_init(&journal->judges_turn, 1, 0);
  journal->from = scaled(call_format(cast), cast.rules.front().rule);
  journal->refuses = cast.conversion().refuses();
  journal->to = cast.to;
  journal->is_array = cast.is_array;
  for (const CodeRange& range : call_domain(cast)) journal->domain.at(journal->ranges++) = range;
  journal->seed = options.seed;
  journal->repeats_plainly = options.repeats_plainly;
  if (is_of_blocks(cast.operation)) journal->blocks = fuzzed_claim(cast, 0);
  const std::string symbol =
      journal->is_of_blocks() ? block_symbol(adapter.symbol) : adapter.symbol;
  symbol.copy(journal->entry_symbol.data(), sizeof(Journal::Text) - 1);
  cast.source.exported.symbol.copy(journal->exported_symbol.data(), sizeof(Journal::Text) - 1);
  return journal;
}

Child start(const Adapter& adapter, const FileDescriptor& memory, const RunnerOptions& options) {
  std::vector<std::string> command{path_for_children(*adapter.built.library),
                                   path_for_children(memory)};
  if (!options.corpus.empty()) {
    // castcheck watches for hangs, and AddressSanitizer for the rest. A seed of 0 would be random.
    command.insert(
        command.end(),
        {options.corpus, fmt::format("-seed={}", (options.seed % 0x7fffffff) + 1),
         "-use_value_profile=1", "-max_len=32", "-timeout=0", "-rss_limit_mb=0", "-detect_leaks=0",
         "-handle_abrt=0", "-handle_fpe=0", "-handle_ill=0", "-handle_bus=0", "-handle_segv=0",
         "-verbosity=0", "-print_funcs=0", "-exact_artifact_path=/dev/null"});
  }
  // A clang may come without its own symbolizer, and addr2line comes with the linker.
  const std::string common = fmt::format(
      "symbolize={:d}:external_symbolizer_path='{}':color=never:stack_trace_format='#%n %S'",
      options.names_lines, find_program("addr2line").string());
  return Child::spawn(
      command,
      {fmt::format(
           "ASAN_OPTIONS={0}:detect_leaks=0:handle_abort=1:handle_sigill=1:handle_sigtrap=1:"
           "detect_odr_violation=0:max_allocation_size_mb={1}:hard_rss_limit_mb={1}",
           common, kMemoryLimitMb),
       "UBSAN_OPTIONS=" + common, "LSAN_OPTIONS=", "DEBUGINFOD_URLS="});
}

// The first frame of a sanitizer's stack trace that lies in the user's sources.
std::string location_in(const std::string& log) {
  static const std::regex kFrame(R"(^#\d+ (.+:[1-9]\d*)$)");
  static const std::regex kForeign(
      R"(libsanitizer/|compiler-rt/|sysdeps/|csu/|nptl/|stdlib/|assert/|/include/c\+\+/|/bits/|-gnu/include/|/lib/clang/)");
  std::smatch match;
  for (const std::string& line : split(log, '\n')) {
    if (line.size() < 4096 && std::regex_match(line, match, kFrame) &&
        !std::regex_search(line, kForeign))
      return match[1];
  }
  return {};
}

// The word after `mark`.
std::string word_after(const std::string& text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string::npos) return {};
  const std::size_t start = at + mark.size();
  return text.substr(start, text.find_first_of(" \n", start) - start);
}

}  // namespace

Site site_at(const std::string& location, const std::string& text) {
  static const std::regex kParts(R"((.*?):(\d{1,9})(:\d+)?)");
  std::smatch parts;
  if (!std::regex_match(location, parts, kParts)) return {location, text, text};
  const fs::path file = parts.str(1);
  std::ifstream lines(file);
  std::string line;
  for (int number = std::stoi(parts[2]); number > 0; --number) std::getline(lines, line);
  std::erase_if(line, [](char c) { return c == '\r' || c == '\t'; });
  return {location, text, fmt::format("{}: {:.200}", file.filename().string(), trimmed(line))};
}

RunnerProcess::RunnerProcess(const Cast& cast, const Adapter& adapter, const RunnerOptions& options,
                             const ForkRunner& fork)
    : options_(options),
      memory_(memfd_create("castcheck", MFD_CLOEXEC)),
      journal_(open_journal(memory_, cast, adapter, options)),
      child_(fork ? fork(*journal_, !options.corpus.empty()) : start(adapter, memory_, options)) {
  if (!wait(kStartupSeconds + options.timeout_seconds)) {
    const Flaw end = death();
    if (end.kind == Flaw::Kind::kBadAccess) throw BadStart(end.site);
    throw Error("while it was loading, before any input, the subject {}", end.site.text);
  }
  const auto& [library, symbol] = cast.source.exported;
  std::error_code ignored;
  if (!library.empty() && !fs::equivalent(text_of(journal_->exporter), library, ignored))
    throw Error("the call does not reach {} in '{}'", symbol, library);
}

bool RunnerProcess::resume() {
  sem_post(&journal_->runners_turn);
  const bool is_alive = wait(options_.timeout_seconds);
  if (is_alive) return true;
  if (journal_->calls == 0) throw Error("outside any call, the subject {}", death().site.text);
  // A thread of its own watches the memory, and may strike between calls.
  journal_->finished = std::min(journal_->finished, journal_->calls - 1);
  return false;
}

bool RunnerProcess::wait(double timeout_seconds) {
  std::uint64_t beats = journal_->beats;
  // Counting ticks leaves out the time for which the whole run was suspended.
  for (std::chrono::duration<double> silence{}; !child_.status(); silence += kTick) {
    const auto due = (Clock::now() + kTick).time_since_epoch();
    const timespec until{due / 1s, (due % 1s) / 1ns};
    const bool is_back = sem_clockwait(&journal_->judges_turn, CLOCK_MONOTONIC, &until) == 0;
    Child::wait_for_any({&child_, 1}, 0ms);
    if (is_back) return true;
    const std::uint64_t now = journal_->beats;
    if (std::exchange(beats, now) != now) silence = {};
    if (silence.count() <= timeout_seconds) continue;
    hung_ = !child_.status();
    child_.stop();
  }
  return false;
}

Call RunnerProcess::call(std::size_t index) const {
  const auto& [first, length, manner] = journal_->entries.at(index);
  const auto inputs = std::span(journal_->inputs).subspan(first, length);
  return {{inputs.begin(), inputs.end()}, manner};
}

std::vector<Site> RunnerProcess::complaints() const {
  std::vector<Site> sites;
  for (const auto& one : std::span(journal_->complaints.items).first(journal_->complaints.count)) {
    std::string text = text_of(one.text);
    text.replace(0, 1, lower_case(text.substr(0, 1)));
    sites.push_back(site_at(text_of(one.location), text));
  }
  return sites;
}

std::vector<Flaw> RunnerProcess::flaws() const {
  std::vector<Flaw> flaws;
  for (const Site& site : complaints()) {
    const std::size_t index = journal_->complaints.items[flaws.size()].call;
    flaws.push_back({.kind = Flaw::Kind::kUndefined,
                     .call = call(index),
                     .site = site,
                     .cause = Cause::kUndefinedBehaviour,
                     .serial = index});
  }
  if (journal_->finished < journal_->calls) {
    Flaw& last = flaws.emplace_back(death());
    last.call = call(last.serial = journal_->finished);
  }
  return flaws;
}

Flaw RunnerProcess::death() const {
  const auto ending = [](Flaw::Kind kind, Cause cause, Output::Kind got, const Site& site) {
    return Flaw{
        .kind = kind, .got = {0, got}, .site = site_at(site.location, site.text), .cause = cause};
  };
  if (hung_) {
    return ending(Flaw::Kind::kHang, Cause::kHang, Output::Kind::kHang,
                  {"", fmt::format("made no progress for {} s", options_.timeout_seconds)});
  }
  const std::string& output = child_.output();
  const std::size_t start = std::min(output.rfind("ERROR: AddressSanitizer"), output.size());
  const std::string report = output.substr(start);
  const auto crash = [&](const std::string& text) {
    return ending(Flaw::Kind::kCrash, Cause::kCrash, Output::Kind::kCrash,
                  {location_in(report), text});
  };
  const std::string what = word_after(report, "SUMMARY: AddressSanitizer: ");
  if (output.find("rss limit exhausted") != std::string::npos || what == "out-of-memory" ||
      what == "allocation-size-too-big") {
    return crash(fmt::format("asked for more than {} MB of memory", kMemoryLimitMb));
  }
  if (what.empty()) {
    return crash(output.find("fuzz target exited") == std::string::npos ? describe_end(child_)
                                                                        : "exited");
  }
  if (what != lower_case(what)) return crash("crashed with SIG" + what);

  const std::uintptr_t address =
      std::strtoull(word_after(report, "on address ").c_str(), nullptr, 16);
  const auto [begin, end] = journal_->arrays;
  if (address < begin || address >= end) {
    return ending(Flaw::Kind::kBadAccess, Cause::kUndefinedBehaviour, Output::Kind::kCrash,
                  {location_in(report), "AddressSanitizer reports " + what});
  }
  const bool writes = report.find("\nWRITE of size") != std::string::npos;
  return ending(
      Flaw::Kind::kOutside, Cause::kPosition,
      writes ? Output::Kind::kOverrun : Output::Kind::kCrash,
      {location_in(report), fmt::format("{} outside `{}`", writes ? "writes" : "reads",
                                        address < begin + ((end - begin) / 2) ? "in" : "out")});
}

}  // namespace castcheck
