// Checks a quantiser or a dequantiser of a block format.
#pragma once

#include <span>

#include "harness/build/adapters.hpp"
#include "harness/python/bridge.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {

// Only a dequantiser can be exhaustive: a quantiser has too many blocks.
Coverage label_of_blocks(const Cast& cast, Coverage planned);

// Planned as exhaustive, it runs all that it has. Throws Error if it cannot check.
void check_blocks(const Cast& cast, std::span<const Adapter> adapters, Coverage planned,
                  const WorkerPool& pool, Result& result);

// Whatever goes wrong is in the result; only Interrupted is thrown.
Result check_python_blocks(const Cast& cast, python::Servers& servers, Coverage planned,
                           const WorkerPool& pool);

// The adapter's function for the cast, in the common part of C and C++.
std::string block_source(const Cast& cast, const std::string& entry_symbol);

}  // namespace castcheck
