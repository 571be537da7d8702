// Judges runs of equal outputs against up to kMaxRules rules at once. The cost follows the number
// of runs and stretches, not the number of inputs.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <vector>

#include "oracles/hash.hpp"
#include "oracles/tally.hpp"

namespace castcheck {

// Source codes in ascending order, numbered from 0 by their position.
template <class T>
concept InputSet = requires(const T& inputs, std::uint64_t n) {
  { inputs.size() } -> std::same_as<std::uint64_t>;
  { inputs.at(n) } -> std::same_as<std::uint64_t>;
  { inputs.count_through(n) } -> std::same_as<std::uint64_t>;  // How many codes are at most n.
};

constexpr std::uint64_t key_of(const Output& output) {
  return output.bits + (static_cast<std::uint64_t>(output.kind) << 56);
}
constexpr std::uint64_t hash_of(const Output& output) { return mix(key_of(output)); }

// Outputs that the rule leaves open count as one value.
inline constexpr std::uint64_t kOpenOutputHash = 1;
// Among a subject's choices, it stands for all that the target lacks.
inline constexpr Output kForeignChoice{0, Output::Kind::kForeignNan};

// What a cast should do. Its rules share one rounding direction and scale, and so classify alike.
struct Conversion {
  Format from;
  Format to;
  std::vector<Rule> rules;

  InputClass classify(std::uint64_t input) const {
    const Value value = decode(from, input);
    return castcheck::classify(value, to, rules.front(), expect(value, to, rules.front()));
  }
  bool refuses() const { return rules.front().refuse != Refuse::kNone; }
};

template <InputSet Inputs>
class Judge {
 public:
  Judge(const Conversion& conversion, const Inputs& inputs, Tallies& tallies)
      : conversion_(conversion), inputs_(inputs), tallies_(tallies) {}

  // The inputs at positions [begin, end) all gave `got`.
  void add(std::uint64_t begin, std::uint64_t end, const Output& got) {
    while (begin < end) {
      if (begin < stretch_begin_ || begin >= stretch_end_) enter_stretch(begin);
      const std::uint64_t stop = std::min(end, stretch_end_);
      for (std::size_t rule = 0; rule < conversion_.rules.size(); ++rule) {
        count(tallies_[rule], expected_[rule], begin, stop, got);
      }
      begin = stop;
    }
  }

 private:
  void enter_stretch(std::uint64_t position) {
    const auto& [from, to, rules] = conversion_;
    const std::uint64_t input = inputs_.at(position);
    const Value value = decode(from, input);
    for (std::size_t rule = 0; rule < rules.size(); ++rule) {
      expected_[rule] = expect(value, to, rules[rule]);
    }
    class_ = classify(value, to, rules[0], expected_[0]);
    const std::uint64_t last = stretch_last(from, input, value, to, rules[0]);
    stretch_begin_ = position;
    stretch_end_ = last == input ? position + 1 : inputs_.count_through(last);
  }

  void count(Tally& tally, const Expected& expected, std::uint64_t begin, std::uint64_t end,
             const Output& got) {
    const std::uint64_t inputs = end - begin;
    ClassTally& counts = tally[class_];
    counts.inputs += inputs;
    std::uint64_t output_hash = hash_of(got);
    if (!accepts(expected, got, conversion_.to)) {
      counts.mismatches += inputs;

      for (std::uint64_t at = begin; at < end; ++at) {
        if (!counts.examples.offer({inputs_.at(at), got, {}})) break;
      }
    } else if (expected.freedom != Freedom::kNone) {
      Choice& choice = tally.choices[static_cast<std::size_t>(expected.freedom)];
      choice.inputs += inputs;
      if (conversion_.to.is_signalling(got.bits)) choice.signalling += inputs;
      choice.outputs.offer(got.kind == Output::Kind::kCode ? got : kForeignChoice);
      output_hash = kOpenOutputHash;
    }
    // The terms of adjacent equal outputs telescope, so it does not matter where runs are cut.
    tally.digest += output_hash * (mix(end) - mix(begin));
  }

  const Conversion& conversion_;
  const Inputs& inputs_;
  Tallies& tallies_;
  std::uint64_t stretch_begin_ = 0;
  std::uint64_t stretch_end_ = 0;
  std::array<Expected, kMaxRules> expected_;
  InputClass class_ = InputClass::kNormal;
};

}  // namespace castcheck
