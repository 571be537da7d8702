// Judges a call's outputs with vectors, where they or the right ones change every few inputs, as
// they do to an integer. The tally comes out as the Judge would leave it.
#pragma once

#include "harness/engine/words.hpp"
#include "oracles/judge.hpp"

namespace castcheck {

class DenseJudge {
 public:
  DenseJudge(const Conversion& conversion, const Layout& layout, Tally& tally);

  // Whether it is worth a try. `first` is the first of the consecutive inputs, and must not fall.
  template <class Raw>
  bool suits(std::uint64_t first, std::span<const Raw> raws) {
    if (!applies_ || raws.size() < kLeastCall) return false;
    if (first >= looked_until_) look_ahead(first);
    return steps_densely_ || count_leading(raws.first(kLeastCall), raws[0]) < kLeastCall;
  }

  // False, with nothing counted, where the Judge must take the call.
  bool add(std::uint64_t position, std::uint64_t first, const void* raws, std::size_t size);

 private:
  static constexpr std::size_t kLeastCall = 256;

  void look_ahead(std::uint64_t input);
  void offer_choices(const void* raws, std::size_t size, Choice& choice) const;

  Format from_;
  Format to_;
  Rule rule_;
  Layout layout_;
  Tally& tally_;
  bool applies_;
  std::uint64_t looked_until_ = 0;
  bool steps_densely_ = false;  // The right output does, up to there.
};

}  // namespace castcheck
