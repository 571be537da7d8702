#include "harness/engine/words.hpp"

#include <algorithm>

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/engine/words.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace castcheck::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

void fill_vectors(std::uint32_t first, std::uint32_t* words, std::size_t size) {
  const hn::ScalableTag<std::uint32_t> tag;
  const std::size_t lanes = hn::Lanes(tag);
  // Four sums, so that no store waits for the one before.
  const auto step = hn::Set(tag, static_cast<std::uint32_t>(lanes));
  const auto stride = hn::Set(tag, static_cast<std::uint32_t>(4 * lanes));
  auto a = hn::Iota(tag, first);
  auto b = hn::Add(a, step);
  auto c = hn::Add(b, step);
  auto d = hn::Add(c, step);
  std::size_t i = 0;
  for (; i + (4 * lanes) <= size; i += 4 * lanes) {
    hn::StoreU(a, tag, words + i);
    hn::StoreU(b, tag, words + i + lanes);
    hn::StoreU(c, tag, words + i + (2 * lanes));
    hn::StoreU(d, tag, words + i + (3 * lanes));
    a = hn::Add(a, stride);
    b = hn::Add(b, stride);
    c = hn::Add(c, stride);
    d = hn::Add(d, stride);
  }
  for (; i < size; ++i) words[i] = first + static_cast<std::uint32_t>(i);
}

void set_vectors(std::uint8_t* bytes, std::size_t size, std::uint8_t value) {
  const hn::ScalableTag<std::uint8_t> tag;
  const std::size_t width = hn::Lanes(tag);
  const auto vector = hn::Set(tag, value);
  HWY_UNROLL(4)
  for (std::size_t at = 0; at + width < size; at += width) hn::StoreU(vector, tag, bytes + at);
  hn::StoreU(vector, tag, bytes + size - width);
}

std::size_t match_vectors(const std::uint8_t* bytes, std::size_t size, std::uint64_t pattern) {
  const hn::ScalableTag<std::uint64_t> tag;
  const std::size_t width = 8 * hn::Lanes(tag);
  const auto* words = reinterpret_cast<const std::uint64_t*>(bytes);
  const auto wanted = hn::Set(tag, pattern);
  const auto zero = hn::Zero(tag);
  std::size_t at = 0;
  for (; at + (8 * width) <= size; at += 8 * width) {
    auto difference = zero;
    HWY_UNROLL(8)
    for (std::size_t k = 0; k < 8; ++k) {
      const auto loaded = hn::LoadU(tag, words + (at / 8) + (k * hn::Lanes(tag)));
      difference = hn::Or(difference, hn::Xor(loaded, wanted));
    }
    if (!hn::AllTrue(tag, hn::Eq(difference, zero))) break;
  }
  while (at + width <= size && hn::AllTrue(tag, hn::Eq(hn::LoadU(tag, words + (at / 8)), wanted))) {
    at += width;
  }
  return at;
}

std::size_t mask_vectors(std::uint8_t* bytes, std::size_t size, std::uint64_t pattern) {
  const hn::ScalableTag<std::uint64_t> tag;
  const std::size_t lanes = hn::Lanes(tag);
  auto* words = reinterpret_cast<std::uint64_t*>(bytes);
  const std::size_t end = size / 8 / lanes * lanes;
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < end; i += lanes)
    hn::StoreU(hn::And(hn::LoadU(tag, words + i), hn::Set(tag, pattern)), tag, words + i);
  return 8 * end;
}

template <class Word>
std::pair<std::size_t, std::size_t> count_words(const void* start, std::size_t size, Word a,
                                                Word b) {
  const hn::ScalableTag<Word> tag;
  const auto* words = static_cast<const Word*>(start);
  std::size_t as = 0;
  std::size_t bs = 0;
  std::size_t i = 0;
  HWY_UNROLL(4)
  for (const std::size_t end = size - (size % hn::Lanes(tag)); i < end; i += hn::Lanes(tag)) {
    const auto loaded = hn::LoadU(tag, words + i);
    as += hn::CountTrue(tag, hn::Eq(loaded, hn::Set(tag, a)));
    bs += hn::CountTrue(tag, hn::Eq(loaded, hn::Set(tag, b)));
  }
  return {as + std::count(words + i, words + size, a), bs + std::count(words + i, words + size, b)};
}

std::pair<std::size_t, std::size_t> count_vectors(const void* words, std::size_t size, int bytes,
                                                  std::uint64_t a, std::uint64_t b) {
  switch (bytes) {
    case 1: return count_words<std::uint8_t>(words, size, a, b);
    case 2: return count_words<std::uint16_t>(words, size, a, b);
    case 4: return count_words<std::uint32_t>(words, size, a, b);
    default: return count_words<std::uint64_t>(words, size, a, b);
  }
}

}  // namespace
}  // namespace castcheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace castcheck {

HWY_EXPORT(count_vectors);
HWY_EXPORT(fill_vectors);
HWY_EXPORT(mask_vectors);
HWY_EXPORT(match_vectors);
HWY_EXPORT(set_vectors);

std::pair<std::size_t, std::size_t> count_two(const void* words, std::size_t size, int bytes,
                                              std::uint64_t a, std::uint64_t b) {
  return HWY_DYNAMIC_DISPATCH(count_vectors)(words, size, bytes, a, b);
}

void fill_bytes(void* bytes, std::size_t size, std::uint8_t value) {
  HWY_DYNAMIC_DISPATCH(set_vectors)(static_cast<std::uint8_t*>(bytes), size, value);
}

void fill_consecutive(std::uint32_t first, std::span<std::uint32_t> words) {
  HWY_DYNAMIC_DISPATCH(fill_vectors)(first, words.data(), words.size());
}

std::size_t mask_bytes(void* bytes, std::size_t size, std::uint64_t pattern) {
  return HWY_DYNAMIC_DISPATCH(mask_vectors)(static_cast<std::uint8_t*>(bytes), size, pattern);
}

std::size_t repeating_bytes(const void* bytes, std::size_t size, std::uint64_t pattern) {
  return HWY_DYNAMIC_DISPATCH(match_vectors)(static_cast<const std::uint8_t*>(bytes), size,
                                             pattern);
}

}  // namespace castcheck
#endif
