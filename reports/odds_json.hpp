// The field `stochastic` of a result, written and read.
#pragma once

#include "reports/result.hpp"
#include "reports/stored_json.hpp"

namespace castcheck {

Json odds_json(const Odds& odds, const Result& result);
Odds read_odds(const Stored& json, const Format& from);

}  // namespace castcheck
