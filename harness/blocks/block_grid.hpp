// The calls of a block check as a grid: the directed ones, the further ones, and the maxima.
#pragma once

#include "harness/blocks/caller.hpp"
#include "harness/operations/grid.hpp"

namespace castcheck {

// Runs in a worker.
using LoadBlockSubject = std::function<BlockSubject(Calls&, std::size_t pass)>;

std::unique_ptr<Grid> block_grid(const Cast& cast, Coverage planned, LoadBlockSubject load);

}  // namespace castcheck
