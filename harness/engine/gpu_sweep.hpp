// The sorted pass on a GPU, where one kernel runs many units and returns only their steps.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gpu/interface.hpp"
#include "harness/engine/sorted_pass.hpp"

namespace castcheck {

class GpuSweep {
 public:
  // It gives the kernels, and notes that they are about to run `count` codes from `first` on.
  using Announce = std::function<const gpu::Kernels&(std::uint64_t first, std::size_t count)>;

  GpuSweep(const Subject& subject, InputView inputs, Announce announce)
      : subject_(subject), inputs_(std::move(inputs)), announce_(std::move(announce)) {}

  // The steps of the first unit by position, from its beginning on. The units after it are those
  // that will be asked for next. Empty if the unit must be run through plain calls: it does not
  // suit the kernel, or its steps did not fit. Throws Error if the device fell short.
  std::span<const gpu::RawStep> steps_of(std::span<const Unit> units);

  // Has the device judge the outputs for all codes of a small source.
  void compare(const std::vector<std::uint64_t>& raws);
  // If it did, throws Error unless the host has counted the same.
  void require_agreement(const Tallies& host) const;

 private:
  void search(std::span<const Unit> units);
  void require_whole(std::uint32_t first) const;

  const Subject& subject_;
  InputView inputs_;
  Announce announce_;
  std::uint64_t reach_ = gpu::kFewestCodes;  // Of the next search.

  // What the latest search found, and the part of it that no unit has taken yet.
  std::vector<gpu::Span> spans_;
  std::vector<gpu::RawStep> steps_;
  std::span<const gpu::Span> spans_left_;
  std::span<const gpu::RawStep> steps_left_;

  std::vector<gpu::RawStep> unit_steps_;
  std::optional<gpu::ComparisonCounts> device_counts_;
};

}  // namespace castcheck
