// The inputs and calls for a subject whose calls are dear, and whose every new length is dearer.
#pragma once

#include <cstdint>
#include <vector>

#include "generators/shuffle.hpp"
#include "oracles/judge.hpp"

namespace castcheck {

// Inputs for a first call, which tells the result's type: 1, and the ends of the domain.
std::vector<std::uint64_t> plain_inputs(const Format& from, const Domain& domain);

// In place of Shuffle::calls(). The first batches, which draw on the whole set, are cut into the
// same few lengths, and the rest stay whole.
std::vector<Shuffle::Call> few_calls(std::uint64_t batch);

// About a thousand positions to run one at a time, ascending. They lie on both sides of each change
// of class and of each step of an 8-bit target, or of 256 steps of a wider one; others are seeded.
std::vector<std::uint64_t> few_positions(const DirectedInputs& inputs,
                                         const Conversion& conversion);

}  // namespace castcheck
