// One result as a piece of another's page, such as a notebook's. It loads nothing, runs no script,
// and takes that page's colours.
#pragma once

#include <string>

#include "reports/result.hpp"

namespace castcheck {

// The cast must have been checked.
std::string to_html_card(const Result& result);

}  // namespace castcheck
