// Joins the reports of all shards of a run into the report that a single run would give.
#pragma once

#include <string>

#include "reports/result.hpp"

namespace castcheck {

struct NamedReport {
  std::string name;
  Report report;
};

// Throws Error if a shard is missing, repeated, or from another run.
Report merge(std::vector<NamedReport> shards);

}  // namespace castcheck
