// A few of the directed inputs, for where each costs thousands of calls. They are spread over the
// regions in which a conversion takes different paths, in both signs: zero; far below the target's
// least value, and just below it; its subnormal and normal ranges; the gap above its largest value,
// and beyond; infinity; NaN. A change to the set must raise kDirectedVersion.
#pragma once

#include "generators/directed.hpp"

namespace castcheck {

// Ascending: about `count` of the inputs, or all. The ends of every region are among them. The
// source is a floating format, with any scale already applied.
std::vector<std::uint64_t> spread_inputs(const DirectedInputs& inputs, const Format& from,
                                         const Format& to, std::uint64_t count);

}  // namespace castcheck
