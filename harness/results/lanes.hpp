#pragma once

#include <vector>

#include "reports/result.hpp"

namespace castcheck {

// The lanes of a packed form are one function, so they must follow one rule. Where none was given,
// a lane that passes by another rule than lane 0 becomes an error.
void require_one_rule_for_lanes(std::vector<Result>& results);

}  // namespace castcheck
