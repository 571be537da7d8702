// The body of each section of the page. It is empty where the section has nothing to say. Each
// entry's anchor lies in exactly one: a pass's in behaviour(), or for an operation with its badge;
// a failure's in failures(); and any other's in shortfalls().
#pragma once

#include "reports/html/entries.hpp"
#include "reports/table.hpp"

namespace castcheck::html {

// The terms and descriptions of a <dl>.
Markup definitions(const Rows& rows);

// Casts by libraries, with a table for each source format.
Markup matrix(const Entries& entries);
// Types by their limits, classification, signs and comparisons.
Markup types(const Entries& entries);
// What each cast does with NaN, infinity, overflow, -0 and subnormals.
Markup behaviour(const Entries& entries);
// What was measured of the stochastic casts and block formats that pass.
Markup observations(const Entries& entries);
// The casts that ran on both the host and a GPU, and whether their outputs differ.
Markup sides(const Report& report);
// Each library's version and counts, or how to get it.
Markup libraries(const std::vector<LibraryInfo>& all, const Entries& entries);
// What was not checked in full, by reason.
Markup shortfalls(const Entries& entries);
// The diagnosis of each failing cast.
Markup failures(const Entries& entries);
// A link to the failures of each library that has some.
Markup failure_links(const Entries& entries);

}  // namespace castcheck::html
