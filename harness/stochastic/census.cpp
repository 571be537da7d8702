#include "harness/stochastic/census.hpp"

namespace castcheck::stochastic {
namespace {

// A right subject gives two words at most, so those are counted with vectors.
template <class Word, class Add>
void count_words(std::span<const Word> words, Add add) {
  if (words.empty()) return;
  const Word first = words[0];
  const std::size_t leading = count_leading(words, first);
  if (leading == words.size()) return add(first, 0, leading);
  const Word second = words[leading];
  const auto [firsts, seconds] =
      count_two(&words[leading], words.size() - leading, sizeof(Word), first, second);
  add(first, 0, leading + firsts);
  add(second, leading, seconds);
  // Noise in the wrong bits gives a few more. Past those, each run is counted by itself.
  constexpr std::size_t kMostCounted = 8;
  std::array<Word, kMostCounted> counted{first, second};
  std::size_t kinds = 2;
  for (std::size_t i = leading, left = words.size() - leading - firsts - seconds; left != 0;) {
    const auto rest = words.subspan(i);
    const std::size_t run = count_leading(rest, rest[0]);
    if (std::count(counted.begin(), counted.begin() + kinds, rest[0]) == 0) {
      const bool has_room = kinds < kMostCounted;
      const std::size_t count =
          has_room ? count_two(rest.data(), rest.size(), sizeof(Word), rest[0], first).first : run;
      if (has_room) counted[kinds++] = rest[0];
      add(rest[0], i, count);
      left -= count;
    }
    i += run;
  }
}

Census count_picks(const Results& results, std::size_t first, std::size_t size,
                   const Neighbours& neighbours, const Format& to, Pick forbidden) {
  Census census{size};
  // The calls come in the order of `at`.
  const auto add = [&](std::uint64_t raw, std::size_t at, std::size_t count) {
    const Pick pick = neighbours.pick_of(read_output(results.layout, raw, to), to);
    if (pick == Pick::kInner) census.inner += count;
    if (pick == Pick::kOuter && std::exchange(census.outer, census.outer + count) == 0)
      census.first_outer = at;
    if (pick != Pick::kNeither && pick != forbidden) return;
    if (std::exchange(census.wrong, census.wrong + count) == 0)
      std::tie(census.first_wrong, census.wrong_raw) = std::pair(at, raw);
  };
  with_word(results.layout.bytes, [&]<class Word>(Word) {
    count_words(std::span(static_cast<const Word*>(results.raws) + first, size), add);
  });
  return census;
}

}  // namespace

void Census::append(const Census& next) {
  if (outer == 0) first_outer = size + next.first_outer;
  if (wrong == 0)
    std::tie(first_wrong, wrong_raw) = std::pair(size + next.first_wrong, next.wrong_raw);
  size += next.size;
  inner += next.inner;
  outer += next.outer;
  wrong += next.wrong;
}

Census take_census(const Results& results, std::size_t first, std::size_t size,
                   const Neighbours& neighbours, const Format& to,
                   std::optional<std::size_t> split) {
  if (!split) return count_picks(results, first, size, neighbours, to, Pick::kNeither);
  Census census = count_picks(results, first, *split, neighbours, to, Pick::kOuter);
  census.append(count_picks(results, first + *split, size - *split, neighbours, to, Pick::kInner));
  return census;
}

}  // namespace castcheck::stochastic
