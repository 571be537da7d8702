// A logarithmic scale for the magnitudes of a cast's source that are finite and not zero.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracles/format.hpp"

namespace castcheck::html {

struct Tick {
  double value = 0;
  std::string text;
  std::string_view name;  // Of the target's least normal and largest values; else empty.
};

class Axis {
 public:
  Axis(const Format& from, const Format& to);

  // From 0 to 1 as the magnitude rises. One beyond the source's range lies at an end.
  double place(double magnitude) const;
  // The most telling first. A plot shows those that it has room for.
  std::vector<Tick> ticks() const;
  // The places where the scale changes. Where the source reaches far beyond the target, as f64
  // does, the outer binades are squeezed so that the target's range keeps most of the room.
  std::vector<double> breaks() const;

  // Codes of the source.
  std::uint64_t least() const { return from_.has_zero ? 1 : 0; }
  std::uint64_t largest() const { return from_.max_finite(); }

 private:
  // The scale is linear in the exponent between neighbouring knots.
  struct Knot {
    double exponent = 0;
    double place = 0;
  };

  Format from_;
  Format to_;
  std::vector<Knot> knots_;
};

// The target's least normal and largest values.
std::vector<Tick> landmarks(const Format& to);

}  // namespace castcheck::html
