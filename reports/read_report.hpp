// Reads a saved report, of any release.
#pragma once

#include <string_view>

#include "reports/result.hpp"

namespace castcheck {

// Throws Error with the place and the cause.
Report read_report(std::string_view json_text);

}  // namespace castcheck
