#include "harness/operations/check_operation.hpp"

#include <set>

#include "generators/directed.hpp"
#include "harness/operations/grid.hpp"
#include "harness/operations/merge_operation.hpp"
#include "harness/operations/source.hpp"
#include "harness/system/shared_array.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

using castcheck_operations::Presence;

// Up to this width, an operation on one operand runs on every code.
constexpr int kMaxUnaryBits = 20;

// What each build has, without its code. Empty where it did not build, or the cast's condition is
// false.
std::vector<std::optional<OperationEntry>> inspect(std::span<const Adapter> adapters,
                                                   const WorkerPool& pool) {
  const SharedArray<std::optional<OperationEntry>> found(adapters.size());
  const auto failure = pool.run(1, [&](Worker&) {
    for (std::size_t i = 0; i < adapters.size(); ++i) {
      if (const OperationEntry* entry =
              adapters[i].exists() ? load_operation(adapters[i]) : nullptr)
        found[i] = *entry;
    }
  });
  if (failure) throw Error("while it was loading, before any input, the subject {}", failure->text);
  return {found.begin(), found.end()};
}

void mark_lacking(Result& result) {
  result.verdict = Verdict::kSkipped;
  result.is_lacking = true;
  result.message = "the type lacks it";
}

class Check {
 public:
  Check(const Cast& cast, Coverage coverage, const WorkerPool& pool, Result& result)
      : cast_(cast), coverage_(coverage), pool_(pool), result_(result) {}

  void run(std::span<const Adapter> adapters) {
    if (!load(adapters)) return;
    result_.directed_version = kDirectedVersion;
    grid_ = make_grid();
    is_preview_ = grid_->has_preview();
    if (is_preview_) {
      if (!completes(0, grid_->units())) return;
      grid_->learn(result_);
      is_preview_ = false;
    }
    const std::uint64_t first = grid_->units() * (cast_.shard.index - 1) / cast_.shard.count;
    const std::uint64_t units = (grid_->units() * cast_.shard.index / cast_.shard.count) - first;
    if (!completes(first, units)) return;
    Ledger total;
    for (const Ledger& ledger : ledgers_) total.merge(ledger);
    if (total.units != units) throw Error("the workers ran {} of {} units", total.units, units);
    conclude(total);
  }

 private:
  // False if there is nothing to check. The main build must work, and another runs where it can.
  bool load(std::span<const Adapter> adapters) {
    for (const Adapter& adapter : adapters) result_.builds.push_back(adapter.info);
    const Adapter& main = adapters.front();
    if (!main.exists()) throw Error("the subject does not build: {}", main.built.error);
    const auto entries = inspect(adapters, pool_);
    const auto& entry = entries.front();
    if (!entry) {
      if (cast_.condition.empty()) throw Error("the built subject does not export its adapter");
      result_.verdict = Verdict::kSkipped;
      result_.message = "needs " + cast_.condition;
      return false;
    }
    if (entry->presence == Presence::kUncallable) {
      throw Error(
          "`{}` is declared, but ambiguous, deleted or private. Say how to call it, or with no "
          "code "
          "leave it out: --call {}=CODE, or `calls` in a manifest",
          cast_.code, kOperationNames[cast_.operation]);
    }
    if (entry->presence == Presence::kLacking) {
      mark_lacking(result_);
      return false;
    }
    entry_ = *entry;
    passes_ = {&main};
    for (std::size_t i = 1; i < std::min(adapters.size(), Ledger::kMaxPasses); ++i) {
      if (!adapters[i].exists()) continue;
      const auto& other = entries[i];
      if (other && other->presence == Presence::kPresent) {
        passes_.push_back(&adapters[i]);
      } else {
        result_.builds[i].unavailable = other ? "the type lacks it" : "needs " + cast_.condition;
      }
    }
    if (passes_.size() == 1) passes_.push_back(&main);
    return true;
  }

  std::unique_ptr<Grid> make_grid() const {
    if (cast_.operation == Operation::kLimits) return limits_grid(cast_, entry_.members, result_);
    if (is_comparison(cast_.operation)) return comparison_grid(cast_, coverage_);
    return is_of_one_type(cast_.operation) ? unary_grid(cast_, coverage_)
                                           : complex_grid(cast_, entry_);
  }

  std::optional<Failure> attempt(std::uint64_t first, std::uint64_t units, bool one_by_one) {
    std::ranges::fill(notes_, CallNote{});
    std::ranges::fill(ledgers_, Ledger{});
    return pool_.run(units, [&](Worker& worker) {
      CallNote& note = notes_[worker.index()];
      Calls calls(passes_, worker, note, one_by_one);
      Ledger ledger;
      while (const auto unit = worker.next_unit()) {
        note.unit = first + *unit;
        is_preview_ ? grid_->preview(note.unit, calls) : grid_->run(note.unit, calls, ledger);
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
    return {{one.number}, {}, one.input_class, one.pass, grid_->word(one)};
  }

  std::string replay_command() const {
    if (cast_.command.empty()) return {};
    std::vector<std::string> words = cast_.command;
    if (!is_of_one_type(cast_.operation))
      std::ranges::copy(options_for(result_.rule), std::back_inserter(words));
    if (coverage_ < coverage_of_part(cast_, cast_.slow)) words.emplace_back("--full");
    if (coverage_ > coverage_of_part(cast_, cast_.slow)) words.emplace_back("--quick");
    if (!cast_.command_flags.empty()) words.emplace_back("--");
    std::ranges::copy(cast_.command_flags, std::back_inserter(words));
    return shell_text(words);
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
                ? grid_->symptom(first)
                : std::pair(Cause::kEnvironment,
                            fmt::format("is wrong only with one call per input, in the {} build",
                                        passes_[first.pass]->info.name));
        add_diagnosis(result_.diagnosis,
                      {cause, count, text, {}, example(first), replay_command(), {{text, count}}});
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
    Worded words = grid_->word({.operands = {note.words[0] >> padding, note.words[1] >> padding}});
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
                          replay_command()}};
    result_.tally[InputClass::kNormal] = {.inputs = 1, .mismatches = 1, .examples = {}};
    result_.tally.digest = mix(mix(note.words[0]) + note.words[1]);
  }

  const Cast& cast_;
  Coverage coverage_;  // As planned.
  const WorkerPool& pool_;
  Result& result_;
  OperationEntry entry_{};  // The main build's.
  std::vector<const Adapter*> passes_;
  std::unique_ptr<Grid> grid_;
  bool is_preview_ = false;
  SharedArray<CallNote> notes_{pool_.jobs};
  SharedArray<Ledger> ledgers_{pool_.jobs};
};

void name_part(Result& result, const Cast& cast) {
  result.operation = cast.operation;
  if (cast.part) result.type = cast.part->type;
}

// Of a constructor or a conversion. The builds must agree.
bool is_lacking(const Cast& cast, std::span<const Adapter> adapters, const WorkerPool& pool) {
  if (!cast.part || !cast.part->is_optional || !adapters.front().exists()) return false;
  std::set<Presence> answers;
  for (const auto& entry : inspect(adapters, pool)) {
    if (entry) answers.insert(entry->presence);
  }
  if (answers.size() > 1) throw Error("the type has it in one build, and lacks it in another");
  return answers.contains(Presence::kLacking);
}

}  // namespace

const OperationEntry* load_operation(const Adapter& adapter) {
  using Function = const OperationEntry*();
  auto* entry = reinterpret_cast<Function*>(adapter.built.load(operation_symbol(adapter.symbol)));
  return entry == nullptr ? nullptr : entry();
}

Result blank_part(const Cast& cast, Coverage coverage) {
  Result result = blank_result(cast, coverage);
  name_part(result, cast);
  return result;
}

Coverage coverage_of_part(const Cast& cast, bool directed_only) {
  const int bits = cast.from.bits();
  bool is_exhaustive = bits <= kMaxUnaryBits || cast.operation == Operation::kLimits;
  if (cast.operation == Operation::kCast) return coverage_for(cast, directed_only);
  if (is_comparison(cast.operation)) {
    is_exhaustive = 2 * bits <= (directed_only ? kMaxEnumeratedBits : kF32.bits());
  } else if (!is_of_one_type(cast.operation)) {
    is_exhaustive = !takes_complex(cast.operation) && bits <= kMaxEnumeratedBits &&
                    !cast.conversion().refuses();
  }
  return is_exhaustive ? Coverage::kExhaustive : Coverage::kDirected;
}

Result check_part(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                  const WorkerPool& pool, const std::function<Result()>& check_plain) {
  const auto started = std::chrono::steady_clock::now();
  Result result = blank_part(cast, coverage);
  try {
    if (cast.operation != Operation::kCast) {
      Check(cast, coverage, pool, result).run(adapters);
    } else if (is_lacking(cast, adapters, pool)) {
      mark_lacking(result);
    } else {
      result = check_plain();
      name_part(result, cast);
    }
  } catch (const Error& error) {
    result.message = error.what();
    result.passes.clear();
  }
  result.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  return result;
}

}  // namespace castcheck
