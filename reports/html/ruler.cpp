#include "reports/html/ruler.hpp"

#include <algorithm>

namespace castcheck::html {
namespace {

// In pixels. A drawing is at least kNarrow wide, and style.css hides `wide` ticks below kWide.
constexpr double kCharacter = 7.2;
constexpr double kNarrow = 300;
constexpr double kWide = 520;

// What part of a text lies left of its place.
struct Anchor {
  std::string_view name;
  double before = 0;
};
constexpr Anchor kStart{"start", 0};
constexpr Anchor kMiddle{"middle", 0.5};
constexpr Anchor kEnd{"end", 1};

struct Text {
  double x = 0;
  std::size_t characters = 0;
  Anchor anchor = kMiddle;
  int line = 1;

  Span room(double pixels) const {
    const double width = 100 * kCharacter * static_cast<double>(characters) / pixels;
    return {x - (anchor.before * width), x + ((1 - anchor.before) * width)};
  }
};

bool is_crowded(const Text& text, std::span<const Text> others, double pixels) {
  const double gap = 100 * kCharacter / pixels;
  const Span own = text.room(pixels);
  return std::ranges::any_of(others, [&](const Text& other) {
    const Span room = other.room(pixels);
    return other.line == text.line && own.left < room.right + gap && room.left < own.right + gap;
  });
}

// Room for a sign is always kept, so that the two halves of a plot get the same ticks.
Text place_value(const PlacedTick& placed, const Span& bounds) {
  Text text{placed.x, placed.tick.text.size() + 1};
  const Span centred = text.room(kNarrow);
  if (centred.left < bounds.left) text.anchor = kStart;
  if (centred.right > bounds.right) text.anchor = kEnd;
  return text;
}

// Below the value, and moved in from an edge that would cut it off.
Text place_name(const Text& value, std::string_view name) {
  Text text{value.x, name.size(), value.anchor, value.line + 1};
  const Span room = text.room(kNarrow);
  text.x += std::max(0.0, -room.left) - std::max(0.0, room.right - 100);
  return text;
}

}  // namespace

Ruler ruler(std::span<const PlacedTick> ticks, std::string_view sign, const Span& bounds, int top) {
  Ruler drawn;
  std::vector<Text> taken;
  const auto write = [&](Text text, const std::string& words, double pixels) {
    while (is_crowded(text, taken, pixels)) ++text.line;
    taken.push_back(text);
    drawn.lines = std::max(drawn.lines, text.line);
    return Markup("<text x='{:.2f}%' y='{}'>{}</text>", text.x, baseline(top, text.line), words);
  };
  for (const double pixels : {kNarrow, kWide}) {
    for (const PlacedTick& placed : ticks) {
      const std::string name(placed.tick.name);
      const Text value = place_value(placed, bounds);
      if (name.empty() ? is_crowded(value, taken, pixels) : pixels == kWide) continue;
      Markup texts = write(value, fmt::format("{}{}", sign, placed.tick.text), pixels);
      if (!name.empty()) texts += write(place_name(taken.back(), name), name, pixels);
      drawn.markup +=
          {"<g class='tick{0}{1}' text-anchor='{2}'>"
           "<line x1='{3:.2f}%' x2='{3:.2f}%' y1='{4}' y2='{5}'/>{6}</g>",
           pixels == kWide ? " wide" : "",
           name.empty() ? "" : " landmark",
           value.anchor.name,
           placed.x,
           top,
           top + 5,
           texts};
    }
  }
  return drawn;
}

}  // namespace castcheck::html
