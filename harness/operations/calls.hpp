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
      : worker_(worker), note_(note), one_by_one_(one_by_one) {
    for (const Adapter* adapter : passes) entries_.push_back(load_operation(*adapter));
  }

  std::size_t passes() const { return entries_.size(); }
  const OperationEntry& entry(std::size_t pass) const { return *entries_[pass]; }

  void run(std::size_t pass, Row row, int swept_bytes = sizeof(std::uint64_t)) {
    const std::size_t end = row.end;
    const std::size_t step = pass == 0 && !one_by_one_ ? end - row.begin : 1;
    note_.is_set = true;
    note_.pass = pass;
    note_.words[1 - row.swept_index] = row.fixed;
    for (; row.begin < end; row.begin = row.end) {
      row.end = row.begin + step;
      note_.words[row.swept_index] = load_word(row.swept, row.begin, swept_bytes);
      worker_.beat();
      entries_[pass]->run(row);
    }
  }

 private:
  std::vector<const OperationEntry*> entries_;
  Worker& worker_;
  CallNote& note_;
  bool one_by_one_;
};

}  // namespace castcheck
