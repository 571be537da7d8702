#include "harness/fuzz/instrumented.hpp"

#include "harness/build/compiler_log.hpp"
#include "harness/engine/words.hpp"

namespace castcheck {

std::optional<Instrumented> Instrumented::load(const Cast& cast, const Adapter& adapter,
                                               double timeout) {
  const RunnerProcess runner(cast, adapter, {.timeout_seconds = timeout, .names_lines = true});
  const int type = runner.journal().result_type;
  const std::optional<Subject> subject = type != 0 && is_of_blocks(cast.operation)
                                             ? Subject{cast, adapter, {}}
                                             : subject_of(cast, adapter, type);
  if (!subject) return std::nullopt;
  std::vector<Site> sites = runner.complaints();
  for (Site& site : sites) site.text += ", before the first call";
  return Instrumented{*subject, timeout, sites};
}

std::vector<Flaw> Instrumented::record(const Recording& recording) const {
  const DirectedInputs& inputs = recording.inputs;
  const int padding = subject.cast.from.padding_bits;
  RunnerProcess runner = start({.timeout_seconds = timeout_seconds});
  Journal& journal = runner.journal();
  std::vector<Flaw> flaws;
  for (std::uint64_t first = 0; first < inputs.size(); first += Journal::kValues) {
    const std::size_t count = std::min<std::uint64_t>(Journal::kValues, inputs.size() - first);
    journal.clear();
    while (journal.values < count) journal.add(CASTCHECK_CHUNK, {});
    const auto codes = std::span(journal.inputs).first(journal.values);
    inputs.fill(first, codes.first(count));
    // The last call has no tail either.
    std::ranges::fill(codes.subspan(count), codes[count - 1]);
    for (std::uint64_t& code : codes) code >>= padding;

    const bool is_alive = runner.resume();
    std::ranges::move(runner.flaws(), std::back_inserter(flaws));
    if (!is_alive) break;
    with_word(subject.layout.bytes, [&]<class Raw>(Raw) {
      Raw* raws = recording.raws_as<Raw>() + first;
      const std::uint64_t mask = subject.output_mask();
      for (std::size_t i = 0; i < count; ++i) raws[i] = static_cast<Raw>(journal.raws[i] & mask);
      for (std::size_t i = 0; i < count; ++i) {
        if (journal.faults[i] == Output::Kind::kCode) continue;
        raws[i] = static_cast<Raw>(journal.faults[i]);
        recording.marks[first + i] = Recording::kMisplaced;
      }
    });
  }
  return flaws;
}

void Instrumented::run(std::span<const Call> calls, const RunnerOptions& options,
                       const Inspect& inspect,
                       const std::function<bool(const Flaw&)>& visit) const {
  while (!calls.empty()) {
    RunnerProcess runner = start(options);
    Journal& journal = runner.journal();
    for (bool is_alive = true; is_alive && !calls.empty();) {
      journal.clear();
      for (const auto& [inputs, manner] : calls) {
        if (!journal.has_room(inputs.size())) break;
        std::ranges::copy(inputs, journal.add(inputs.size(), manner).begin());
      }
      is_alive = runner.resume();
      if (!std::ranges::all_of(inspect(runner), visit)) return;
      calls = calls.subspan(journal.finished + (is_alive ? 0 : 1));
    }
  }
}

std::vector<Instrumented> load_builds(const Cast& cast, std::span<const Adapter> adapters,
                                      double timeout_seconds, Result& result) {
  for (const Adapter& adapter : adapters) result.builds.push_back(adapter.info);
  if (const Adapter& main = adapters.front(); !main.exists()) {
    throw Error("the subject does not build with {} and its sanitizers: {}", main.info.compiler,
                with_advice(main.built.error));
  }
  std::vector<Instrumented> builds;
  for (std::size_t i = 0; i < adapters.size() && (i == 0 || !builds.empty()); ++i) {
    if (!adapters[i].exists()) continue;
    const double timeout = cast.timeout_seconds.value_or(timeout_seconds);
    if (const auto build = Instrumented::load(cast, adapters[i], timeout)) {
      builds.push_back(*build);
    } else {
      result.builds[i].unavailable = "needs " + cast.condition;
    }
  }
  return builds;
}

}  // namespace castcheck
