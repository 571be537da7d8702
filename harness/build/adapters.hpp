// Builds the adapters for a list of casts, side by side. Casts with equal sources share one, so a
// library's headers are parsed once; if that fails, each is built alone and fails alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "harness/adapter/abi.h"
#include "harness/build/toolchain.hpp"

namespace castcheck {

// The floating-point environment in which a subject is called.
enum class FloatMode : std::uint8_t { kDefault, kFlush, kUp, kDown, kTowardZero };

class Callback;

// One cast in one configuration.
struct Adapter {
  BuildInfo info;
  Built built;
  std::string symbol;
  const castcheck_entry* linked = nullptr;  // In place of those two: a subject in this program.
  std::string sources;  // For a shard, Built::sources_hash(). `built` keeps no paths.

  FloatMode mode = FloatMode::kDefault;
  std::shared_ptr<Callback> callback;  // In place of all that is built or linked.

  bool exists() const { return linked != nullptr || callback || built.library; }
};

// For each cast, its adapters in the order of its configurations. `gpu` is needed for casts on one.
std::vector<std::vector<Adapter>> build_adapters(std::span<const Cast* const> casts,
                                                 const std::optional<Gpu>& gpu, unsigned jobs);

}  // namespace castcheck
