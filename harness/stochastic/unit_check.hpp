// Runs one unit of a plan, and judges it. Every statistical test is on draws from one batch, so it
// does not matter that forked workers may share a generator's state.
#pragma once

#include "harness/stochastic/census.hpp"
#include "harness/stochastic/fault.hpp"
#include "harness/stochastic/plan.hpp"

namespace castcheck::stochastic {

// The values of r, which depend only on their number of bits.
struct Noise {
  explicit Noise(const Plan& plan, int bits);

  std::uint32_t mask;
  // For a repeated input. They ascend, and start again after `draws`. Where they are not all that
  // there are, each is drawn from an equal part of the range.
  std::vector<std::uint32_t> ordered;
  std::vector<std::uint32_t> seeded;  // Two batches of them.
};

struct Setting {
  const Plan& plan;
  const Noise& noise;
  Rounder& rounder;
  Calls& calls;
  Claim claim;
};

// Each input counts once, with the first fault that shows.
Odds check_unit(const Setting& setting, const Unit& unit, const Domain& domain, Ledger& ledger);

// How many of these inputs, when repeated, give neither neighbour; and how many are wrong at all.
using WrongInputs = std::array<std::uint64_t, 2>;
WrongInputs count_wrong(const Setting& setting, const std::vector<std::uint64_t>& inputs);

}  // namespace castcheck::stochastic
