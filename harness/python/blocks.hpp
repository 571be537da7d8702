// A quantiser or a dequantiser that is a Python expression.
#pragma once

#include "harness/blocks/caller.hpp"
#include "harness/python/bridge.hpp"

namespace castcheck {

struct Cast;

// Only a worker of a serving pool may make one. It throws Error for results of another size, or
// that are no codes.
BlockSubject python_block_subject(const Cast& cast, const python::Servers& servers,
                                  unsigned worker);

// False where the cast's condition is. Throws Error if a first call shows a mistake in its code.
bool try_python_blocks(const Cast& cast, python::Servers& servers, const WorkerPool& pool);

// Whatever goes wrong is in the result; only Interrupted is thrown.
Result check_python_blocks(const Cast& cast, python::Servers& servers, Coverage planned,
                           const WorkerPool& pool);

}  // namespace castcheck
