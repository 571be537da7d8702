// Arrays of 1-, 2-, 4- or 8-byte words. The hot loops use the widest vectors that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace castcheck {

// Calls `function` with a zero of the unsigned type of that size.
template <class Function>
decltype(auto) with_word(int bytes, Function&& function) {
  switch (bytes) {
    case 1: return function(std::uint8_t{});
    case 2: return function(std::uint16_t{});
    case 4: return function(std::uint32_t{});
    default: return function(std::uint64_t{});
  }
}

inline std::uint64_t load_word(const void* words, std::size_t index, int bytes) {
  return with_word(bytes, [&]<class Word>(Word) -> std::uint64_t {
    return static_cast<const Word*>(words)[index];
  });
}

// first, first + 1, ...
void fill_consecutive(std::uint32_t first, std::span<std::uint32_t> words);

// memset for 256 bytes or more, without the string instructions that are slow to start.
void fill_bytes(void* bytes, std::size_t size, std::uint8_t value);

// A number of leading bytes, a multiple of 8, that repeat `pattern`. It falls short of the whole
// match by less than one vector.
std::size_t repeating_bytes(const void* bytes, std::size_t size, std::uint64_t pattern);

// How many of `size` words of so many bytes equal `a`, and how many `b`.
std::pair<std::size_t, std::size_t> count_two(const void* words, std::size_t size, int bytes,
                                              std::uint64_t a, std::uint64_t b);

// `word` in each place of its size.
template <class Word>
constexpr std::uint64_t pattern_of(Word word) {
  return ~std::uint64_t{0} / static_cast<Word>(~Word{0}) * word;
}

// Clears the bits that the repeated `pattern` lacks, in the whole vectors. Returns their bytes.
std::size_t mask_bytes(void* bytes, std::size_t size, std::uint64_t pattern);

template <class Word>
void mask_words(std::span<Word> words, Word mask) {
  const std::size_t done = mask_bytes(words.data(), words.size_bytes(), pattern_of(mask));
  for (Word& word : words.subspan(done / sizeof(Word))) word &= mask;
}

// How many leading words equal `value`.
template <class Word>
std::size_t count_leading(std::span<const Word> words, Word value) {
  std::size_t count = 0;
  if (words.size() > 1 && words[1] == value) {  // Dense steps are not worth a call.
    count = repeating_bytes(words.data(), words.size_bytes(), pattern_of(value)) / sizeof(Word);
  }
  while (count < words.size() && words[count] == value) ++count;
  return count;
}

// Calls visit(begin, end) with the indices of each run of equal words.
template <class Word, class Visit>
void each_run(std::span<const Word> words, const Visit& visit) {
  for (std::size_t begin = 0, end = 0; begin < words.size(); begin = end) {
    end = begin + count_leading(words.subspan(begin), words[begin]);
    visit(begin, end);
  }
}

}  // namespace castcheck
