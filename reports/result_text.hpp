// What is said of a result, the same in every output format.
#pragma once

#include "reports/result.hpp"
#include "reports/table.hpp"

namespace castcheck {

// What a result counts: "input" or "block".
const char* input_noun(const Result& result);
// "exhaustive, in the domain finite".
std::string coverage_text(const Result& result);
// "2 of 65,536 inputs differ (exhaustive)".
std::string failure_text(const Result& result);
// "truncation, nan-lost".
std::string causes_text(const Result& result);
// The order in which failures are listed: crashes and hangs, then the most mismatches.
bool is_worse(const Result& a, const Result& b);

// Each row is a label and its text.
Rows example_rows(const Result& result, const Example& example);
// Its example, if it has one, and its sites.
Rows evidence_rows(const Result& result, const Diagnosis& diagnosis);
Rows site_rows(const Diagnosis& diagnosis);
// "2 inputs", or "1 place".
std::string size_text(const Result& result, const Diagnosis& diagnosis);
// The rule, the choices that the subject made, the builds and the like.
Rows fact_rows(const Result& result);

}  // namespace castcheck
