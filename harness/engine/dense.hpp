// Judges a call's outputs with vectors, where they or the right ones change every few inputs, as
// noise or an integer does. The tallies come out as the Judge would leave them, and it gets
// whatever the vectors cannot settle.
#pragma once

#include "generators/all_inputs.hpp"
#include "harness/engine/keys.hpp"
#include "oracles/period.hpp"

namespace castcheck {

class DenseJudge {
 public:
  DenseJudge(const Conversion& conversion, const AllInputs& inputs, const Layout& layout,
             Tallies& tallies);

  // Whether the right output changes that often, around this input.
  bool steps_densely(std::uint64_t input) {
    if (input < binade_.first || input > binade_.last) look_at_binade(input);
    return steps_densely_;
  }

  // The positions must hold consecutive codes. Returns roughly how often the outputs change.
  std::size_t add(std::uint64_t position, const void* raws, std::size_t size);

 private:
  // Outputs from a position on.
  struct Part {
    std::uint64_t position;
    const std::byte* raws;
    std::span<const std::uint64_t> keys;
  };
  // What is due for some codes of one class: a period's codes, or else one result under each rule.
  struct Due {
    CodeRange codes{1, 0};
    InputClass input_class = InputClass::kNormal;
    std::array<Expected, kMaxRules> expected;
    std::optional<Period> period;
  };

  Part slice(const Part& part, std::size_t begin, std::size_t end) const;
  void look_at_binade(std::uint64_t input);
  void look_at(std::uint64_t input);
  void add_keys(const Part& part);
  void add_stretch(const Part& part);
  void add_any_codes(const Part& part);
  void add_closed(const Part& part);
  std::size_t count_right(const Part& part, std::size_t rule) const;
  void add_singly(const Part& part);

  const Conversion& conversion_;
  const AllInputs& inputs_;
  Layout layout_;
  Tallies& tallies_;
  Judge<AllInputs> judge_;
  KeyReader reader_;

  CodeRange binade_{1, 0};
  bool steps_densely_ = false;
  Due due_;
  std::size_t steps_ = 0;
};

}  // namespace castcheck
