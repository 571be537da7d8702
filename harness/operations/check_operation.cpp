#include "harness/operations/check_operation.hpp"

#include <set>

#include "harness/build/operations_source.hpp"
#include "harness/operations/passes.hpp"
#include "harness/operations/run_grid.hpp"
#include "harness/system/shared_array.hpp"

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

class Check {
 public:
  Check(const Cast& cast, Coverage coverage, const WorkerPool& pool, Result& result)
      : cast_(cast), coverage_(coverage), pool_(pool), result_(result) {}

  void run(std::span<const Adapter> adapters) {
    if (!load(adapters)) return;
    run_grid(*make_grid(), cast_, passes_, coverage_, operation_coverage(cast_, is_slow(cast_)),
             pool_, result_);
  }

 private:
  // False if there is nothing to check.
  bool load(std::span<const Adapter> adapters) {
    require_main_build(adapters, "", result_);
    const auto entries = inspect(adapters, pool_);
    const auto& entry = entries.front();
    if (entry && entry->presence == Presence::kUncallable) {
      throw Error(
          "`{}` is declared, but ambiguous, deleted or private. Say how to call it, or with no "
          "code leave it out: --call {}=CODE, or `calls` in a manifest",
          cast_.code, kOperationNames[cast_.operation]);
    }
    if (entry && entry->presence == Presence::kLacking) {
      mark_lacking(result_);
      return false;
    }
    entry_ = entry.value_or(OperationEntry{});
    const auto has_cast = [&](std::size_t i) {
      const auto& one = entries[i];
      const bool is_present = one && one->presence == Presence::kPresent;
      if (one && !is_present) result_.builds[i].unavailable = "the type lacks it";
      return is_present;
    };
    passes_ = choose_passes(cast_, adapters, has_cast, result_);
    return !passes_.empty();
  }

  std::unique_ptr<Grid> make_grid() const {
    if (cast_.operation == Operation::kLimits) return limits_grid(cast_, entry_.members, result_);
    if (is_comparison(cast_.operation)) return comparison_grid(cast_, coverage_);
    return is_of_one_type(cast_.operation) ? unary_grid(cast_, coverage_)
                                           : complex_grid(cast_, entry_);
  }

  const Cast& cast_;
  Coverage coverage_;  // As planned.
  const WorkerPool& pool_;
  Result& result_;
  OperationEntry entry_{};  // The main build's.
  std::vector<const Adapter*> passes_;
};

}  // namespace

const OperationEntry* load_operation(const Adapter& adapter) {
  using Function = const OperationEntry*();
  auto* entry = reinterpret_cast<Function*>(adapter.built.load(operation_symbol(adapter.symbol)));
  return entry == nullptr ? nullptr : entry();
}

Coverage operation_coverage(const Cast& cast, bool directed_only) {
  const int bits = cast.from.bits();
  bool is_exhaustive = bits <= kMaxUnaryBits || cast.operation == Operation::kLimits;
  if (is_comparison(cast.operation)) {
    is_exhaustive = 2 * bits <= (directed_only ? kMaxEnumeratedBits : kF32.bits());
  } else if (!is_of_one_type(cast.operation)) {
    is_exhaustive = !takes_complex(cast.operation) && bits <= kMaxEnumeratedBits &&
                    !cast.conversion().refuses();
  }
  return is_exhaustive ? Coverage::kExhaustive : Coverage::kDirected;
}

void check_operation(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                     const WorkerPool& pool, Result& result) {
  Check(cast, coverage, pool, result).run(adapters);
}

bool is_lacking(const Cast& cast, std::span<const Adapter> adapters, const WorkerPool& pool) {
  if (!cast.part || !cast.part->is_optional || !adapters.front().exists()) return false;
  std::set<Presence> answers;
  for (const auto& entry : inspect(adapters, pool)) {
    if (entry) answers.insert(entry->presence);
  }
  if (answers.size() > 1) throw Error("the type has it in one build, and lacks it in another");
  return answers.contains(Presence::kLacking);
}

void mark_lacking(Result& result) {
  result.verdict = Verdict::kSkipped;
  result.is_lacking = true;
  result.message = "the type lacks it";
}

}  // namespace castcheck
