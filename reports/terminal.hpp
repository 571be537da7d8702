// Text for people. Each summary fits a screen; the JSON report has the rest.
#pragma once

#include <string>

#include "reports/result.hpp"

namespace castcheck {

// For a cast that was not checked, the reason, with no final newline.
std::string describe_result(const Result& result);
// The same without its first line, for a failure.
std::string describe_causes(const Result& result);
// The parts of one type.
std::string describe_type(const std::vector<Result>& parts);
std::string describe_sweep(const Report& report);
std::string describe_formats_and_rules();
std::string describe_libraries(const std::vector<LibraryInfo>& libraries);

}  // namespace castcheck
