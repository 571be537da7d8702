// Checks a type's limits or one of its operations, or a cast with a complex type.
#pragma once

#include "harness/engine/check_cast.hpp"

namespace castcheck {

Coverage operation_coverage(const Cast& cast, bool directed_only);

// Throws Error if it cannot check.
void check_operation(const Cast& cast, std::span<const Adapter> adapters, Coverage coverage,
                     const WorkerPool& pool, Result& result);

// Whether the type lacks a constructor or a conversion. Throws Error if the builds disagree.
bool is_lacking(const Cast& cast, std::span<const Adapter> adapters, const WorkerPool& pool);
void mark_lacking(Result& result);

}  // namespace castcheck
