// What is wrong with a stochastic subject at one input, and its words.
#pragma once

#include "harness/operations/ledger.hpp"
#include "oracles/diagnosis/claim.hpp"
#include "oracles/stochastic.hpp"

namespace castcheck::stochastic {

enum class Fault : std::uint8_t {
  // Of one result. The case holds the input, r and that result.
  kNoNeighbour,
  kMoves,
  kOtherPick,
  kNanLost,
  kInfinity,
  kOverflow,
  kFlush,
  kZeroSign,
  kNoCode,
  kUnwritten,
  kOverrun,
  // Of many. The case holds the first input and how many follow it, the results that lie away from
  // zero, and the draws.
  kTooRarely,
  kTooOften,
};

// Only what repeating an input showed can be replayed with that input alone.
enum class Stage : std::uint8_t { kRepeat, kOther };

struct Complaint {
  Fault fault;
  Stage stage;

  static constexpr std::size_t kFaults = static_cast<std::size_t>(Fault::kTooOften) + 1;
  static_assert(2 * kFaults <= Ledger::kGridSymptoms);
  std::size_t symptom() const {
    return static_cast<std::size_t>(fault) + (kFaults * static_cast<std::size_t>(stage));
  }
  static Complaint of(const Case& one) {
    return {static_cast<Fault>(one.symptom % kFaults), static_cast<Stage>(one.symptom / kFaults)};
  }
};

// `got` must be wrong. `is_junk` says that it is what the output held before the call.
Fault fault_of(const Claim& claim, std::uint64_t input, const Output& got, bool is_junk);

std::pair<Cause, std::string> describe(Fault fault);
Worded word(const Claim& claim, const Case& one);

}  // namespace castcheck::stochastic
