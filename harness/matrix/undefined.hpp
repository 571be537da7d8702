// The matrix's search for undefined behaviour, which need not change any result.
#pragma once

#include "harness/matrix/matrix.hpp"

namespace castcheck {

inline constexpr const char* kPunsVariant = "pointer puns";

class Undefined {
 public:
  // Runs the builds with sanitizers, and reads the warnings of those for puns.
  Undefined(const Cast& cast, std::span<const Matrix::Build> builds, const WorkerPool& pool);

  // Adds a cell for each of those builds, and fails the result if there is anything to report.
  void add_to(Result& result) const;

 private:
  const Cast& cast_;
  std::vector<Cell> cells_;
  std::vector<std::vector<Site>> sites_;  // By cell.
};

}  // namespace castcheck
