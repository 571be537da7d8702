// Judges the results that a device or a simulator wrote, as a check would judge the subject. They
// may come in any order, with repeats, and memory does not grow with their number.
#pragma once

#include "harness/cast/cast.hpp"
#include "harness/vectors/line_reader.hpp"

namespace castcheck {

struct VerifyOptions {
  std::optional<Columns> columns;
  Coverage required = Coverage::kSampled;  // Right results that cover less are an error.
};

// The results are the cast's file. Whatever goes wrong is in the result; only Interrupted is
// thrown.
Result verify(const Cast& cast, const VerifyOptions& options);

// Throws Error unless lines of one input and one output can stand for the cast.
void require_plain(Operation operation);
void require_plain(const Cast& cast);

}  // namespace castcheck
