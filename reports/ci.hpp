// The gate's outcome for CI systems. Users' text stays text in each.
#pragma once

#include "reports/gate.hpp"

namespace castcheck {

std::string to_junit(const Gate& gate);
std::string to_markdown(const Gate& gate);
// The terminal's text, shielded from being read as workflow commands, and an error for each
// failure.
std::string with_github_annotations(const Gate& gate, const std::string& terminal_text);

}  // namespace castcheck
