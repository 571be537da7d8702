#include "generators/spread.hpp"

#include <ranges>

#include "oracles/hash.hpp"

namespace castcheck {
namespace {

struct Region {
  Value::Kind kind;
  bool negative;
  int limits_passed = 0;

  bool operator==(const Region&) const = default;
};

Region region_of(const Value& value, const Format& to) {
  Region region{value.kind, value.negative};
  if (value.kind != Value::Kind::kNumber) return region;
  constexpr int kBinadesJustBelow = 12;
  const int least = to.last_place(to.min_exponent());
  const bool is_far_beyond =
      expect(value, to, {.rounding = Rounding::kTowardZero, .negative = Negative::kMagnitude})
          .reason == Reason::kOverflow;
  region.limits_passed = static_cast<int>(std::ranges::count(
      std::array{value.exponent >= least - kBinadesJustBelow, value.exponent >= least,
                 value.exponent >= to.min_exponent(), is_beyond(value, to, {}), is_far_beyond},
      true));
  return region;
}

}  // namespace

std::vector<std::uint64_t> spread_inputs(const DirectedInputs& inputs, const Format& from,
                                         const Format& to, std::uint64_t count) {
  const auto region_at = [&](std::uint64_t position) {
    return region_of(decode(from, inputs.at(position)), to);
  };
  std::vector<std::pair<std::uint64_t, std::uint64_t>> regions;  // Each one's size, and its start.
  for (std::uint64_t first = 0; first < inputs.size(); first += regions.back().first) {
    const auto rest = std::views::iota(first, inputs.size());
    const auto end = std::ranges::partition_point(
        rest, [&, region = region_at(first)](std::uint64_t at) { return region_at(at) == region; });
    regions.emplace_back(end - rest.begin(), first);
  }
  // The small regions go first, and leave what they do not need to the others.
  std::ranges::sort(regions);
  std::vector<std::uint64_t> codes;
  for (std::size_t left = regions.size(); const auto& [size, first] : regions) {
    const std::uint64_t share = std::min(size, count / left--);
    count -= share;
    codes.insert(codes.end(), {inputs.at(first), inputs.at(first + size - 1)});
    for (std::uint64_t i = 0; i < share; ++i)
      codes.push_back(inputs.at(first + (size * i / share) + (mix(first + i) % (size / share))));
  }
  std::ranges::sort(codes);
  codes.erase(std::ranges::unique(codes).begin(), codes.end());
  return codes;
}

}  // namespace castcheck
