// Which inputs a check of stochastic rounding runs, and how often. All pairs of an input and a
// random value are mostly too many. So some inputs are repeated, with every value of r or with many
// draws; the directed ones run a few times; and a sweep runs all the rest once.
#pragma once

#include "generators/directed.hpp"
#include "harness/cast/cast.hpp"

namespace castcheck::stochastic {

// The most elements in one call.
inline constexpr std::size_t kBatch = 1 << 16;

struct Reach {
  Reach(const Cast& cast, bool is_full);

  bool enumerates;
  std::uint64_t draws;  // Of each repeated input.
  bool repeats_all;
  bool sweeps;
  Coverage coverage;
};

// A range of codes. The lists ascend.
struct Unit {
  CodeRange codes;
  std::vector<std::uint64_t> repeated;
  std::vector<std::uint64_t> listed;  // Those and the directed inputs.
};

class Plan : public Reach {
 public:
  Plan(const Cast& cast, bool is_full);

  std::uint64_t units() const { return cuts_.size(); }
  Unit unit(std::uint64_t index) const;

  // The repeated inputs that every pass repeats. They reach every region.
  const std::vector<std::uint64_t>& few() const { return few_; }
  // The inputs from 1 up to the next value of the target, if they are all repeated.
  const std::optional<CodeRange>& gap() const { return gap_; }
  bool has_every_input() const { return has_every_input_; }

 private:
  void cut(const CodeRange& codes, std::uint64_t step);

  std::uint64_t last_code_;
  DirectedInputs directed_;
  std::vector<std::uint64_t> few_;
  std::vector<std::uint64_t> spread_;
  std::optional<CodeRange> gap_;
  Domain whole_;  // Ranges that are repeated from end to end.
  bool has_every_input_;
  std::vector<std::uint64_t> cuts_{0};  // The first code of each unit.
};

}  // namespace castcheck::stochastic
