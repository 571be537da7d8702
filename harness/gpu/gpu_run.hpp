// The share of a run that is for a GPU: which one there is, what to build, and the results.
#pragma once

#include <map>

#include "harness/gpu/session.hpp"

namespace castcheck {

class GpuRun {
 public:
  // Looks for a GPU if a cast needs one. Throws Error if the architecture is of no use; an
  // empty one stands for the GPU that is there.
  GpuRun(std::span<const Cast> casts, const std::string& architecture, double timeout_seconds);

  const std::optional<Gpu>& gpu() const { return gpu_; }
  // Empty if it can be built.
  std::string obstacle(const Source& source) const;
  // The casts to build: these, and after them those of the self-test.
  std::vector<const Cast*> with_self_test(std::vector<const Cast*> casts) const;

  // The results of the casts for a GPU, by their index. `adapters` are those of with_self_test().
  std::map<std::size_t, Result> check(std::span<const Cast* const> casts,
                                      std::span<const std::vector<Adapter>> adapters,
                                      const GpuSession::Calls& calls) const;

 private:
  double timeout_seconds_;
  std::optional<Gpu> gpu_;
  std::string why_not_;
  std::vector<Cast> self_test_;
};

}  // namespace castcheck
