// The JSON report, as report.schema.json describes it.
#pragma once

#include <string>

#include "reports/result.hpp"

namespace castcheck {

std::string to_json(const Report& report);

}  // namespace castcheck
