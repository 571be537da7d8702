// What fuzzing keeps of one cast: its corpus, and a file for each finding. docs/fuzzing.md has the
// format.
#pragma once

#include "harness/fuzz/runner_process.hpp"

namespace castcheck {

struct SavedCall {
  fs::path file;  // Empty for a call that is only replayed.
  Call call;
};

class Saved {
 public:
  Saved(const fs::path& folder, const Cast& cast);

  fs::path corpus() const { return folder_ / "corpus"; }
  // Creates the folders, and throws now if they cannot be written.
  void prepare() const;

  // Those within the cast's domain. Throws Error if one cannot be read.
  std::vector<SavedCall> findings() const;
  fs::path save(const Flaw& flaw) const;

 private:
  const Cast& cast_;
  fs::path folder_;
};

inline bool is_in_domain(const Call& call, const Cast& cast) {
  const Domain domain = call_domain(cast);
  return std::ranges::all_of(call.inputs,
                             [&](std::uint64_t input) { return contains(domain, input); });
}

// Throws Error with the file and the cause.
Call read_finding(const fs::path& file, const Cast& cast);

}  // namespace castcheck
