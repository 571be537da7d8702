// Compares two results, fresh or saved, by their traces.
#pragma once

#include "reports/comparison.hpp"

namespace castcheck {

struct CompareOptions {
  bool bits = false;  // Outputs that the rules leave open differ too.
  std::optional<std::string> domain;
};

// Both must have been checked. What keeps them from being compared is in the outcome; only a bad
// domain in the options throws.
Comparison compare(const Result& a, const Result& b, const CompareOptions& options);

}  // namespace castcheck
