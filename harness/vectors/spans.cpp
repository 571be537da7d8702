#include "harness/vectors/spans.hpp"

#include <numeric>
#include <queue>

namespace castcheck {
namespace {

// Four times the runs from f32 to a 16-bit format.
constexpr int kCapacityBits = 18;

// The last index whose key is at most `wanted`; the first one's must be.
template <class Key>
std::size_t seek(std::size_t& recent, std::size_t size, std::uint64_t wanted, const Key& key) {
  std::size_t low = std::min(recent, size - 1);
  for (std::size_t back = 1; key(low) > wanted; back *= 2) low -= std::min(low, back);
  std::size_t step = 1;
  for (; low + step < size && key(low + step) <= wanted; step *= 2) low += step;
  while ((step /= 2) != 0) low += low + step < size && key(low + step) <= wanted ? step : 0;
  return recent = low;
}

}  // namespace

// The memory is all taken here, so that a long file needs no more than a short one.
Spans::Spans(int input_bits)
    : input_bits_(input_bits),
      capacity_(std::size_t{1} << std::min(input_bits + 1, kCapacityBits)),
      spans_(capacity_),
      spare_(capacity_),
      positions_(capacity_ + 1) {
  clear();
}

void Spans::sort(const Arbiter& arbiter) {
  const auto overlap = [](const Span& low, const Span& high) { return high.first <= low.last; };
  if (std::ranges::adjacent_find(spans_, overlap) != spans_.end()) {
    order();
    separate(arbiter);
  }
  positions_.assign(1, 0);
  for (const Span& span : spans_)
    positions_.push_back(positions_.back() + (span.last - span.first) + 1);
}

// A radix sort: comparing would take longer than all else that is done with a line.
void Spans::order() {
  constexpr int kDigitBits = 11;
  constexpr std::size_t kAhead = 4;
  const std::size_t size = spans_.size();
  spare_.resize(size);
  for (int shift = 0; shift < input_bits_; shift += kDigitBits) {
    const auto digit = [=](const Span& span) {
      return (span.first >> shift) & low_bits(kDigitBits);
    };
    std::array<std::uint32_t, 1 << kDigitBits> starts{};
    for (const Span& span : spans_) ++starts[digit(span)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    Span* const sorted = spare_.data();
    for (const Span& span : spans_) {
      const std::size_t place = starts[digit(span)]++;
      __builtin_prefetch(sorted + std::min(place + kAhead, size), /*for writing=*/1);
      sorted[place] = span;
    }
    spans_.swap(spare_);
  }
}

void Spans::separate(const Arbiter& arbiter) {
  const auto is_later = [](const Span& a, const Span& b) { return a.first > b.first; };
  std::priority_queue<Span, std::vector<Span>, decltype(is_later)> rests;
  const auto keep_after = [&](const Span& span, std::uint64_t last) {
    if (span.last > last) rests.push({last + 1, span.last, span.raw});
  };
  spare_.clear();
  for (std::size_t i = 0; i < spans_.size() || !rests.empty();) {
    const bool is_rest = i == spans_.size() || (!rests.empty() && is_later(spans_[i], rests.top()));
    const Span span = is_rest ? rests.top() : spans_[i++];
    if (is_rest) rests.pop();
    if (spare_.empty() || spare_.back().last < span.first) {
      spare_.push_back(span);
    } else if (spare_.back().raw == span.raw) {
      spare_.back().last = std::max(spare_.back().last, span.last);
    } else {
      // Only the first input that they share is settled here.
      const Span earlier = spare_.back();
      if (earlier.first == span.first) spare_.pop_back();
      if (earlier.first != span.first) spare_.back().last = span.first - 1;
      spare_.push_back({span.first, span.first, arbiter(span.first, earlier.raw, span.raw)});
      keep_after(earlier, span.first);
      keep_after(span, span.first);
    }
  }
  spans_.swap(spare_);
}

std::size_t Spans::index_at(std::uint64_t position) const {
  return seek(recent_, spans_.size(), position, [&](std::size_t i) { return positions_[i]; });
}

std::pair<std::uint64_t, std::uint64_t> Spans::run_from(std::uint64_t position,
                                                        std::uint64_t limit) const {
  std::size_t index = index_at(position);
  const std::uint64_t raw = spans_[index].raw;
  ++index;
  while (index < spans_.size() && positions_[index] < limit && spans_[index].raw == raw) ++index;
  return {raw, std::min(limit, positions_[index])};
}

std::uint64_t Spans::count_through(std::uint64_t code) const {
  if (spans_.empty() || code < spans_.front().first) return 0;
  const std::size_t index =
      seek(recent_, spans_.size(), code, [&](std::size_t i) { return spans_[i].first; });
  const Span& span = spans_[index];
  return positions_[index] + (std::min(code, span.last) - span.first) + 1;
}

}  // namespace castcheck
