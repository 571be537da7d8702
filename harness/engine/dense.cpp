#include "harness/engine/dense.hpp"

#include "oracles/period.hpp"

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/engine/dense.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef CASTCHECK_DENSE_TYPES
#define CASTCHECK_DENSE_TYPES
namespace castcheck {
namespace {

// Which raw outputs are codes of the target: those that `lift` takes to at most `span`.
struct Reading {
  Reading(const Layout& layout, const Format& to) : mask(low_bits(to.bits())), span(mask) {
    if (!to.is_integer()) return;
    const Format carrier = layout.carrier(to);
    sign_bit = carrier.sign_bit();
    lift = std::min(sign_bit, to.sign_bit());
    span = lift + std::min(carrier.max_finite(), to.max_finite());
  }

  std::uint64_t extended(std::uint64_t raw) const { return (raw ^ sign_bit) - sign_bit; }
  bool is_code(std::uint64_t raw) const { return extended(raw) + lift <= span; }

  std::uint64_t mask;
  std::uint64_t span;
  std::uint64_t sign_bit = 0;
  std::uint64_t lift = 0;
};

struct DenseCall {
  std::uint64_t position;
  const void* raws;
  std::size_t size;
  int bytes;
  Reading reading;
  const Period& period;
};

struct DenseSums {
  std::uint64_t right = 0;
  std::uint64_t codes = 0;  // The digest holds only if all outputs are.
  std::uint64_t digest = 0;
};

}  // namespace
}  // namespace castcheck
#endif

HWY_BEFORE_NAMESPACE();
namespace castcheck::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<std::uint64_t, Period::kShortest>;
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
DenseSums sum_words(const DenseCall call) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto* raws = static_cast<const Raw*>(call.raws);
  const std::size_t length = call.period.length;
  const Vector mask = splat(call.reading.mask);
  const Vector sign_bit = splat(call.reading.sign_bit);
  Vector position = hn::Iota(tag, call.position);
  Vector risen = hn::Zero(tag);
  Vector digest = hn::Zero(tag);
  std::uint64_t right = 0;
  std::uint64_t others = 0;
  for (std::size_t start = 0; start < call.size; start += length) {
    for (std::size_t i = 0; i < length; i += lanes) {
      const Vector value = hn::Sub(hn::Xor(load_wide(raws + start + i), sign_bit), sign_bit);
      const Vector got = hn::And(value, mask);
      const Vector want = hn::And(hn::Add(hn::LoadU(tag, &call.period.head[i]), risen), mask);
      others += hn::CountTrue(
          tag, hn::Gt(hn::Add(value, splat(call.reading.lift)), splat(call.reading.span)));
      right += hn::CountTrue(tag, hn::Eq(got, want));
      const Vector weight = hn::Sub(mix_lanes(hn::Add(position, splat(1))), mix_lanes(position));
      digest = hn::Add(digest, hn::Mul(mix_lanes(got), weight));
      position = hn::Add(position, splat(lanes));
    }
    risen = hn::Add(risen, splat(call.period.rise));
  }
  return {right, call.size - others, hn::GetLane(hn::SumOfLanes(tag, digest))};
}

DenseSums sum_call(const DenseCall& call) {
  switch (call.bytes) {
    case 1: return sum_words<std::uint8_t>(call);
    case 2: return sum_words<std::uint16_t>(call);
    case 4: return sum_words<std::uint32_t>(call);
    default: return sum_words<std::uint64_t>(call);
  }
}

}  // namespace
}  // namespace castcheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace castcheck {

HWY_EXPORT(sum_call);

DenseJudge::DenseJudge(const Conversion& conversion, const Layout& layout, Tally& tally)
    : from_(conversion.from),
      to_(conversion.to),
      rule_(conversion.rules.front()),
      layout_(layout),
      tally_(tally),
      // Narrower targets step too seldom, and a narrower source has too few inputs.
      applies_(conversion.rules.size() == 1 && from_.bits() > 16 && from_.padding_bits == 0 &&
               to_.padding_bits == 0 && (to_.is_integer() || to_.bits() > 16) &&
               (layout.kind != Layout::Kind::kValue || layout.carrier(to_) == to_)) {}

void DenseJudge::look_ahead(std::uint64_t input) {
  const std::uint64_t last = binade_of(from_, input).last();
  // A stretch of one input may be the exact one at the start of a long gap.
  const std::uint64_t next = std::min(input + 1, last);
  const auto is_short = [&](std::uint64_t code) {
    return stretch_last(from_, code, decode(from_, code), to_, rule_) - code <=
           low_bits(Period::kMaxStickyBits);
  };
  steps_densely_ = is_short(next);
  looked_until_ = last + 1;
}

bool DenseJudge::add(std::uint64_t position, std::uint64_t first, const void* raws,
                     std::size_t size) {
  const std::uint64_t last = first + size - 1;
  const Value value = decode(from_, first);
  const Expected expected = expect(value, to_, rule_);
  ClassTally& counts = tally_[classify(value, to_, rule_, expected)];
  if (to_.is_integer() && accepts_any_code(expected)) {
    if (stretch_last(from_, first, value, to_, rule_) < last) return false;
    Choice& choice = tally_.choices[static_cast<std::size_t>(expected.freedom)];
    offer_choices(raws, size, choice);
    choice.inputs += size;
    counts.inputs += size;
    tally_.digest += kOpenOutputHash * (mix(position + size) - mix(position));
    return true;
  }

  const std::optional<Period> period = period_of(from_, first, last, to_, rule_);
  if (!period || size % period->length != 0) return false;
  const DenseSums sums = HWY_DYNAMIC_DISPATCH(sum_call)(
      DenseCall{position, raws, size, layout_.bytes, Reading(layout_, to_), *period});
  if (sums.codes != size || (sums.right != size && counts.examples.admits({first, {}, {}})))
    return false;
  counts.inputs += size;
  counts.mismatches += size - sums.right;
  tally_.digest += sums.digest;
  return true;
}

void DenseJudge::offer_choices(const void* raws, std::size_t size, Choice& choice) const {
  const Reading reading(layout_, to_);
  with_word(layout_.bytes, [&]<class Raw>(Raw) {
    const std::span words(static_cast<const Raw*>(raws), size);
    for (std::size_t i = 0; i < size; i += count_leading(words.subspan(i), words[i])) {
      const Output got = reading.is_code(words[i])
                             ? Output{reading.extended(words[i]) & reading.mask}
                             : kForeignChoice;
      if (choice.outputs.admits(got)) choice.outputs.offer(got);
    }
  });
}

}  // namespace castcheck
#endif
