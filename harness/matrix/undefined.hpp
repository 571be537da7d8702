// The matrix's search for undefined behaviour, which need not change any result.
#pragma once

#include "harness/matrix/matrix.hpp"

namespace castcheck {

inline constexpr const char* kPunsVariant = "pointer puns";

// Runs the builds with sanitizers, and reads the warnings of those for puns. Adds a cell for each
// compiler and kind, and fails the result if there is anything to report.
void find_undefined(const Cast& cast, std::span<const Matrix::Build> builds, const WorkerPool& pool,
                    Result& result);

}  // namespace castcheck
