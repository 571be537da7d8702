// Adds up what the workers or the shards of an operation found, alike in any order.
#pragma once

#include <span>

#include "reports/result.hpp"

namespace castcheck {

// Joins it to the one with its cause. The most mismatches come first.
void add_diagnosis(std::vector<Diagnosis>& all, const Diagnosis& more);

// The shares must all have run to the end.
Result merge_operation(std::span<const Result* const> shares);

}  // namespace castcheck
