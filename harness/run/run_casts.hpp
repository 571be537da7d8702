// Builds and checks a list of casts, with progress. One cast's trouble does not stop the others.
#pragma once

#include <vector>

#include "harness/cast/cast.hpp"

namespace castcheck {

struct RunOptions {
  unsigned jobs = 1;
  double timeout_seconds = 10;
  bool quick = false;  // Directed inputs only.
  bool full = false;   // Every input, even for casts marked slow.
  Shard shard;
  std::string architecture;  // Of the GPU to build for; empty for the one that is there.
};

// One result for each cast, in order. Casts for a GPU that is not there are skipped.
std::vector<Result> run_casts(std::vector<Cast> casts, const RunOptions& options);

}  // namespace castcheck
