// Runs a cast on one input.
#pragma once

#include <span>
#include <vector>

#include "harness/build/adapters.hpp"
#include "harness/system/workers.hpp"
#include "reports/explanation.hpp"

namespace castcheck {

// One answer for each build that has the cast. Whatever goes wrong is in the answer.
std::vector<Answer> ask(const Cast& cast, std::span<const Adapter> adapters, std::uint64_t input,
                        const WorkerPool& pool);

}  // namespace castcheck
