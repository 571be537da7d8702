#include "generators/shuffle.hpp"

#include <numbers>
#include <numeric>

#include "oracles/hash.hpp"

namespace castcheck {
namespace {

constexpr std::uint64_t kStripLength = 64;
constexpr std::uint64_t kStripsPerBatch = 62;  // The rest of a batch is padding.
constexpr std::uint64_t kMinBatches = 64;      // A small set repeats, to visit more lanes.

}  // namespace

Shuffle::Shuffle(const DirectedInputs& inputs, const Format& from)
    : size_(inputs.size()),
      strip_count_((size_ + kStripLength - 1) / kStripLength),
      stride_(static_cast<std::uint64_t>(static_cast<double>(strip_count_) / std::numbers::phi)),
      order_(kBatch) {
  while (std::gcd(stride_, strip_count_) != 1) ++stride_;

  // Zero, the least and the largest value, and what lies above that: infinity and NaNs. Where
  // the domain lacks one, the input before it stands in.
  const std::uint64_t max = from.max_finite();
  for (const std::uint64_t sign : {std::uint64_t{0}, from.sign_bit()}) {
    for (const std::uint64_t magnitude :
         {std::uint64_t{0}, std::uint64_t{1}, max, max + 1, max + 2, from.magnitude_mask()}) {
      const std::uint64_t code = sign | std::min(magnitude, from.magnitude_mask());
      specials_.push_back(std::max<std::uint64_t>(inputs.count_through(code), 1) - 1);
    }
  }

  // Not std::shuffle, whose order differs between standard libraries.
  std::iota(order_.begin(), order_.end(), 0);
  for (std::size_t i = 1; i < kBatch; ++i) std::swap(order_[i], order_[mix(i) % (i + 1)]);
  order_.resize(2 * kBatch);
  std::copy_n(order_.begin(), kBatch, order_.begin() + kBatch);
}

std::uint64_t Shuffle::batches() const {
  return std::max(kMinBatches, (strip_count_ + kStripsPerBatch - 1) / kStripsPerBatch);
}

std::vector<Shuffle::Strip> Shuffle::strips(std::uint64_t batch) const {
  std::vector<Strip> strips;
  std::size_t room = kBatch;
  // Every other batch is padded with special values, to see whether they disturb their neighbours;
  // the others with more strips, to reach code that runs only when no lane is special.
  for (std::uint64_t k = 0; room > 0; ++k) {
    if (k >= kStripsPerBatch && batch % 2 == 1) {
      strips.push_back({specials_[k % specials_.size()], 1});
    } else {
      const std::uint64_t strip = ((batch * kStripsPerBatch) + k) * stride_ % strip_count_;
      const std::uint64_t position = strip * kStripLength;
      strips.push_back({position, std::min({kStripLength, size_ - position, room})});
    }
    room -= strips.back().length;
  }
  return strips;
}

std::span<const std::uint16_t> Shuffle::order(std::uint64_t batch) const {
  return std::span(order_).subspan(mix(batch) % kBatch, kBatch);
}

std::vector<Shuffle::Call> Shuffle::calls(std::uint64_t batch) {
  std::vector<Call> calls;
  std::uint64_t random = batch;
  for (std::size_t room = kBatch; room > 0; room -= calls.back().length) {
    random = mix(random);
    const std::size_t longest = (random & 3) == 0 ? 1200 : 70;
    calls.push_back({.length = std::min(room, 1 + ((random >> 32) % longest)),
                     .input_offset = (random >> 8) % kMaxOffset,
                     .output_offset = (random >> 16) % kMaxOffset});
  }
  return calls;
}

}  // namespace castcheck
