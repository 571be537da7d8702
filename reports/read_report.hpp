// Reads a saved report, of any release, as far as comparing needs it.
#pragma once

#include <string_view>
#include <vector>

#include "reports/result.hpp"

namespace castcheck {

// Each result has its names, formats, rule, domain, verdict, coverage, passes, digest and trace.
// Throws Error with the place and the cause.
std::vector<Result> read_results(std::string_view json_text);

}  // namespace castcheck
