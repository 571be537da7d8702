#include "oracles/stochastic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace castcheck::stochastic {
namespace {

constexpr double kLimit = 68 * std::numbers::ln2;  // A test errs with 2^-68 on each side.

// Rounds a magnitude to the target with `more` bits below its last place, and gives it in those
// finer places, modulo 2^64.
std::uint64_t round_finer(Value magnitude, Format to, int more, Rounding rounding) {
  if (to.is_integer()) {
    magnitude.exponent += more;
    return round_to_integer(magnitude, rounding);
  }
  to.fraction_bits += more;
  return round_magnitude(magnitude, to, rounding);
}

// The Kullback-Leibler divergence of a coin with the chance `seen` from one with `chance`.
double divergence(double seen, double chance) {
  const auto term = [](double a, double b) { return a == 0 ? 0 : a * std::log(a / b); };
  return term(seen, chance) + term(1 - seen, 1 - chance);
}

}  // namespace

Neighbours neighbours_of(const Value& input, const Format& to, const Rule& rule) {
  const bool goes_down = input.negative && rule.negative != Negative::kMagnitude;
  const Expected outer =
      expect(input, to, with_rounding(rule, goes_down ? Rounding::kDown : Rounding::kUp));
  const Expected inner = expect(input, to, with_rounding(rule, Rounding::kTowardZero));
  // Rounding toward zero stops at the end of the range. Chance does not, once both lie beyond it.
  const bool is_beyond = inner.reason == Reason::kOverflow ||
                         (inner.reason == Reason::kNegative && input.kind == Value::Kind::kNumber &&
                          round_magnitude(scaled(input, rule), to, Rounding::kTowardZero) != 0);
  if (is_beyond) return {outer, outer, false};
  return {inner, outer, !accepts(inner, {outer.code}, to) && !accepts(outer, {inner.code}, to)};
}

double discarded_part(const Value& input, const Format& to, const Rule& rule) {
  const int exponent = scaled(input, rule).exponent;
  const double places =
      std::ldexp(static_cast<double>(input.significand), exponent - 63 - to.last_place(exponent));
  return places - std::floor(places);
}

Share share_of(const Value& input, const Format& to, const Rule& rule, Chance chance) {
  Value magnitude = scaled(input, rule);
  magnitude.negative = false;
  const std::uint64_t inner = round_finer(magnitude, to, 0, Rounding::kTowardZero)
                              << rule.random_bits;
  const auto k = [&](Rounding rounding) {
    return round_finer(magnitude, to, rule.random_bits, rounding) - inner;
  };
  if (chance == Chance::kAny) return {k(Rounding::kTowardZero), k(Rounding::kUp)};
  constexpr std::array kWays{Rounding::kTowardZero, Rounding::kNearestAway, Rounding::kNearestEven,
                             Rounding::kNearestOdd};
  const std::uint64_t only = k(kWays.at(std::ranges::find(kVariants, chance) - kVariants.begin()));
  return {only, only};
}

std::uint64_t least_away(const Value& input, const Format& to, const Rule& rule) {
  return (std::uint64_t{1} << rule.random_bits) - share_of(input, to, rule, rule.chance).least;
}

double tolerance_of(const Rule& rule) {
  const int bits = std::max(rule.random_bits, rule.generator_bits);
  return std::ldexp(1, -(bits == 0 ? kDefaultGeneratorBits : bits));
}

// By Pinsker's inequality, the divergence is at least twice the squared difference.
double resolution(std::uint64_t draws) {
  return std::sqrt(kLimit / 2 / static_cast<double>(draws));
}

// By the Chernoff-Hoeffding bound, n independent draws whose chances average p reach the frequency
// q with a chance of at most exp(-n * divergence(q, p)). The chances need not be equal.
int implausibility(std::uint64_t away, std::uint64_t draws, double mean, double tolerance) {
  const double seen = static_cast<double>(away) / static_cast<double>(draws);
  const double nearest = std::clamp(seen, mean - tolerance, mean + tolerance);
  if (seen == nearest || static_cast<double>(draws) * divergence(seen, nearest) <= kLimit) return 0;
  return seen < nearest ? -1 : 1;
}

}  // namespace castcheck::stochastic
