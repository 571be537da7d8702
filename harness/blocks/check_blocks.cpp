#include "harness/blocks/check_blocks.hpp"

#include "harness/blocks/block_grid.hpp"
#include "harness/blocks/probes.hpp"
#include "harness/blocks/python_subject.hpp"
#include "harness/operations/check_operation.hpp"
#include "harness/operations/run_grid.hpp"
#include "harness/system/shared_array.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

constexpr std::string_view kBlockFunction = R"(
CASTCHECK_EXPORT void {symbol}(void* castcheck_in, uint8_t* scales, void* castcheck_out, size_t n, float tensor_scale) {{
  {input}* in = ({input}*)castcheck_in;
  {output}* out = ({output}*)castcheck_out;
  (void)in, (void)scales, (void)out, (void)n, (void)tensor_scale;
#line 1 "--array"
{code}
#line 1 "the adapter"
  ;
}}
)";

// Only a worker may call this. Null where the cast's condition is false.
BlockFunction* load_block_function(const Adapter& adapter) {
  return reinterpret_cast<BlockFunction*>(adapter.built.load(adapter.symbol + kBlockSuffix));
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
    throw Error(
        "the subject does not build: {}\n  `in` is a {}*, `scales` a uint8_t*, `out` a {}*, `n` "
        "counts elements, and `tensor_scale` is a float",
        main.built.error, element_type(cast.from), element_type(cast.to));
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

void run_passes(const Cast& cast, const std::vector<const Adapter*>& passes,
                const LoadBlockSubject& load, Coverage planned, const WorkerPool& pool,
                Result& result) {
  if (passes.empty()) {
    result.verdict = Verdict::kSkipped;
    result.message = "needs " + cast.condition;
    return;
  }
  run_grid(*block_grid(cast, planned, load), cast, passes, planned, pool, result);
}

}  // namespace

Coverage label_of_blocks(const Cast& cast, Coverage planned) {
  const bool can_be_whole = cast.operation == Operation::kDequantise && !takes_tensor_scale(cast);
  return can_be_whole ? planned : Coverage::kDirected;
}

void check_blocks(const Cast& cast, std::span<const Adapter> adapters, Coverage planned,
                  const WorkerPool& pool, Result& result) {
  if (result.shard) result.shard->whole = label_of_blocks(cast, planned);
  run_passes(cast, native_passes(cast, adapters, pool, result), native_subject, planned, pool,
             result);
}

Result check_python_blocks(const Cast& cast, python::Servers& servers, Coverage planned,
                           const WorkerPool& pool) {
  return checked_part(cast, label_of_blocks(cast, planned), [&](Result& result) {
    Adapter adapter;
    std::vector<const Adapter*> passes;
    if (try_python_blocks(cast, servers, pool)) passes.push_back(&adapter);
    result.builds = {adapter.info = servers.build()};
    if (result.shard) result.shard->sources = servers.sources();
    const auto load = [&](Calls& calls, std::size_t) {
      return python_block_subject(cast, servers, calls.worker().index());
    };
    run_passes(cast, passes, load, planned, servers.serving(pool), result);
  });
}

std::string block_source(const Cast& cast, const std::string& entry_symbol) {
  using fmt::arg;
  return fmt::format(kBlockFunction, arg("symbol", entry_symbol + kBlockSuffix),
                     arg("input", element_type(cast.from)), arg("output", element_type(cast.to)),
                     arg("code", cast.code));
}

}  // namespace castcheck
