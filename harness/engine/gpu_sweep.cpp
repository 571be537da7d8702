#include "harness/engine/gpu_sweep.hpp"

#include <algorithm>
#include <chrono>

namespace castcheck {

std::span<const gpu::RawStep> GpuSweep::steps_of(std::span<const Unit> units) {
  const Unit& unit = units.front();
  const std::uint64_t first = inputs_.at(unit.begin);
  if (subject_.cast.from.storage_bytes() != sizeof(std::uint32_t) ||
      (unit.end - unit.begin) % gpu::kSpan != 0)
    return {};
  if (spans_left_.empty() || spans_left_.front().first != first) search(units);
  if (spans_left_.empty()) return {};

  unit_steps_.clear();
  const auto add = [&](std::uint64_t code, std::uint64_t raw) {
    if (unit_steps_.empty() || unit_steps_.back().raw != raw)
      unit_steps_.push_back({unit.begin + (code - first), raw});
  };
  const std::size_t spans = (unit.end - unit.begin) / gpu::kSpan;
  for (const gpu::Span& span : spans_left_.first(spans)) {
    add(span.first, span.raw);
    for (; !steps_left_.empty() && steps_left_.front().input - span.first < gpu::kSpan;
         steps_left_ = steps_left_.subspan(1))
      add(steps_left_.front().input, steps_left_.front().raw);
  }
  spans_left_ = spans_left_.subspan(spans);
  return unit_steps_;
}

// Leaves no spans if even the first unit alone has too many steps.
void GpuSweep::search(std::span<const Unit> units) {
  // A launch shows no progress while it runs, so a slow subject keeps to short ones.
  constexpr std::chrono::milliseconds kLongestLaunch{250};
  const std::uint64_t first = inputs_.at(units.front().begin);
  std::uint64_t count = 0;
  for (const Unit& unit : units) {
    const std::uint64_t size = unit.end - unit.begin;
    if (count != 0 && (count + size > reach_ || size % gpu::kSpan != 0 ||
                       inputs_.at(unit.begin) != first + count))
      break;
    count += size;
  }
  spans_.assign(count / gpu::kSpan, {});
  steps_.resize(gpu::kStepCapacity);
  const gpu::StepSearch request{static_cast<std::uint32_t>(first),
                                static_cast<std::uint32_t>(spans_.size()), subject_.output_mask()};
  const auto started = std::chrono::steady_clock::now();
  const std::uint32_t steps =
      announce_(first, count).find_steps(request, spans_.data(), steps_.data());
  const auto took = std::chrono::steady_clock::now() - started;

  spans_left_ = {};
  if (steps > gpu::kStepCapacity) {
    reach_ = gpu::kFewestCodes;
    if (count > units.front().end - units.front().begin) search(units.first(1));
    return;
  }
  if (steps * gpu::kGrowth <= gpu::kStepCapacity && took * gpu::kGrowth <= kLongestLaunch)
    reach_ = std::min<std::uint64_t>(reach_ * gpu::kGrowth, gpu::kMostCodes);
  std::ranges::sort(std::span(steps_).first(steps), {}, &gpu::RawStep::input);
  spans_left_ = spans_;
  steps_left_ = std::span(steps_).first(steps);
  require_whole(request.first);
}

// The buffers were cleared, so whatever a thread left unwritten shows here.
void GpuSweep::require_whole(std::uint32_t first) const {
  const std::uint64_t count = spans_.size() * gpu::kSpan;
  std::uint64_t visited = 0;
  for (std::uint32_t code = first; const gpu::Span& span : spans_) {
    if (span.first == code && span.visited == gpu::kSpan) visited += gpu::kSpan;
    code += gpu::kSpan;
  }
  if (visited != count) throw Error("a kernel visited {} of its {} inputs", visited, count);
  for (std::uint64_t previous = first; const gpu::RawStep& step : steps_left_) {
    if (std::exchange(previous, step.input) >= step.input || step.input - first >= count)
      throw Error("a kernel lost one of its steps");
  }
}

void GpuSweep::compare(const std::vector<std::uint64_t>& raws) {
  const auto [from, to, rules] = subject_.cast.conversion();
  gpu::Comparison comparison{from, to, subject_.layout, {}, static_cast<int>(rules.size())};
  std::ranges::copy(rules, comparison.rules);
  // With no input announced, a trap is not laid to the subject.
  device_counts_ = announce_(0, 0).compare(comparison, raws.data());
}

void GpuSweep::require_agreement(const Tallies& host) const {
  for (std::size_t rule = 0; device_counts_ && rule < host.size(); ++rule) {
    if (device_counts_->mismatches[rule] == host[rule].mismatches()) continue;
    throw Error("the oracle counts {} mismatches on the GPU but {} on the host",
                device_counts_->mismatches[rule], host[rule].mismatches());
  }
}

}  // namespace castcheck
