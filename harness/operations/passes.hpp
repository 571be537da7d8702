// Chooses the builds for a grid's passes. The main build must work, and another runs where it can.
#pragma once

#include "harness/build/compiler_log.hpp"
#include "harness/operations/ledger.hpp"

namespace castcheck {

// Lists the builds in the result. `convention` is what the subject is given.
inline void require_main_build(std::span<const Adapter> adapters, const std::string& convention,
                               Result& result) {
  for (const Adapter& adapter : adapters) result.builds.push_back(adapter.info);
  if (const Adapter& main = adapters.front(); !main.exists())
    throw Error("the subject does not build: {}", with_advice(main.built.error, convention));
}

inline void skip_for_condition(const Cast& cast, Result& result) {
  result.verdict = Verdict::kSkipped;
  result.message = "needs " + cast.condition;
}

// `has_cast` takes the index of a build that exists. With no passes, the result is skipped.
inline std::vector<const Adapter*> choose_passes(const Cast& cast,
                                                 std::span<const Adapter> adapters,
                                                 const std::function<bool(std::size_t)>& has_cast,
                                                 Result& result) {
  const Adapter& main = adapters.front();
  if (!has_cast(0)) {
    if (cast.condition.empty()) throw Error("the built subject does not export its adapter");
    skip_for_condition(cast, result);
    return {};
  }
  std::vector<const Adapter*> passes{&main};
  for (std::size_t i = 1; i < std::min(adapters.size(), Ledger::kMaxPasses); ++i) {
    if (!adapters[i].exists()) continue;
    if (has_cast(i)) {
      passes.push_back(&adapters[i]);
    } else if (result.builds[i].unavailable.empty()) {
      result.builds[i].unavailable = "needs " + cast.condition;
    }
  }
  if (passes.size() == 1 && !main.callback) passes.push_back(&main);
  return passes;
}

}  // namespace castcheck
