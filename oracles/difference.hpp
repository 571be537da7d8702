// Where two subjects' outputs differ, on one set of inputs.
#pragma once

#include <functional>

#include "oracles/observed.hpp"

namespace castcheck {

// Every input that was checked from the code `first` to `last` gave these two outputs.
struct Difference {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t inputs = 0;
  Output a;
  Output b;
  bool is_open = false;  // Each of the conversion's rules accepts both.
};

// Calls `visit` with each longest such range, in order. The conversion has one or two rules.
void each_difference(const Conversion& conversion, const Observed& a, const Observed& b,
                     const std::function<void(const Difference&)>& visit);

}  // namespace castcheck
