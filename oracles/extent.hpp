// Where some inputs lie, in a few ranges. While there are few, the ranges are exact. After that,
// gaps up to the least power of two that makes them few again are bridged, so the result does not
// depend on how the inputs were shared out. No range joins the two signs, or numbers with NaNs.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "oracles/observed.hpp"

namespace castcheck {

// Of the `inputs` checked from the code `first` to `last`, `count` are meant.
struct CountedRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t count = 0;
  std::uint64_t inputs = 0;
};

class Extent {
 public:
  static constexpr std::size_t kMaxRanges = 16;

  // Ranges must come in order of their first codes.
  void add(const Format& from, const CountedRange& range) {
    if (size_ != 0 && joins(from, ranges_[size_ - 1], range, bridge_)) {
      CountedRange& back = ranges_[size_ - 1];
      back.last = std::max(back.last, range.last);
      back.count += range.count;
      return;
    }
    ranges_[size_++] = range;
    while (size_ > kMaxRanges) rebuild(from, (2 * bridge_) + 1, {});
  }

  void merge(const Format& from, const Extent& other) {
    if (other.size_ != 0) rebuild(from, std::max(bridge_, other.bridge_), other.view());
  }

  // Moves the ranges up, within their region.
  void shift(std::uint64_t codes) {
    for (CountedRange& range : std::span(ranges_).first(size_)) {
      range.first += codes;
      range.last += codes;
    }
  }

  std::uint64_t count() const {
    std::uint64_t total = 0;
    for (const CountedRange& range : view()) total += range.count;
    return total;
  }

  // Ranges with no checked input between them are one. Once the ranges are not exact, a gap that is
  // small beside its neighbours says nothing either.
  std::vector<CountedRange> ranges(const Format& from, const InputView& checked) const {
    const auto are_one = [&](const CountedRange& low, const CountedRange& high) {
      const std::uint64_t wider = std::max(low.last - low.first, high.last - high.first);
      const bool touch = checked.count_through(low.last) == checked.count_below(high.first);
      const std::uint64_t small = bridge_ == 0 ? 0 : wider / 16;
      return joins(from, low, high, touch ? low_bits(64) : small);
    };
    std::vector<CountedRange> all;
    for (CountedRange range : view()) {
      for (; !all.empty() && are_one(all.back(), range); all.pop_back()) {
        range = {all.back().first, range.last, all.back().count + range.count};
      }
      all.push_back(range);
    }
    for (CountedRange& range : all) {
      range.inputs = checked.count_through(range.last) - checked.count_below(range.first);
    }
    return all;
  }

 private:
  std::span<const CountedRange> view() const { return {ranges_.data(), size_}; }

  static bool joins(const Format& from, const CountedRange& low, const CountedRange& high,
                    std::uint64_t bridge) {
    return high.first <= low.last || (high.first - low.last - 1 <= bridge &&
                                      region_of(from, low.last) == region_of(from, high.first));
  }

  void rebuild(const Format& from, std::uint64_t bridge, std::span<const CountedRange> more) {
    std::vector<CountedRange> all;
    std::ranges::merge(view(), more, std::back_inserter(all), {}, &CountedRange::first,
                       &CountedRange::first);
    size_ = 0;
    bridge_ = bridge;
    for (const CountedRange& range : all) add(from, range);
  }

  std::array<CountedRange, kMaxRanges + 1> ranges_{};
  std::size_t size_ = 0;
  std::uint64_t bridge_ = 0;  // The most codes that lie unmeant between two that share a range.
};

// One range for each region, however the inputs were shared out.
inline std::vector<CountedRange> hulls(const Format& from, std::span<const CountedRange> ranges) {
  std::vector<CountedRange> few;
  for (const CountedRange& range : ranges) {
    if (!few.empty() && region_of(from, few.back().last) == region_of(from, range.first)) {
      few.back().last = range.last;
    } else {
      few.push_back(range);
    }
  }
  return few;
}

}  // namespace castcheck
