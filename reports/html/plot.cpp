#include "reports/html/plot.hpp"

#include <algorithm>
#include <cmath>

#include "reports/html/ruler.hpp"
#include "reports/text.hpp"

namespace castcheck::html {
namespace {

// In pixels.
constexpr int kLaneTitle = 18;
constexpr int kTrack = 24;
constexpr int kLane = kLaneTitle + kTrack + 3;
constexpr double kLeastFill = 3;

// In percent.
constexpr double kSlot = 7;
constexpr double kGap = 1.5;
constexpr double kLeastMark = 1;

// A part of a lane, with its codes: the numbers, or the slot of zero, infinity or NaN.
struct Segment {
  CodeRange codes;
  Span span;
  std::string_view label;  // Empty for the numbers.
};

// The inputs of one sign. The negative half is the mirror image of the positive one.
class Half {
 public:
  Half(const Result& result, const Axis& axis, bool is_negative)
      : result_(result), from_(result.from), axis_(axis), is_negative_(is_negative) {
    const std::uint64_t sign = is_negative ? from_.sign_bit() : 0;
    Span room{0, 100};
    const auto add_outer = [&](CodeRange codes, std::string_view label) {
      segments_.push_back({codes, oriented({room.right - kSlot, room.right}), label});
      room.right -= kSlot + kGap;
    };
    if (from_.nan_is_negative_zero()) {
      if (!is_negative) add_outer({from_.nan(), from_.nan()}, "NaN");
    } else if (from_.has_nan()) {
      const std::uint64_t first = from_.max_finite() + (from_.has_infinity() ? 2 : 1);
      add_outer({sign | first, sign | from_.magnitude_mask()}, "NaN");
    }
    if (from_.has_infinity()) {
      add_outer({sign | from_.infinity(), sign | from_.infinity()}, is_negative ? "−∞" : "+∞");
    }
    const char* zero = is_negative ? "−0" : "+0";
    if (is_negative ? from_.has_negative_zero() : from_.has_zero) {
      segments_.push_back({{sign, sign}, oriented({0, kSlot}), from_.is_integer() ? "0" : zero});
      room.left = kSlot + kGap;
    }
    numbers_ = oriented(room);
    const std::uint64_t first = is_negative && from_.is_integer() ? 0 : axis.least();
    segments_.push_back({{sign | first, sign | axis.largest()}, numbers_, {}});
  }

  Markup draw() const {
    Markup body;
    int top = 0;
    for (const Diagnosis& diagnosis : result_.diagnosis) {
      body += lane(diagnosis, top);
      top += kLane;
    }
    top -= kLane - kLaneTitle - kTrack;
    for (const Segment& segment : segments_) {
      if (segment.label.empty()) continue;
      body += {"<text class='slot' x='{:.2f}%' y='{}'>{}</text>", segment.span.middle(),
               baseline(top, 1), segment.label};
    }
    const Ruler scale =
        ruler(ticks(), is_negative_ ? "−" : "", {numbers_.left - kGap, numbers_.right + kGap}, top);
    body += scale.markup;
    return {
        "<svg class='{0}' height='{1}' role='img' aria-label='The mismatches among the {0} "
        "inputs'>{2}</svg>",
        is_negative_ ? "negative" : "positive", baseline(top, scale.lines) + 5, body};
  }

 private:
  bool is_in_target() const { return !is_negative_ || result_.to.is_signed; }
  Span oriented(const Span& span) const {
    return is_negative_ ? Span{100 - span.right, 100 - span.left} : span;
  }
  double x_of(double place) const {
    return std::lerp(numbers_.left, numbers_.right, is_negative_ ? 1 - place : place);
  }
  Span span_of(double low, double high) const {
    const double a = x_of(axis_.place(low));
    const double b = x_of(axis_.place(high));
    return {std::min(a, b), std::max(a, b)};
  }

  static Markup rectangle(std::string_view kind, const Span& span, int bottom, double height) {
    return {"<rect class='{}' x='{:.2f}%' width='{:.2f}%' y='{:.1f}' height='{:.1f}'/>",
            kind,
            span.left,
            span.width(),
            bottom - height,
            height};
  }

  // A slot is linear in its codes, so that a few wrong NaNs do not look like all of them.
  Span part_of_slot(const Segment& slot, std::uint64_t first, std::uint64_t last) const {
    const auto at = [&](std::uint64_t code) {
      const double part = static_cast<double>(code - slot.codes.first) /
                          static_cast<double>(slot.codes.last - slot.codes.first + 1);
      return std::lerp(slot.span.left, slot.span.right, is_negative_ ? 1 - part : part);
    };
    return is_negative_ ? Span{at(last + 1), at(first)} : Span{at(first), at(last + 1)};
  }

  // Empty if the range has no code in the segment.
  std::optional<Span> span_in(const Segment& segment, const CountedRange& range) const {
    const std::uint64_t first = std::max(range.first, segment.codes.first);
    const std::uint64_t last = std::min(range.last, segment.codes.last);
    if (first > last) return std::nullopt;
    const Span span = !segment.label.empty() ? part_of_slot(segment, first, last)
                                             : span_of(std::abs(to_double(from_, first)),
                                                       std::abs(to_double(from_, last)));
    const double half = std::max(span.width(), kLeastMark) / 2;
    return Span{span.middle() - half, span.middle() + half};
  }

  // The shares go on top, so that no neighbour's extent hides a single input.
  Markup marks(const Diagnosis& diagnosis, int bottom) const {
    Markup extents;
    Markup shares;
    for (const Segment& segment : segments_) {
      for (const CountedRange& range : diagnosis.ranges) {
        const std::optional<Span> span = span_in(segment, range);
        if (!span) continue;
        const double share = static_cast<double>(range.count) /
                             static_cast<double>(std::max(range.inputs, range.count));
        extents += {"<g><title>{}: {}</title>{}</g>", show_range(from_, range), share_text(range),
                    rectangle("extent", *span, bottom, kTrack)};
        shares += rectangle("share", *span, bottom, std::max(kLeastFill, share * kTrack));
      }
    }
    return extents += shares;
  }

  Markup lane(const Diagnosis& diagnosis, int top) const {
    const int bottom = top + kLaneTitle + kTrack;
    Markup shapes;
    for (const Segment& segment : segments_) {
      shapes += rectangle("track", segment.span, bottom, kTrack);
    }
    if (is_in_target()) {
      const std::vector<Tick> normal = landmarks(result_.to);
      shapes +=
          rectangle("normal", span_of(normal.front().value, normal.back().value), bottom, kTrack);
    }
    for (const double place : axis_.breaks()) {
      shapes += {"<line class='break' x1='{0:.2f}%' x2='{0:.2f}%' y1='{1}' y2='{2}'/>", x_of(place),
                 bottom - kTrack, bottom};
    }
    shapes += marks(diagnosis, bottom);
    return {"<g class='lane'><text class='name' y='{}'>{}</text>{}</g>", top + kLaneTitle - 5,
            kCauseNames[diagnosis.cause], shapes};
  }

  std::vector<PlacedTick> ticks() const {
    std::vector<PlacedTick> placed;
    for (const Tick& tick : axis_.ticks()) {
      if (tick.name.empty() || is_in_target())
        placed.push_back({tick, x_of(axis_.place(tick.value))});
    }
    return placed;
  }

  const Result& result_;
  Format from_;
  const Axis& axis_;
  bool is_negative_;
  Span numbers_;
  std::vector<Segment> segments_;
};

std::string caption(const Result& result, const Axis& axis) {
  const std::vector<Tick> normal = landmarks(result.to);
  std::string text =
      fmt::format("Inputs in {}. The {} of {} run from {} to {}.", name_of(result.from),
                  result.to.is_integer() ? "positive values" : "normal values", name_of(result.to),
                  normal.front().text, normal.back().text);
  if (!axis.breaks().empty()) text += " Outside the dashed lines the scale is squeezed.";
  if (result.coverage == Coverage::kDirected) text += " Shares are of the directed inputs.";
  const auto found_more_on_fewer = [&](const PassInfo& pass) {
    return pass.mismatches != 0 && pass.inputs < result.tally.inputs();
  };
  if (std::ranges::any_of(result.passes, found_more_on_fewer)) {
    text +=
        " Position and environment were tried on the directed inputs, and their shares are of "
        "those.";
  }
  if (result.was_cut_short()) text += " The run stopped at this input.";
  return text;
}

}  // namespace

Markup plot(const Result& result) {
  const Axis axis(result.from, result.to);
  Markup halves;
  if (result.from.is_signed) halves += {"<div>{}</div>", Half(result, axis, true).draw()};
  halves += {"<div>{}</div>", Half(result, axis, false).draw()};
  return {"<figure><div class='halves'>{}</div><figcaption>{}</figcaption></figure>", halves,
          caption(result, axis)};
}

}  // namespace castcheck::html
