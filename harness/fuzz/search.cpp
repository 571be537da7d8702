#include "harness/fuzz/search.hpp"

#include <mutex>
#include <numeric>

#include "harness/system/stopwatch.hpp"
#include "oracles/numbers.hpp"
#include "reports/progress.hpp"

namespace castcheck {

std::optional<Flaw> search(std::span<const Searched> builds, const fs::path& corpus,
                           const FuzzOptions& options, FuzzInfo& info) {
  const Stopwatch whole;
  // With fewer jobs than builds, the builds take turns.
  const std::size_t rounds = (builds.size() + options.jobs - 1) / options.jobs;
  std::mutex mutex;
  std::optional<Flaw> found;
  std::atomic<bool> stops = false;
  Progress progress(1);

  const auto search_in = [&](std::size_t build, std::uint64_t seed) {
    const Searched& searched = builds[build];
    const Stopwatch turn;
    RunnerProcess runner = searched.build.start({.timeout_seconds = searched.build.timeout_seconds,
                                                 .corpus = corpus,
                                                 .seed = seed,
                                                 .repeats_plainly = searched.repeats_plainly});
    Journal& journal = runner.journal();
    while (!stops && turn.seconds() < options.seconds / static_cast<double>(rounds)) {
      journal.clear();
      runner.resume();
      const std::vector<Flaw> flaws = searched.inspect(runner);
      const std::scoped_lock lock(mutex);
      info.conversions += journal.values;
      info.guided_runs += std::exchange(journal.guided_runs, 0);
      if (!flaws.empty() && !stops.exchange(true)) (found = flaws.front())->build = build;
      progress.relabel(fmt::format("{} conversions of {}", count_text(info.conversions),
                                   searched.build.subject.cast.id()));
      progress.update(whole.seconds() / options.seconds);
    }
  };
  parallel_for(rounds * options.jobs, options.jobs, [&](std::size_t task) {
    try {
      if (!stops) search_in(task % builds.size(), mix(options.seed) + task);
    } catch (...) {
      stops = true;
      throw;
    }
  });
  info.search_seconds = whole.seconds();
  info.corpus = std::distance(fs::directory_iterator(corpus), {});
  return found;
}

}  // namespace castcheck
