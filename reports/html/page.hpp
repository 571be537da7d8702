// A sweep as one HTML file, which loads nothing and runs no script.
#pragma once

#include <string>

#include "reports/result.hpp"

namespace castcheck {

std::string to_html(const Report& report);

}  // namespace castcheck
