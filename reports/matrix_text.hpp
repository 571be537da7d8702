// The matrix as a small table.
#pragma once

#include "reports/result.hpp"

namespace castcheck {

// Empty if the result has no matrix.
std::string matrix_text(const Result& result);

}  // namespace castcheck
