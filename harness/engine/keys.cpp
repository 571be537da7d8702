#include "harness/engine/keys.hpp"

#include <bit>

#include "harness/engine/words.hpp"

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/engine/keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace castcheck::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMaxLanes = 8;
using Tag = hn::CappedTag<std::uint64_t, kMaxLanes>;
using Vector = hn::Vec<Tag>;

HWY_INLINE Vector splat(std::uint64_t x) { return hn::Set(Tag(), x); }

template <class Raw>
HWY_INLINE Vector load_wide(const Raw* raws) {
  const auto narrow = hn::LoadU(hn::Rebind<Raw, Tag>(), raws);
  if constexpr (sizeof(Raw) == 8) {
    return narrow;
  } else if constexpr (sizeof(Raw) == 4) {
    return hn::PromoteTo(Tag(), narrow);
  } else {
    return hn::PromoteTo(Tag(), hn::PromoteTo(hn::Rebind<std::uint32_t, Tag>(), narrow));
  }
}

HWY_INLINE Vector mix_lanes(Vector x) {
  x = hn::Add(x, splat(kMixIncrement));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<30>(x)), splat(kMixFirstFactor));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<27>(x)), splat(kMixSecondFactor));
  return hn::Xor(x, hn::ShiftRight<31>(x));
}

template <class Raw>
bool read_words(const Raw* raws, std::span<std::uint64_t> keys, const KeyReader::Codes codes) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const Vector sign_bit = splat(codes.sign_bit);
  Vector others = hn::Zero(tag);
  std::size_t i = 0;
  for (; i + lanes <= keys.size(); i += lanes) {
    const Vector value = hn::Sub(hn::Xor(load_wide(raws + i), sign_bit), sign_bit);
    const Vector other =
        hn::VecFromMask(tag, hn::Gt(hn::Add(value, splat(codes.lift)), splat(codes.span)));
    const Vector code = hn::And(hn::ShiftRightSame(value, codes.padding), splat(codes.mask));
    hn::StoreU(hn::Or(code, other), tag, &keys[i]);
    others = hn::Or(others, other);
  }
  std::ranges::fill(keys.subspan(i), low_bits(64));
  return i == keys.size() && hn::AllTrue(tag, hn::Eq(others, hn::Zero(tag)));
}

// False if it left some keys unread, as all ones.
bool read_codes(const void* raws, int bytes, std::span<std::uint64_t> keys,
                const KeyReader::Codes& codes) {
  switch (bytes) {
    case 1: return read_words(static_cast<const std::uint8_t*>(raws), keys, codes);
    case 2: return read_words(static_cast<const std::uint16_t*>(raws), keys, codes);
    case 4: return read_words(static_cast<const std::uint32_t*>(raws), keys, codes);
    default: return read_words(static_cast<const std::uint64_t*>(raws), keys, codes);
  }
}

std::size_t match_keys(std::span<const std::uint64_t> keys, const std::uint64_t* codes,
                       std::uint64_t rise, std::uint64_t mask) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  std::size_t matches = 0;
  std::size_t i = 0;
  for (; i + lanes <= keys.size(); i += lanes) {
    const Vector want = hn::And(hn::Add(hn::LoadU(tag, codes + i), splat(rise)), splat(mask));
    matches += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, &keys[i]), want));
  }
  for (; i < keys.size(); ++i) matches += keys[i] == ((codes[i] + rise) & mask) ? 1 : 0;
  return matches;
}

// Summed by parts, the terms are mix(position) * (the hash before - the hash there), with no hash
// outside the keys. So only steps have one.
KeyDigest digest_keys(std::span<const std::uint64_t> keys, std::uint64_t position) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  HWY_ALIGN std::array<std::uint64_t, kMaxKeys + (2 * kMaxLanes)> room;
  std::uint64_t* const hashes = &room[kMaxLanes];
  Vector key = hn::Zero(tag);
  Vector hash = mix_lanes(key);
  std::size_t i = 0;
  for (; i + lanes <= keys.size(); i += lanes) {
    const Vector next = hn::LoadU(tag, &keys[i]);
    if (!hn::AllTrue(tag, hn::Eq(next, key))) hash = mix_lanes(next);
    key = next;
    hn::StoreU(hash, tag, hashes + i);
  }
  for (; i < keys.size(); ++i) hashes[i] = mix(keys[i]);
  hashes[-1] = 0;
  hn::StoreU(hn::Zero(tag), tag, hashes + i);

  Vector digest = hn::Zero(tag);
  Vector positions = hn::Iota(tag, position);
  std::size_t steps = 0;
  for (i = 0; i <= keys.size(); i += lanes, positions = hn::Add(positions, splat(lanes))) {
    const Vector before = hn::LoadU(tag, hashes + i - 1);
    const Vector there = hn::LoadU(tag, hashes + i);
    if (hn::AllTrue(tag, hn::Eq(before, there))) continue;
    digest = hn::Add(digest, hn::Mul(mix_lanes(positions), hn::Sub(before, there)));
    ++steps;
  }
  return {hn::GetLane(hn::SumOfLanes(tag, digest)), steps};
}

}  // namespace
}  // namespace castcheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace castcheck {

HWY_EXPORT(digest_keys);
HWY_EXPORT(match_keys);
HWY_EXPORT(read_codes);

KeyReader::KeyReader(const Layout& layout, const Format& to)
    : layout_(layout), to_(to), carrier_(layout.carrier(to)), codes_{low_bits(to.bits())} {
  if (carrier_.is_integer()) {
    codes_.sign_bit = carrier_.sign_bit();
    codes_.lift = std::min(carrier_.sign_bit(), to.sign_bit());
    codes_.span = codes_.lift + std::min(carrier_.max_finite(), to.max_finite());
  } else if (carrier_ == to) {
    codes_.padding = to.padding_bits;
    codes_.span = low_bits(to.bits() + to.padding_bits);
  } else {
    holds_values_ = true;
    is_to_double_ = to == kF64;
    least_ = round_magnitude(decode(to, to.has_zero ? 1 : 0), carrier_, Rounding::kTowardZero);
    greatest_ = outer_magnitude(decode(to, to.extreme(to.is_signed)), carrier_);
    too_fine_ = low_bits(std::max(carrier_.fraction_bits - to.fraction_bits, 0));
  }
}

bool KeyReader::read(const void* raws, std::span<std::uint64_t> keys) const {
  if (holds_values_) {
    std::ranges::fill(keys, low_bits(64));
  } else if (HWY_DYNAMIC_DISPATCH(read_codes)(raws, layout_.bytes, keys, codes_)) {
    return true;
  }
  return with_word(layout_.bytes,
                   [&]<class Raw>(Raw) { return read_rest(static_cast<const Raw*>(raws), keys); });
}

template <class Raw>
[[gnu::flatten]] bool KeyReader::read_rest(const Raw* raws, std::span<std::uint64_t> keys) const {
  const KeyReader self = *this;  // No store to a key can change a copy.
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] != low_bits(64)) continue;
    if (i != 0 && raws[i] == raws[i - 1]) {
      keys[i] = keys[i - 1];
      continue;
    }
    const std::optional<Output> plain = self.read_plainly(raws[i]);
    const Output got = plain ? *plain : read_output(layout_, raws[i], to_);
    keys[i] = key_of(got);
    if (got.kind != Output::Kind::kCode && self.is_code(keys[i])) return false;
  }
  return true;
}

// A short cut for read_output. It makes only conversions that are exact in any floating-point mode.
template <class Raw>
std::optional<Output> KeyReader::read_plainly(Raw raw) const {
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  if (carrier_.is_integer()) {
    const std::uint64_t value = codes_.extended(raw);
    if (sizeof(Raw) == 8 || value + codes_.lift <= codes_.span) return std::nullopt;
    return Output{bits(static_cast<double>(static_cast<std::int64_t>(value))),
                  Output::Kind::kForeignValue};
  }
  if (!holds_values_) {
    return raw > codes_.span ? std::optional(Output{raw, Output::Kind::kStrayBits}) : std::nullopt;
  }
  if constexpr (sizeof(Raw) >= 4) {
    constexpr Format kOwn = sizeof(Raw) == 4 ? kF32 : kF64;
    const std::uint64_t magnitude = raw & kOwn.magnitude_mask();
    if (magnitude >> kOwn.fraction_bits == 0 || magnitude > kOwn.max_finite()) return std::nullopt;
    const double value{std::bit_cast<std::conditional_t<sizeof(Raw) == 4, float, double>>(raw)};
    if (is_to_double_) return Output{bits(value)};
    if ((raw & too_fine_) != 0 || magnitude < least_ || magnitude > greatest_)
      return Output{bits(value), Output::Kind::kForeignValue};
  }
  return std::nullopt;
}

std::size_t count_matches(std::span<const std::uint64_t> keys, const std::uint64_t* codes,
                          std::uint64_t rise, std::uint64_t mask) {
  return HWY_DYNAMIC_DISPATCH(match_keys)(keys, codes, rise, mask);
}

KeyDigest digest_of(std::span<const std::uint64_t> keys, std::uint64_t position) {
  return HWY_DYNAMIC_DISPATCH(digest_keys)(keys, position);
}

}  // namespace castcheck
#endif
