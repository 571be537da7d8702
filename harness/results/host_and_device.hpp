#pragma once

#include <vector>

#include "reports/result.hpp"

namespace castcheck {

// Sets `host` in each result from a GPU whose cast was also checked on the CPU.
void compare_with_host(std::vector<Result>& results);

}  // namespace castcheck
