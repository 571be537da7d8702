#include "python/native/memo.hpp"

#include "harness/engine/words.hpp"
#include "oracles/names.hpp"
#include "oracles/numbers.hpp"
#include "oracles/stretch.hpp"
#include "python/native/look_up.hpp"

namespace castcheck::native {
namespace {

constexpr int kMostKeyBits = 24;  // From f64 to f16.

void store_word(void* words, std::size_t index, int bytes, std::uint64_t word) {
  with_word(bytes,
            [&]<class Word>(Word) { static_cast<Word*>(words)[index] = static_cast<Word>(word); });
}

void prefetch(const void* bytes, std::size_t begin, std::size_t end) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t at = begin; at < end; at += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(bytes) + at);
}

}  // namespace

Memo::Memo(const Format& from, const Format& to, const Rule& rule, std::optional<Format> carrier)
    : from_(from), to_(to), rule_(rule), carrier_(carrier) {
  // The key keeps the target's fraction, the halfway bit, and a bit for the rest.
  if (from.bits() > 16 && !from.is_integer() && from.padding_bits == 0)
    shift_ = std::max(from.fraction_bits - to.fraction_bits - 2, 0);
  if (const int key_bits = (8 * input_bytes()) - shift_; key_bits <= kMostKeyBits)
    table_.reset(std::calloc(std::size_t{1} << key_bits, entry_bytes(output_bytes())));
}

std::uint64_t Memo::ask(std::uint64_t word) const {
  const std::uint64_t input = word >> from_.padding_bits;
  if (input > low_bits(from_.bits()))
    throw Error("{:#x} is not a code of {}", word, name_of(from_));
  const Expected expected = expect(from_, input, to_, rule_);
  if (expected.refused) throw Error("the rule refuses the input {}", value_text(from_, input));
  return carrier_ ? expect(to_, expected.code, *carrier_, Rule{}).code : to_.word(expected.code);
}

bool Memo::is_constant(std::uint64_t first, std::uint64_t last) const {
  const Expected at_last = expect(from_, last, to_, rule_);
  for (std::uint64_t input = first;; ++input) {
    const Value value = decode(from_, input);
    if (expect(value, to_, rule_) != at_last) return false;
    input = stretch_last(from_, input, value, to_, rule_);
    if (input >= last) return true;
  }
}

std::uint64_t Memo::recall(std::uint64_t word) {
  if (!table_) return ask(word);
  const int bytes = entry_bytes(output_bytes());
  const std::uint64_t key = key_of(word, shift_);
  if (const std::uint64_t entry = load_word(table_.get(), key, bytes)) return entry ^ kEntryMask;
  const std::uint64_t answer = ask(word);
  // An odd key stands for many words.
  const std::uint64_t first = ((key - 1) << shift_) + 1;
  if (shift_ == 0 || key % 2 == 0 || is_constant(first, first | low_bits(shift_ + 1)))
    store_word(table_.get(), key, bytes, answer ^ kEntryMask);
  return answer;
}

void Memo::convert(const void* in, void* out, std::size_t size) {
  const Words words{in, input_bytes(), out, output_bytes()};
  for (std::size_t begin = 0; begin < size; begin += kBlock) {
    const std::size_t end = std::min(size, begin + kBlock);
    // The CPU's own prefetching stops while a block is looked up.
    const std::size_t next_end = std::min(size, end + kBlock);
    prefetch(in, end * words.in_bytes, next_end * words.in_bytes);
    prefetch(out, end * words.out_bytes, next_end * words.out_bytes);
    if (table_ && look_up(words, begin, end, shift_, table_.get())) continue;
    for (std::size_t i = begin; i < end; ++i)
      store_word(out, i, words.out_bytes, recall(load_word(in, i, words.in_bytes)));
  }
}

}  // namespace castcheck::native
