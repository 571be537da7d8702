#include "harness/stochastic/rounder.hpp"

namespace castcheck::stochastic {

void Batch::fill(const Format& from, std::size_t first, std::size_t count, void* words) const {
  if (each == 0 && from.bits() == kF32.bits()) {
    fill_consecutive(code(first), {static_cast<std::uint32_t*>(words), count});
    return;
  }
  with_word(from.storage_bytes(), [&]<class Word>(Word) {
    const std::span<Word> out(static_cast<Word*>(words), count);
    for (std::size_t i = 0, same = 1; i < count; i += same) {
      if (each > 1) same = std::min(each - ((first + i) % each), count - i);
      std::ranges::fill(out.subspan(i, same), static_cast<Word>(from.word(code(first + i))));
    }
  });
}

}  // namespace castcheck::stochastic
