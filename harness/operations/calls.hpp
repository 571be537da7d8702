// Calls an operation from inside a worker, and notes each call where the parent can read it after a
// crash.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "harness/adapter/operation_abi.hpp"
#include "harness/build/adapters.hpp"
#include "harness/engine/words.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {

using castcheck_operations::Row;
using OperationEntry = castcheck_operations::Entry;
using Operands = std::array<std::uint64_t, 2>;  // Codes. The second may be unused.

// Only a worker may call this. Null where the cast's condition is false.
const OperationEntry* load_operation(const Adapter& adapter);

struct CallNote {
  bool is_set;
  std::uint64_t unit;
  std::size_t pass;
  Operands words;  // Of the call's first element.
};

// Pass 0 calls the main build on whole rows. The later ones call a build once for each element.
class Calls {
 public:
  // With `one_by_one`, so does pass 0, and the note tells which element a crash was on.
  Calls(std::span<const Adapter* const> passes, Worker& worker, CallNote& note, bool one_by_one)
      : adapters_(passes),
        entries_(passes.size()),
        worker_(worker),
        note_(note),
        one_by_one_(one_by_one) {}

  std::size_t passes() const { return adapters_.size(); }
  const OperationEntry& entry(std::size_t pass) const {
    if (entries_[pass] == nullptr) entries_[pass] = load_operation(adapter(pass));
    return *entries_[pass];
  }

  // For a grid that calls its subject in a way of its own. It notes each call before it makes it.
  const Adapter& adapter(std::size_t pass) const { return *adapters_[pass]; }
  Worker& worker() const { return worker_; }
  bool one_by_one() const { return one_by_one_; }
  void note(std::size_t pass, const Operands& words) {
    note_ = {true, note_.unit, pass, words};
    worker_.beat();
  }

  void run(std::size_t pass, Row row, int swept_bytes = sizeof(std::uint64_t)) {
    const std::size_t end = row.end;
    const std::size_t step = pass == 0 && !one_by_one_ ? end - row.begin : 1;
    const OperationEntry& subject = entry(pass);
    note_.is_set = true;
    note_.pass = pass;
    note_.words[1 - row.swept_index] = row.fixed;
    for (; row.begin < end; row.begin = row.end) {
      row.end = row.begin + step;
      note_.words[row.swept_index] = load_word(row.swept, row.begin, swept_bytes);
      worker_.beat();
      subject.run(row);
    }
  }

 private:
  std::span<const Adapter* const> adapters_;
  mutable std::vector<const OperationEntry*> entries_;  // Loaded on first use.
  Worker& worker_;
  CallNote& note_;
  bool one_by_one_;
};

}  // namespace castcheck
