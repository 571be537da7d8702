// A GoogleTest test that fails as long as a subject is wrong on the example of any cause.
#pragma once

#include <string>

#include "reports/result.hpp"

namespace castcheck {

// Whole lines of C++20. Empty unless the cast failed on the CPU.
std::string regression_test(const Result& result);

}  // namespace castcheck
