// Runs the cast's share of a grid in the workers, and writes what they find into a result.
#pragma once

#include "harness/operations/grid.hpp"

namespace castcheck {

// `passes` has the build of each pass, at most Ledger::kMaxPasses. `coverage` is as planned.
void run_grid(Grid& grid, const Cast& cast, std::span<const Adapter* const> passes,
              Coverage coverage, const WorkerPool& pool, Result& result);

}  // namespace castcheck
