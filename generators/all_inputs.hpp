// Every code in a domain, for a format of up to 32 bits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "oracles/domain.hpp"

namespace castcheck {

inline constexpr int kMaxExhaustiveBits = 32;

class AllInputs {
 public:
  // A domain has at most one range for each sign.
  AllInputs(const Format& format, const Domain& domain)
      : format_(format),
        first_(domain.front().first),
        seam_(domain.front().last - first_ + 1),
        second_(domain.back().first),
        size_(seam_ + (domain.size() > 1 ? domain.back().last - second_ + 1 : 0)) {}

  std::uint64_t size() const { return size_; }
  std::uint64_t at(std::uint64_t position) const {
    return position < seam_ ? first_ + position : second_ + (position - seam_);
  }
  std::uint64_t count_through(std::uint64_t code) const {
    if (code >= second_ && seam_ < size_) return std::min(size_, seam_ + (code - second_) + 1);
    return code < first_ ? 0 : std::min(seam_, code - first_ + 1);
  }

  // Writes the stored words of the inputs from `position` on.
  template <class Word>
  void fill(std::uint64_t position, std::span<Word> words) const {
    for (Word& word : words) word = static_cast<Word>(format_.word(at(position++)));
  }

 private:
  Format format_;
  std::uint64_t first_;
  std::uint64_t seam_;  // The position at which the second range starts.
  std::uint64_t second_;
  std::uint64_t size_;
};

}  // namespace castcheck
