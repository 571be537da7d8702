// The results of one function on the host and on a GPU, side by side.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/result.hpp"

namespace castcheck {

// The same cast on the CPU. Null if there is none, or if `device` is not from a GPU.
const Result* host_of(const Result& device, std::span<const Result> results);

struct Sides {
  const Result& host;
  const Result& device;
  const HostComparison& comparison;

  // "same", or "DIFFERENT on 2 of 65,536 inputs".
  std::string outcome_text() const;
};
// All that were compared; those that differ come first.
std::vector<Sides> sides_of(std::span<const Result> results);

// For the terminal. Empty if nothing was compared.
std::string describe_sides(std::span<const Result> results);

}  // namespace castcheck
