// The builds, calls and floating-point modes in which `--matrix` runs a cast.
#pragma once

#include "harness/build/compilers.hpp"
#include "harness/engine/check_cast.hpp"

namespace castcheck {

class Matrix {
 public:
  // Builds them for each cast that asks for it. `adapters` are the casts' own.
  Matrix(std::span<const Cast* const> casts, std::span<const std::vector<Adapter>> adapters,
         unsigned jobs);

  // check_cast(), with the matrix if the cast at that index asks for it.
  Result check(std::size_t cast, Coverage coverage, const WorkerPool& pool) const;

  // One compiler with one set of flags.
  struct Build {
    Cast cast;
    Compiler compiler;
    std::string name;
    Adapter adapter;
  };

 private:
  std::span<const Cast* const> casts_;
  std::span<const std::vector<Adapter>> adapters_;
  std::vector<std::vector<Build>> builds_;  // By cast.
};

}  // namespace castcheck
