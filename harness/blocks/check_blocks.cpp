#include "harness/blocks/check_blocks.hpp"

#include "harness/blocks/probes.hpp"
#include "harness/build/operations_source.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/operations/passes.hpp"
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

// None if the cast is skipped.
std::vector<const Adapter*> native_passes(const Cast& cast, std::span<const Adapter> adapters,
                                          const WorkerPool& pool, Result& result) {
  const std::string convention = fmt::format(
      "`in` is a {}*, `scales` a uint8_t*, `out` a {}*, `n` counts elements, and `tensor_scale` "
      "is a float",
      element_type(cast.from), element_type(cast.to));
  require_main_build(adapters, convention, result);
  const SharedArray<bool> exports(adapters.size());
  const auto failure = pool.run(1, [&](Worker&) {
    for (std::size_t i = 0; i < adapters.size(); ++i)
      exports[i] = adapters[i].exists() && load_block_function(adapters[i]) != nullptr;
  });
  if (failure) throw Error("while it was loading, before any input, the subject {}", failure->text);
  return choose_passes(cast, adapters, [&](std::size_t i) { return exports[i]; }, result);
}

}  // namespace

Coverage label_of_blocks(const Cast& cast, Coverage planned) {
  const bool can_be_whole = cast.operation == Operation::kDequantise && !takes_tensor_scale(cast);
  return can_be_whole ? planned : Coverage::kDirected;
}

void run_block_passes(const Cast& cast, const std::vector<const Adapter*>& passes,
                      const LoadBlockSubject& load, Coverage planned, const WorkerPool& pool,
                      Result& result) {
  if (passes.empty()) return;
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
