// Every code of a format of up to 32 bits. A code's position is the code itself.
#pragma once

#include <cstdint>
#include <span>

#include "oracles/format.hpp"

namespace castcheck {

inline constexpr int kMaxExhaustiveBits = 32;

class AllInputs {
 public:
  explicit AllInputs(const Format& format) : format_(format) {}

  std::uint64_t size() const { return std::uint64_t{1} << format_.bits(); }
  static std::uint64_t at(std::uint64_t position) { return position; }
  static std::uint64_t count_through(std::uint64_t code) { return code + 1; }

  // Writes the stored words of the inputs from `position` on.
  template <class Word>
  void fill(std::uint64_t position, std::span<Word> words) const {
    for (Word& word : words) word = static_cast<Word>(format_.word(position++));
  }

 private:
  Format format_;
};

}  // namespace castcheck
