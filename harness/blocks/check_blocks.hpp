// Checks a quantiser or a dequantiser of a block format.
#pragma once

#include <span>

#include "harness/blocks/block_grid.hpp"
#include "harness/build/adapters.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {

// How hard to try: kExhaustive stands for a full run.
inline Coverage block_effort(bool directed_only) {
  return directed_only ? Coverage::kDirected : Coverage::kExhaustive;
}
// What comes of that. Only a dequantiser can be exhaustive: a quantiser has too many blocks.
Coverage label_of_blocks(const Cast& cast, Coverage planned);

// Planned as exhaustive, it runs all that it has. Throws Error if it cannot check.
void check_blocks(const Cast& cast, std::span<const Adapter> adapters, Coverage planned,
                  const WorkerPool& pool, Result& result);

// The same for a subject that `load` makes of each pass's build. There may be none.
void run_block_passes(const Cast& cast, const std::vector<const Adapter*>& passes,
                      const LoadBlockSubject& load, Coverage planned, const WorkerPool& pool,
                      Result& result);

}  // namespace castcheck
