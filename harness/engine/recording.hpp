// What the sorted pass saw at each directed input. Later passes compare their outputs with it, so
// they need the oracle only where they differ, and no wrong input is counted twice.
#pragma once

#include <atomic>

#include "generators/directed.hpp"
#include "harness/system/shared_array.hpp"
#include "oracles/diagnosis/symptom.hpp"
#include "oracles/observed.hpp"

namespace castcheck {

struct Recording {
  // In a mark, one bit for each rule: the input is already counted as a mismatch, or the pass now
  // running has found it to be one.
  static constexpr std::uint8_t counted(std::size_t rule) { return 1U << rule; }
  static constexpr std::uint8_t found(std::size_t rule) { return 1U << (kMaxRules + rule); }
  static constexpr std::uint8_t kAllCounted = low_bits(kMaxRules);
  static constexpr std::uint8_t kAllFound = kAllCounted << kMaxRules;
  // The output was unwritten, next to an overrun or refused, and its raw word holds that
  // Output::Kind.
  static constexpr std::uint8_t kMisplaced = 1U << (2 * kMaxRules);

  // In `righted`: the recorded output is wrong, and a later pass of that kind gave a right one.
  static constexpr std::uint8_t righted_by(Cause kind, std::size_t rule) {
    return kind == Cause::kPosition ? counted(rule) : found(rule);
  }

  Recording(const DirectedInputs& directed, const Layout& raw_layout)
      : inputs(directed),
        layout(raw_layout),
        raws(directed.size() * raw_layout.bytes),
        marks(directed.size()),
        righted(directed.size()) {}

  template <class Raw>
  Raw* raws_as() const {
    return reinterpret_cast<Raw*>(raws.data());
  }

  bool is_refusal(std::uint64_t position) const;

  // The recording must outlive the result.
  Observed observed(const Format& to) const;

  const DirectedInputs& inputs;
  Layout layout;
  SharedArray<std::byte> raws;
  SharedArray<std::atomic<std::uint8_t>> marks;
  SharedArray<std::atomic<std::uint8_t>> righted;
};

}  // namespace castcheck
