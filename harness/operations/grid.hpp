// The cases of one operation, in units of work, and how to judge them and put them into words.
#pragma once

#include <memory>

#include "harness/operations/ledger.hpp"

namespace castcheck {

class Grid {
 public:
  Grid() = default;
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  virtual ~Grid() = default;

  virtual std::uint64_t units() const = 0;
  // Each worker has a copy of the grid, so this may write to buffers in it.
  virtual void run(std::uint64_t unit, Calls& calls, Ledger& ledger) = 0;

  // A grid may ask to see all its units first, in every shard, and learn from what that left in
  // shared memory.
  virtual bool has_preview() const { return false; }
  virtual void preview(std::uint64_t /*unit*/, Calls& /*calls*/) {}
  virtual void learn(Result& /*result*/) {}

  virtual Worded word(const Case& one) const = 0;
  virtual std::pair<Cause, std::string> symptom(const Case& first) const = 0;
  // The options that show a case again, after those of its rule.
  virtual std::vector<std::string> options(const Case& /*first*/) const { return {}; }
  // Comes last, after a run to the end.
  virtual void conclude(Result& /*result*/) {}
};

std::unique_ptr<Grid> comparison_grid(const Cast& cast, Coverage coverage);
std::unique_ptr<Grid> unary_grid(const Cast& cast, Coverage coverage);
std::unique_ptr<Grid> complex_grid(const Cast& cast, const OperationEntry& entry);
// `members` has a bit for each that the class has. Those that it lacks are named in the result.
std::unique_ptr<Grid> limits_grid(const Cast& cast, std::uint64_t members, Result& result);

inline const char* truth_text(std::uint64_t truth) { return truth == 0 ? "false" : "true"; }

inline Layout layout_of(const OperationEntry& entry) {
  if (entry.integer == OperationEntry::Integer::kSigned)
    return {Layout::Kind::kSigned, sizeof(std::int64_t)};
  if (entry.value_bytes == 0) return {Layout::Kind::kCode, sizeof(std::uint64_t)};
  return {Layout::Kind::kValue, entry.value_bytes};
}

}  // namespace castcheck
