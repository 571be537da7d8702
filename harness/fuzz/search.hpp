// Lets libFuzzer choose calls in each build, until one shows a new flaw or the time is up.
#pragma once

#include "harness/fuzz/fuzz.hpp"
#include "harness/fuzz/referee.hpp"

namespace castcheck {

using Referees = std::vector<std::unique_ptr<Referee>>;

// Adds its work to `info`. A flaw's `build` is an index into the referees.
std::optional<Flaw> search(const Referees& referees, const fs::path& corpus,
                           const FuzzOptions& options, FuzzInfo& info);

}  // namespace castcheck
