// Runs a quantiser on one share of all block maxima. As with a cast, the loop has no oracle in it:
// it only notes where the outputs of a row change, and runs of equal rows are judged by their ends.
#pragma once

#include "harness/blocks/caller.hpp"
#include "harness/operations/ledger.hpp"

namespace castcheck {

// Its blocks are numbered from `first_number`.
void run_maxima(const BlockSubject& subject, const BlockClaim& claim, const Habits& habits,
                const MaximaShare& share, std::uint64_t first_number, Calls& calls, Ledger& ledger);

}  // namespace castcheck
