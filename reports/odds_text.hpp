// The words for what a check of stochastic rounding measured.
#pragma once

#include "reports/result.hpp"
#include "reports/table.hpp"

namespace castcheck {

// Those of "A", "B", "C" and "C-odd" whose odds the subject has on every repeated input.
std::vector<std::string_view> fitting_variants(const Odds& odds);

// Empty for any other result.
Rows odds_rows(const Result& result);

// Why the coverage is less than exhaustive.
std::string odds_shortfall(const Odds& odds);

}  // namespace castcheck
