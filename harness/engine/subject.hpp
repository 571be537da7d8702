// A built adapter or a callback, whose result type is known and usable.
#pragma once

#include <optional>

#include "harness/adapter/abi.h"
#include "harness/build/adapters.hpp"
#include "harness/engine/callback.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {

struct Subject {
  const Cast& cast;
  const Adapter& adapter;
  Layout layout;

  bool on_gpu() const { return cast.source.device == Device::kGpu; }
  Callback* callback() const { return adapter.callback.get(); }  // Null for a built adapter.
  // Clears the bits of a raw output that do not count: the padding of a tf32 word.
  std::uint64_t output_mask() const {
    return layout.kind == Layout::Kind::kCode ? ~low_bits(cast.to.padding_bits) : low_bits(64);
  }
  // Only a worker may call this: it runs the subject's static initialisers. Empty for a callback.
  const castcheck_entry& load() const;
};

// Loads the adapter in a worker and asks for its result type. Empty where the cast's condition is
// false. Throws Error if it does not load, or its type is unusable.
std::optional<Subject> inspect(const Cast& cast, const Adapter& adapter, const WorkerPool& pool);
// The same, for a result type that is known.
std::optional<Subject> subject_of(const Cast& cast, const Adapter& adapter, int type);
// The same, from inside a worker.
std::optional<Subject> inspect_here(const Cast& cast, const Adapter& adapter);

}  // namespace castcheck
