// Outputs as arrays of 64-bit keys, and the vector loops that judge them. A key is what the digest
// hashes, so that of a code is the code.
#pragma once

#include <optional>
#include <span>

#include "oracles/judge.hpp"

namespace castcheck {

// Few enough to stay in the first cache.
inline constexpr std::size_t kMaxKeys = 1024;

class KeyReader {
 public:
  KeyReader(const Layout& layout, const Format& to);

  // False if some output that is no code has the key of one.
  bool read(const void* raws, std::span<std::uint64_t> keys) const;
  bool is_code(std::uint64_t key) const { return key <= codes_.mask; }

  // A raw word is the code (extended >> padding) & mask, if extended + lift is at most `span`.
  struct Codes {
    std::uint64_t mask = 0;
    std::uint64_t span = 0;
    std::uint64_t sign_bit = 0;
    std::uint64_t lift = 0;
    int padding = 0;

    std::uint64_t extended(std::uint64_t raw) const { return (raw ^ sign_bit) - sign_bit; }
  };

 private:
  template <class Raw>
  bool read_rest(const Raw* raws, std::span<std::uint64_t> keys) const;
  template <class Raw>
  std::optional<Output> read_plainly(Raw raw) const;

  Layout layout_;
  Format to_;
  Format carrier_;
  Codes codes_;
  bool holds_values_ = false;  // The carrier is a float or a double, and not the target.
  bool is_to_double_ = false;
  // Then, the magnitudes between which the target's numbers lie, and the bits that none of them
  // has.
  std::uint64_t least_ = 0;
  std::uint64_t greatest_ = 0;
  std::uint64_t too_fine_ = 0;
};

// How many keys equal (codes[i] + rise) & mask.
std::size_t count_matches(std::span<const std::uint64_t> keys, const std::uint64_t* codes,
                          std::uint64_t rise, std::uint64_t mask);

struct KeyDigest {
  std::uint64_t digest = 0;
  std::size_t steps = 0;  // Several in one vector count as one.
};

// Their terms in the Judge's digest, if the rule leaves none of them open.
KeyDigest digest_of(std::span<const std::uint64_t> keys, std::uint64_t position);

}  // namespace castcheck
