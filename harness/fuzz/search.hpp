// Lets libFuzzer choose calls in each build, until one shows a new flaw or the time is up.
#pragma once

#include "harness/fuzz/fuzz.hpp"
#include "harness/fuzz/instrumented.hpp"

namespace castcheck {

struct Searched {
  const Instrumented& build;
  Instrumented::Inspect inspect;
  bool repeats_plainly = false;
};

// Adds its work to `info`. A flaw's `build` is an index into `builds`.
std::optional<Flaw> search(std::span<const Searched> builds, const fs::path& corpus,
                           const FuzzOptions& options, FuzzInfo& info);

}  // namespace castcheck
