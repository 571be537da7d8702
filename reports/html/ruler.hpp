// The labelled ticks under a plot, chosen so that none collide at any width of the page.
#pragma once

#include <span>

#include "reports/html/axis.hpp"
#include "reports/markup.hpp"

namespace castcheck::html {

// In percent of a drawing's width.
struct Span {
  double left = 0;
  double right = 0;

  double width() const { return right - left; }
  double middle() const { return (left + right) / 2; }
};

struct PlacedTick {
  Tick tick;
  double x = 0;
};

struct Ruler {
  Markup markup;
  int lines = 1;  // Of text.
};

// In pixels, for a line of text below `top`. The first is line 1.
constexpr int baseline(int top, int line) { return top + (14 * line) + 3; }

// Earlier ticks win the room, but one with a name is never left out. Values stay within `bounds`.
Ruler ruler(std::span<const PlacedTick> ticks, std::string_view sign, const Span& bounds, int top);

}  // namespace castcheck::html
