#include "harness/operations/run_grid.hpp"

#include "generators/directed.hpp"
#include "harness/cast/command.hpp"
#include "harness/operations/merge_operation.hpp"
#include "harness/system/shared_array.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

class GridRun {
 public:
  GridRun(Grid& grid, const Cast& cast, std::span<const Adapter* const> passes, Coverage coverage,
          Coverage usual, const WorkerPool& pool, Result& result)
      : grid_(grid),
        cast_(cast),
        passes_(passes),
        coverage_(coverage),
        usual_(usual),
        pool_(pool),
        result_(result) {}

  void run() {
    result_.directed_version = kDirectedVersion;
    is_preview_ = grid_.has_preview();
    if (is_preview_) {
      if (!completes(0, grid_.units())) return;
      grid_.learn(result_);
      is_preview_ = false;
    }
    const std::uint64_t first = grid_.units() * (cast_.shard.index - 1) / cast_.shard.count;
    const std::uint64_t units = (grid_.units() * cast_.shard.index / cast_.shard.count) - first;
    if (!completes(first, units)) return;
    Ledger total;
    for (const Ledger& ledger : ledgers_) total.merge(ledger);
    if (total.units != units) throw Error("the workers ran {} of {} units", total.units, units);
    conclude(total);
    grid_.conclude(result_);
  }

 private:
  std::optional<Failure> attempt(std::uint64_t first, std::uint64_t units, bool one_by_one) {
    std::ranges::fill(notes_, CallNote{});
    std::ranges::fill(ledgers_, Ledger{});
    return pool_.run(units, [&](Worker& worker) {
      CallNote& note = notes_[worker.index()];
      Calls calls(passes_, worker, note, one_by_one);
      Ledger ledger;
      while (const auto unit = worker.next_unit()) {
        note.unit = first + *unit;
        is_preview_ ? grid_.preview(note.unit, calls) : grid_.run(note.unit, calls, ledger);
        ++ledger.units;
      }
      ledgers_[worker.index()] = ledger;
    });
  }

  // If not, the result tells of the crash or hang.
  bool completes(std::uint64_t first, std::uint64_t units) {
    const auto failure = attempt(first, units, /*one_by_one=*/false);
    if (failure) locate(*failure);
    return !failure;
  }

  PassInfo pass_info(std::size_t pass, const Ledger::Pass& counts) const {
    return {pass == 0 ? "sorted" : "singly", passes_[pass]->info.name, counts.inputs,
            counts.mismatches};
  }

  Example example(const Case& one) const {
    return {{one.number}, {}, one.input_class, one.pass, grid_.word(one)};
  }

  std::string replay_command(const Case& first) const {
    std::vector<std::string> options = grid_.options(first);
    if (coverage_ != usual_) options.emplace_back(coverage_ < usual_ ? "--full" : "--quick");
    return command_text(cast_, "check", result_.rule, options, "");
  }

  void conclude(const Ledger& total) {
    result_.tally = total.tally;
    for (std::size_t pass = 0; pass < passes_.size(); ++pass)
      result_.passes.push_back(pass_info(pass, total.passes[pass]));
    for (const Case& one : total.examples.items()) result_.examples.push_back(example(one));
    for (const auto& [count, firsts] : total.symptoms) {
      for (const Case& first : firsts.items()) {
        const auto [cause, text] =
            first.pass == 0
                ? grid_.symptom(first)
                : std::pair(Cause::kEnvironment,
                            fmt::format("is wrong only with one call per input, in the {} build",
                                        passes_[first.pass]->info.name));
        add_diagnosis(
            result_.diagnosis,
            {cause, count, text, {}, example(first), replay_command(first), {{text, count}}});
      }
    }
    result_.coverage = result_.shard ? Coverage::kShard : coverage_;
    result_.verdict = total.tally.mismatches() == 0 ? Verdict::kPass : Verdict::kFail;
  }

  // Runs the failed unit again, one case to a call. The run stops there, so that case is all that
  // the result counts.
  void locate(Failure failure) {
    CallNote note = notes_[failure.worker];
    if (!note.is_set) throw Error("the adapter {}", failure.text);
    const auto again = attempt(note.unit, 1, /*one_by_one=*/true);
    const bool is_alone = again && notes_[0].is_set;
    if (is_alone) std::tie(failure, note) = std::pair(*again, notes_[0]);
    const int padding = cast_.operation == Operation::kLimits ? 0 : cast_.from.padding_bits;
    const Case fatal{.operands = {note.words[0] >> padding, note.words[1] >> padding}};
    Worded words = grid_.word(fatal);
    const Cause cause = failure.kind == Failure::Kind::kHang ? Cause::kHang : Cause::kCrash;
    words.got = kCauseNames[cause];
    words.got_value = "no result";
    result_.verdict = Verdict::kFail;
    result_.passes = {pass_info(note.pass, {1, 1})};
    result_.examples = {{.worded = words}};
    result_.diagnosis = {{cause,
                          1,
                          fmt::format("the subject {} {} {} ({} build)", failure.text,
                                      is_alone ? "on" : "in a loop that began with", words.input,
                                      result_.passes.front().build),
                          {},
                          result_.examples.front(),
                          replay_command(fatal)}};
    result_.tally[InputClass::kNormal] = {.inputs = 1, .mismatches = 1, .examples = {}};
    result_.tally.digest = mix(mix(note.words[0]) + note.words[1]);
  }

  Grid& grid_;
  const Cast& cast_;
  std::span<const Adapter* const> passes_;
  Coverage coverage_;  // As planned.
  Coverage usual_;
  const WorkerPool& pool_;
  Result& result_;
  bool is_preview_ = false;
  SharedArray<CallNote> notes_{pool_.jobs};
  SharedArray<Ledger> ledgers_{pool_.jobs};
};

}  // namespace

void run_grid(Grid& grid, const Cast& cast, std::span<const Adapter* const> passes,
              Coverage coverage, Coverage usual, const WorkerPool& pool, Result& result) {
  GridRun(grid, cast, passes, coverage, usual, pool, result).run();
}

}  // namespace castcheck
