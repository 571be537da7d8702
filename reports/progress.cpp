#include "reports/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace castcheck {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBarWidth = 20;
constexpr auto kLogInterval = 15s;
constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(double total_weight)
    : total_(total_weight),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      next_draw_(started_ + (is_terminal_ ? 1s : kLogInterval)) {}

Progress::~Progress() {
  if (has_drawn_ && is_terminal_) std::fputs(kEraseLine, stderr);
}

void Progress::start(std::string label, double weight) {
  done_ += weight_;
  weight_ = weight;
  label_ = std::move(label);
  update(0);
}

void Progress::update(double fraction_of_task) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + (is_terminal_ ? 100ms : kLogInterval);
  has_drawn_ = true;

  const double fraction = std::min(1.0, (done_ + (weight_ * fraction_of_task)) / total_);
  std::string left;
  if (fraction > 0) {
    const double elapsed = std::chrono::duration<double>(now - started_).count();
    const auto seconds = static_cast<long>(elapsed * (1 - fraction) / fraction) + 1;
    left = fmt::format("{}:{:02} left", seconds / 60, seconds % 60);
  }
  const std::string bar(static_cast<std::size_t>(fraction * kBarWidth), '#');
  fmt::print(stderr, "{}[{:<{}}] {:3.0f}%  {}  {:.38}{}", is_terminal_ ? kEraseLine : "", bar,
             kBarWidth, 100 * fraction, left, label_, is_terminal_ ? "" : "\n");
}

}  // namespace castcheck
