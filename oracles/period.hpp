// Within one binade, rounding in any direction is the same two target values further on. So where
// the right output changes every few inputs, the oracle's answers to the first few give them all.
#pragma once

#include <array>
#include <optional>

#include "oracles/stretch.hpp"

namespace castcheck {

// The code that is due at offset i is head[i % kLength] + i / kLength * rise, modulo 2^bits.
struct Period {
  static constexpr int kMaxStickyBits = 8;
  static constexpr std::size_t kLength = std::size_t{4} << kMaxStickyBits;

  std::uint64_t rise = 0;
  std::array<std::uint64_t, kLength> head{};

  constexpr std::uint64_t at(std::uint64_t i, const Format& to) const {
    return (head[i % kLength] + (i / kLength * rise)) & low_bits(to.bits());
  }
};

// Whether the right output changes that often in the binade of a code.
constexpr bool steps_densely(const Format& from, std::uint64_t input, const Format& to,
                             const Rule& rule) {
  // The first stretch may be the exact input at the start of a long gap.
  const CodeBinade binade = binade_of(from, input);
  const std::uint64_t next = std::min(binade.first + 1, binade.last());
  return stretch_last(from, next, decode(from, next), to, rule) - next <=
         low_bits(Period::kMaxStickyBits);
}

// For the codes from `first` to `last`. Empty unless they have one class, and each one right code.
inline std::optional<Period> period_of(const Format& from, std::uint64_t first, std::uint64_t last,
                                       const Format& to, const Rule& rule) {
  const Value value = decode(from, first);
  const Expected start = expect(value, to, rule);
  const InputClass input_class = classify(value, to, rule, start);
  const auto code_at = [&](std::uint64_t input) -> std::optional<std::uint64_t> {
    const Value other = decode(from, input);
    const Expected expected = expect(other, to, rule);
    if (expected.freedom != Freedom::kNone || expected.refused || expected.reason != start.reason ||
        classify(other, to, rule, expected) != input_class) {
      return std::nullopt;
    }
    return expected.code;
  };
  if (rule.keep != Keep::kBits && stretch_last(from, first, value, to, rule) < last &&
      (value.kind != Value::Kind::kNumber ||
       sticky_bits(scaled(from, rule), scaled(value, rule), to) > Period::kMaxStickyBits)) {
    return std::nullopt;
  }
  if (last - first < Period::kLength || binade_of(from, first).last() < last) return std::nullopt;
  const std::optional<std::uint64_t> last_code = code_at(last);
  if (!last_code) return std::nullopt;

  Period period;
  for (std::size_t i = 0; i <= Period::kLength; ++i) {
    const std::optional<std::uint64_t> code = code_at(first + i);
    if (!code) return std::nullopt;
    (i < Period::kLength ? period.head[i] : period.rise) = *code;
  }
  period.rise -= period.head[0];
  // Results only grow, so the last input tells whether any crosses a limit of the target.
  if (last_code != period.at(last - first, to)) return std::nullopt;
  return period;
}

}  // namespace castcheck
