#include "python/native/look_up.hpp"

#include <array>
#include <type_traits>

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "python/native/look_up.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace castcheck::native::HWY_NAMESPACE {
namespace {

using Keys = std::array<std::uint32_t, kBlock>;

template <class Word>
void make_keys(const void* in, std::size_t begin, std::size_t size, int shift, Keys& keys) {
  const Word* words = static_cast<const Word*>(in) + begin;
  for (std::size_t i = 0; i < size; ++i) keys[i] = key_of(words[i], shift);
}

template <class Out>
bool fetch(const Keys& keys, const void* table, void* out, std::size_t begin, std::size_t size) {
  using Entry = std::conditional_t<entry_bytes(sizeof(Out)) == 8, std::uint64_t, std::uint32_t>;
  std::array<Entry, kBlock> entries;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  // Volatile keeps these as plain loads, which are faster than a gather instruction.
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < size; ++i)
    entries[i] = static_cast<const volatile Entry*>(table)[keys[i]];
  Out* words = static_cast<Out*>(out) + begin;
  Entry unknown = 0;
  for (std::size_t i = 0; i < size; ++i) {
    unknown |= entries[i] == 0 ? 1 : 0;
    words[i] = static_cast<Out>(entries[i] ^ kEntryMask);
  }
  return unknown == 0;
}

// Not with_word(): a lambda would be compiled for the plainest instruction set.
bool look_up_block(const Words& words, std::size_t begin, std::size_t size, int shift,
                   const void* table) {
  alignas(64) Keys keys;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  switch (words.in_bytes) {
    case 1: make_keys<std::uint8_t>(words.in, begin, size, 0, keys); break;
    case 2: make_keys<std::uint16_t>(words.in, begin, size, 0, keys); break;
    case 4: make_keys<std::uint32_t>(words.in, begin, size, shift, keys); break;
    default: make_keys<std::uint64_t>(words.in, begin, size, shift, keys);
  }
  switch (words.out_bytes) {
    case 1: return fetch<std::uint8_t>(keys, table, words.out, begin, size);
    case 2: return fetch<std::uint16_t>(keys, table, words.out, begin, size);
    case 4: return fetch<std::uint32_t>(keys, table, words.out, begin, size);
    default: return fetch<std::uint64_t>(keys, table, words.out, begin, size);
  }
}

}  // namespace
}  // namespace castcheck::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace castcheck::native {

HWY_EXPORT(look_up_block);

bool look_up(const Words& words, std::size_t begin, std::size_t end, int shift, const void* table) {
  return HWY_DYNAMIC_DISPATCH(look_up_block)(words, begin, end - begin, shift, table);
}

}  // namespace castcheck::native
#endif
