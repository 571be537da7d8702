// Runs every pass of one cast, and sums them up in a result.
#pragma once

#include <span>

#include "harness/build/adapters.hpp"
#include "harness/engine/caller.hpp"

namespace castcheck {

// A result that names the cast and has no findings yet.
Result blank_result(const Cast& cast, Coverage coverage);

// Whether only a full run takes every input: the manifest says so, or the subject has to throw,
// which costs microseconds, from a source of 32 bits.
bool is_slow(const Cast& cast);

// Exhaustive is possible up to 32 source bits, and up to 16 it is what directed means.
Coverage coverage_for(const Cast& cast, bool directed_only);

DirectedInputs directed_inputs(const Cast& cast);

// One more pass over the directed inputs, which fills in a cell of the matrix.
struct Trial {
  Adapter adapter;
  Style style = Style::kWhole;
  Cell cell;
};

// Whatever goes wrong with this cast is in the result; only Interrupted is thrown.
Result check_cast(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                  const WorkerPool& pool, std::span<const Trial> trials = {});

}  // namespace castcheck
