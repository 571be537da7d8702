// Runs the cast's share of a grid in the workers, and writes what they find into a result.
#pragma once

#include "harness/operations/grid.hpp"

namespace castcheck {

// `passes` has the build of each pass, at most Ledger::kMaxPasses. `coverage` is as planned, and
// `usual` as it would be with neither --quick nor --full.
void run_grid(Grid& grid, const Cast& cast, std::span<const Adapter* const> passes,
              Coverage coverage, Coverage usual, const WorkerPool& pool, Result& result);

}  // namespace castcheck
