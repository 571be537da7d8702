// The rows that tell of a result of any kind: an operation's, or else a plain cast's.
#pragma once

#include "reports/result.hpp"
#include "reports/result_text.hpp"
#include "reports/table.hpp"

namespace castcheck {

// The example of a cause; for limits, each wrong member.
Rows diagnosis_rows(const Result& result, const Diagnosis& diagnosis);
// fact_rows(), less what does not apply to the operation.
Rows part_rows(const Result& result);

}  // namespace castcheck
