// Runs casts on one input.
#pragma once

#include <span>
#include <vector>

#include "harness/build/adapters.hpp"
#include "harness/system/workers.hpp"
#include "reports/explanation.hpp"

namespace castcheck {

// One answer for each build that has its cast. Whatever goes wrong is in the answer.
std::vector<Answer> ask(std::span<const Cast> casts, std::span<const std::vector<Adapter>> adapters,
                        std::uint64_t input, const WorkerPool& pool);

}  // namespace castcheck
