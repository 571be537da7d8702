// What a device must get right before it gives any verdict: the oracle, run on it as a subject,
// must agree with the host's, and a planted fault must be found.
#pragma once

#include <span>
#include <vector>

#include "harness/build/adapters.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {

std::vector<Cast> self_test_casts();

// Takes those casts, and their adapters. Throws Error if the device fails.
void run_self_test(std::span<const Cast> casts, std::span<const std::vector<Adapter>> adapters,
                   const WorkerPool& pool);

}  // namespace castcheck
