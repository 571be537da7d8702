#include "harness/blocks/check_blocks.hpp"

#include "harness/blocks/probes.hpp"
#include "harness/build/compiler_log.hpp"
#include "harness/build/operations_source.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/operations/run_grid.hpp"
#include "harness/system/shared_array.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// Only a worker may call this. Null where the cast's condition is false.
BlockFunction* load_block_function(const Adapter& adapter) {
  return reinterpret_cast<BlockFunction*>(adapter.built.load(block_symbol(adapter.symbol)));
}

BlockSubject native_subject(Calls& calls, std::size_t pass) {
  return {[function = load_block_function(calls.adapter(pass))](
              const BlockArrays& arrays, std::size_t length) { arrays.pass_to(function, length); }};
}

// The main build must work, and another runs where it can. None if the cast is skipped.
std::vector<const Adapter*> native_passes(const Cast& cast, std::span<const Adapter> adapters,
                                          const WorkerPool& pool, Result& result) {
  for (const Adapter& adapter : adapters) result.builds.push_back(adapter.info);
  if (const Adapter& main = adapters.front(); !main.exists()) {
    const std::string convention = fmt::format(
        "`in` is a {}*, `scales` a uint8_t*, `out` a {}*, `n` counts elements, and `tensor_scale` "
        "is a float",
        element_type(cast.from), element_type(cast.to));
    throw Error("the subject does not build: {}", with_advice(main.built.error, convention));
  }
  const SharedArray<bool> exports(adapters.size());
  const auto failure = pool.run(1, [&](Worker&) {
    for (std::size_t i = 0; i < adapters.size(); ++i)
      exports[i] = adapters[i].exists() && load_block_function(adapters[i]) != nullptr;
  });
  if (failure) throw Error("while it was loading, before any input, the subject {}", failure->text);
  if (!exports[0]) {
    if (cast.condition.empty()) throw Error("the built subject does not export its adapter");
    return {};
  }
  std::vector<const Adapter*> passes;
  for (std::size_t i = 0; i < std::min(adapters.size(), Ledger::kMaxPasses); ++i) {
    if (exports[i]) passes.push_back(&adapters[i]);
    if (!exports[i] && adapters[i].exists())
      result.builds[i].unavailable = "needs " + cast.condition;
  }
  if (passes.size() == 1) passes.push_back(passes.front());
  return passes;
}

}  // namespace

Coverage label_of_blocks(const Cast& cast, Coverage planned) {
  const bool can_be_whole = cast.operation == Operation::kDequantise && !takes_tensor_scale(cast);
  return can_be_whole ? planned : Coverage::kDirected;
}

void run_block_passes(const Cast& cast, const std::vector<const Adapter*>& passes,
                      const LoadBlockSubject& load, Coverage planned, const WorkerPool& pool,
                      Result& result) {
  if (passes.empty()) {
    result.verdict = Verdict::kSkipped;
    result.message = "needs " + cast.condition;
    return;
  }
  run_grid(*block_grid(cast, planned, load), cast, passes, planned, block_effort(is_slow(cast)),
           pool, result);
}

void check_blocks(const Cast& cast, std::span<const Adapter> adapters, Coverage planned,
                  const WorkerPool& pool, Result& result) {
  if (result.shard) result.shard->whole = label_of_blocks(cast, planned);
  run_block_passes(cast, native_passes(cast, adapters, pool, result), native_subject, planned, pool,
                   result);
}

}  // namespace castcheck
