#include "reports/html/plot.hpp"

#include <algorithm>
#include <cmath>

#include "reports/html/axis.hpp"
#include "reports/text.hpp"

namespace castcheck::html {
namespace {

// In pixels.
constexpr int kLaneTitle = 18;
constexpr int kTrack = 24;
constexpr int kLane = kLaneTitle + kTrack + 3;
constexpr int kLine = 14;
constexpr double kLeastFill = 3;
constexpr double kCharacter = 7.2;
// The least widths at which the labels must not collide. style.css hides `wide` below the second.
constexpr double kNarrow = 300;
constexpr double kWide = 520;

// In percent.
constexpr double kSlot = 7;
constexpr double kGap = 1.5;
constexpr double kLeastMark = 1;

struct Span {
  double left = 0;
  double right = 0;

  double width() const { return right - left; }
  double middle() const { return (left + right) / 2; }
  bool meets(const Span& other) const { return left < other.right && other.left < right; }
};

// A part of a lane, with its codes: the numbers, or the slot of zero, infinity or NaN.
struct Segment {
  CodeRange codes;
  Span span;
  std::string_view label;  // Empty for the numbers.
};

struct Label {
  Tick tick;
  double x = 0;
  bool needs_width = false;
  int line = 1;  // Counted down from the last lane.
  int name_line = 0;
};

int baseline(int top, int line) { return top + (line * kLine) + 3; }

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
    if (is_negative ? from_.has_negative_zero() : from_.has_zero) {
      segments_.push_back({{sign, sign}, oriented({0, kSlot}), is_negative ? "−0" : "+0"});
      room.left = kSlot + kGap;
    }
    numbers_ = oriented(room);
    segments_.push_back({{sign | axis.least(), sign | axis.largest()}, numbers_, {}});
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
    int lines = 1;
    for (const Label& label : labels()) {
      body += tick(label, top);
      lines = std::max({lines, label.line, label.name_line});
    }
    return {
        "<svg class='{0}' height='{1}' role='img' aria-label='The mismatches among the {0} "
        "inputs'>{2}</svg>",
        is_negative_ ? "negative" : "positive", top + (lines * kLine) + 8, body};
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

  // Empty if the range has no code in the segment.
  Markup mark(const CountedRange& range, const Segment& segment, int bottom) const {
    const std::uint64_t first = std::max(range.first, segment.codes.first);
    const std::uint64_t last = std::min(range.last, segment.codes.last);
    if (first > last) return {};
    Span span = segment.span;
    if (segment.label.empty()) {
      span = span_of(std::abs(to_double(from_, first)), std::abs(to_double(from_, last)));
      const double half = std::max(span.width(), kLeastMark) / 2;
      span = {span.middle() - half, span.middle() + half};
    }
    const double share =
        static_cast<double>(range.count) / static_cast<double>(std::max(range.inputs, range.count));
    return {"<g class='mark'><title>{}: {}</title>{}{}</g>", show_range(from_, range),
            share_text(range), rectangle("extent", span, bottom, kTrack),
            rectangle("share", span, bottom, std::max(kLeastFill, share * kTrack))};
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
    for (const Segment& segment : segments_) {
      for (const CountedRange& range : diagnosis.ranges) shapes += mark(range, segment, bottom);
    }
    return {"<g class='lane'><text class='name' y='{}'>{}</text>{}</g>", top + kLaneTitle - 5,
            kCauseNames[diagnosis.cause], shapes};
  }

  // The room that a label takes in a drawing of this width. One near an end of the numbers starts
  // or ends at its tick, to stay clear of the slots.
  Span room_of(const Label& label, double pixels) const {
    const auto width_at = [&](double total) {
      const std::size_t characters =
          label.tick.text.size() + 1;  // With a sign, so that the halves match.
      return 100 * kCharacter * static_cast<double>(characters) / total;
    };
    const double width = width_at(pixels);
    const double overhang = (width_at(kNarrow) / 2) - kGap;
    if (label.x - overhang < numbers_.left) return {label.x, label.x + width};
    if (label.x + overhang > numbers_.right) return {label.x - width, label.x};
    return {label.x - (width / 2), label.x + (width / 2)};
  }

  // Whether fewer than this many characters fit between a label and any of the others.
  bool crowds(const Label& label, std::span<const Label> others, double pixels,
              int characters) const {
    const double gap = 100 * kCharacter * characters / pixels;
    const Span room = room_of(label, pixels);
    return std::ranges::any_of(others, [&](const Label& other) {
      return Span{room.left - gap, room.right + gap}.meets(room_of(other, pixels));
    });
  }

  // The landmarks come first and are always labelled, on lines of their own if need be.
  std::vector<Label> labels() const {
    constexpr int kNameOverhang = 8;
    std::vector<Label> placed;
    for (const double pixels : {kNarrow, kWide}) {
      for (const Tick& tick : axis_.ticks()) {
        if (!tick.name.empty() && !is_in_target()) continue;
        Label label{tick, x_of(axis_.place(tick.value)), pixels == kWide};
        if (crowds(label, placed, pixels, 1)) {
          if (tick.name.empty() || label.needs_width) continue;
          label.line = 3;
        }
        if (!tick.name.empty()) {
          label.name_line =
              std::max(label.line + 1, crowds(label, placed, pixels, kNameOverhang) ? 3 : 2);
        }
        placed.push_back(label);
      }
    }
    return placed;
  }

  Markup tick(const Label& label, int top) const {
    const Span room = room_of(label, kNarrow);
    std::string_view anchor = "middle";
    if (room.left == label.x) anchor = "start";
    if (room.right == label.x) anchor = "end";
    Markup body(
        "<line x1='{0:.2f}%' x2='{0:.2f}%' y1='{1}' y2='{2}'/>"
        "<text x='{0:.2f}%' y='{3}'>{4}{5}</text>",
        label.x, top, top + 5, baseline(top, label.line), is_negative_ ? "−" : "", label.tick.text);
    if (!label.tick.name.empty()) {
      // A name that is centred on a tick near the edge would be cut off.
      const double half = 50 * kCharacter * static_cast<double>(label.tick.name.size()) / kNarrow;
      body += {"<text x='{:.2f}%' y='{}'>{}</text>",
               anchor == "middle" ? std::clamp(label.x, half, 100 - half) : label.x,
               baseline(top, label.name_line), label.tick.name};
    }
    return {"<g class='tick{}{}' text-anchor='{}'>{}</g>", label.needs_width ? " wide" : "",
            label.tick.name.empty() ? "" : " landmark", anchor, body};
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
      fmt::format("Inputs in {}. The normal values of {} run from {} to {}.", name_of(result.from),
                  name_of(result.to), normal.front().text, normal.back().text);
  if (!axis.breaks().empty()) text += " Outside the dashed lines the scale is squeezed.";
  if (result.coverage == Coverage::kDirected) text += " Shares are of the directed inputs.";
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
