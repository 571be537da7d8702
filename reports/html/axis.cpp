#include "reports/html/axis.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "oracles/names.hpp"
#include "oracles/numbers.hpp"

namespace castcheck::html {
namespace {

constexpr double kMargin = 0.015;     // Keeps a mark at either end inside the lane.
constexpr double kOuterShare = 0.17;  // The most that the binades on one side of the target get.
constexpr int kFewValuesBits = 5;     // Up to here, a source's own values make the best ticks.

Tick tick_at(double value, std::string_view name = {}) {
  const bool is_plain = value >= 1e3 && value < 1e6;
  return {value, fmt::format("{:.{}g}", value, is_plain ? 6 : 3), name};
}

}  // namespace

std::vector<Tick> landmarks(const Format& to) {
  const Tick largest = tick_at(to_double(to, to.max_finite()), "largest");
  if (to.is_bool()) return {tick_at(1)};
  return {tick_at(std::ldexp(1.0, to.min_exponent()), to.is_integer() ? "least" : "least normal"),
          largest};
}

Axis::Axis(const Format& from, const Format& to) : from_(from), to_(to) {
  const double low = std::log2(to_double(from, least()));
  const double high = std::max(std::log2(to_double(from, largest())), low + 1);
  // A binade below the target's least value, everything rounds to zero.
  const double inner_low = std::max<double>(low, to.last_place(to.min_exponent()) - 1);
  const double inner_high = std::min<double>(high, to.max_exponent() + 2);
  const auto needs_squeezing = [&](double binades) {
    return inner_low < inner_high && binades > 2 * kOuterShare * (high - low);
  };
  knots_.push_back({low, kMargin});
  if (needs_squeezing(inner_low - low)) knots_.push_back({inner_low, kOuterShare});
  if (needs_squeezing(high - inner_high)) knots_.push_back({inner_high, 1 - kOuterShare});
  knots_.push_back({high, 1 - kMargin});
}

double Axis::place(double magnitude) const {
  const double exponent =
      std::clamp(std::log2(magnitude), knots_.front().exponent, knots_.back().exponent);
  std::size_t next = 1;
  while (knots_[next].exponent < exponent) ++next;
  const Knot& left = knots_[next - 1];
  const Knot& right = knots_[next];
  return std::lerp(left.place, right.place,
                   (exponent - left.exponent) / (right.exponent - left.exponent));
}

std::vector<Tick> Axis::ticks() const {
  const double low = to_double(from_, least());
  const double high = to_double(from_, largest());
  std::vector<Tick> ticks = landmarks(to_);
  for (const double value : {1.0, high, low}) ticks.push_back(tick_at(value));
  if (from_.magnitude_bits() <= kFewValuesBits) {
    for (std::uint64_t code = least(); code < largest(); ++code) {
      ticks.push_back(tick_at(to_double(from_, code)));
    }
  } else {
    for (const int step : {100, 10, 1}) {
      for (int power = step; power <= std::min(9 * step, 300); power += step) {
        ticks.push_back(tick_at(std::pow(10.0, power)));
        ticks.push_back(tick_at(std::pow(10.0, -power)));
      }
    }
  }
  std::erase_if(ticks, [&](const Tick& tick) { return tick.value < low || tick.value > high; });
  return ticks;
}

std::vector<double> Axis::breaks() const {
  std::vector<double> places;
  for (const Knot& knot : std::span(knots_).subspan(1, knots_.size() - 2)) {
    places.push_back(knot.place);
  }
  return places;
}

}  // namespace castcheck::html
