// A subject under sanitizers runs in a program of its own, the runner. This is the memory that it
// shares with castcheck: a list of calls and what came of them. The two take turns with it.
#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "oracles/blocks/claim.hpp"
#include "oracles/call.hpp"
#include "oracles/domain.hpp"
#include "oracles/output.hpp"

namespace castcheck {

struct Journal {
  static constexpr std::size_t kCalls = 4096;
  static constexpr std::size_t kValues = 1 << 15;
  static constexpr std::size_t kLongestCall = 1 << 13;
  static constexpr std::size_t kPlainCall = 256;
  using Text = std::array<char, 1024>;

  struct Entry {
    std::uint32_t first;  // An index into the values.
    std::uint32_t length;
    Manner manner;

    // No array function has a tail in it, and no compiler leaves an expression scalar.
    bool is_plain() const { return length % kPlainCall == 0 && manner == Manner{}; }
  };
  // UndefinedBehaviorSanitizer makes one for each place in the source, the first time only.
  struct Complaint {
    std::uint32_t call;
    Text location;
    Text text;
  };
  struct Complaints {
    std::uint32_t count;
    std::array<Complaint, 64> items;
  };

  sem_t runners_turn;
  sem_t judges_turn;

  // castcheck sets these before the runner starts.
  Format from;
  Format to;
  bool is_array;
  bool refuses;          // A throw is then an output, and no crash.
  bool repeats_plainly;  // The search then gives each input to a plain call too.
  BlockClaim blocks;     // Its `blocking` is kNone for a cast.
  std::size_t ranges;
  std::array<CodeRange, 16> domain;
  std::uint64_t seed;
  Text entry_symbol;
  Text exported_symbol;

  // The runner sets these before it first hands over.
  int result_type;                       // 0 where the cast's condition is false.
  Text exporter;                         // The file in which it finds the exported symbol.
  std::array<std::uintptr_t, 2> arrays;  // Where it keeps those that the subject is given.

  std::atomic<std::uint64_t> beats;  // One for each call that returned.
  std::uint64_t guided_runs;
  std::uint32_t calls;
  std::uint32_t finished;  // If the runner dies, it is in the call after these.
  std::uint32_t values;

  std::array<Entry, kCalls> entries;
  Complaints complaints;
  std::array<std::uint64_t, kValues> inputs;  // Codes.
  std::array<std::uint64_t, kValues> raws;
  std::array<Output::Kind, kValues> faults;  // kCode where the raw word is the output.

  bool is_of_blocks() const { return blocks.blocking != Blocking::kNone; }
  bool has_room(std::size_t length) const { return calls < kCalls && length <= kValues - values; }
  // The caller fills in the inputs.
  std::span<std::uint64_t> add(std::size_t length, Manner manner) {
    entries[calls++] = {values, static_cast<std::uint32_t>(length), manner};
    values += length;
    return {&inputs[values - length], length};
  }
  // For the runner. It returns when it is the runner's turn again.
  void hand_over() {
    sem_post(&judges_turn);
    while (sem_wait(&runners_turn) != 0) {
    }
  }
  void clear() { calls = finished = values = complaints.count = 0; }
};

}  // namespace castcheck
