// A GoogleTest test that fails as long as a subject is wrong on the example of any cause.
#pragma once

#include <string>

#include "reports/result.hpp"

namespace castcheck {

// Whole lines of C++20. Empty unless the cast has just failed on the CPU: a saved report does not
// say how the subject returns its results.
std::string regression_test(const Result& result);

}  // namespace castcheck
