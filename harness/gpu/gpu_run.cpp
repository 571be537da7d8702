#include "harness/gpu/gpu_run.hpp"

#include <algorithm>

#include "harness/build/adapter_source.hpp"
#include "harness/build/compiler_log.hpp"
#include "harness/gpu/find_gpu.hpp"
#include "harness/gpu/self_tests.hpp"
#include "harness/system/process.hpp"

namespace castcheck {
namespace {

bool is_for_gpu(const Cast& cast) { return cast.source.device == Device::kGpu; }

std::optional<Vendor> preferred_vendor(std::span<const Cast> casts) {
  std::optional<Vendor> preferred;
  for (const Cast& cast : casts) {
    const auto own = cast.source.vendor ? cast.source.vendor : vendor_of_file(cast.source.file);
    if (preferred && own && own != preferred) return std::nullopt;
    if (own) preferred = own;
  }
  return preferred;
}

// A build is no check, so at best it is skipped. Its runtime need not even load here.
Result only_built(Result result, const Cast& cast, const Adapter& adapter, const Gpu& gpu) {
  result.builds = {adapter.info};
  if (!adapter.exists()) {
    result.message = fmt::format("the subject does not build for {}: {}", gpu.architecture,
                                 with_advice(adapter.built.error, calling_convention(cast)));
    return result;
  }
  const bool has_cast = cast.condition.empty() ||
                        read_file(path_for_children(*adapter.built.library)).find(adapter.symbol) !=
                            std::string::npos;
  result.verdict = Verdict::kSkipped;
  result.message = has_cast ? gpu.absence : "needs " + cast.condition;
  return result;
}

}  // namespace

GpuRun::GpuRun(std::span<const Cast> casts, const std::string& architecture, double timeout_seconds)
    : timeout_seconds_(timeout_seconds) {
  const auto needs_compiler = [](const Cast& cast) {
    return is_for_gpu(cast) || vendor_of_file(cast.source.file);
  };
  if (std::ranges::none_of(casts, needs_compiler)) {
    if (architecture.empty()) return;
    throw Error("--arch is for casts on a GPU, and none is selected; see --device");
  }
  if (!architecture.empty()) {
    gpu_ = gpu_for(architecture);
  } else {
    try {
      gpu_ = find_gpu(preferred_vendor(casts));
    } catch (const Error& error) {
      why_not_ = error.what();
    }
  }
  const auto runs = [&](const Cast& cast) {
    return is_for_gpu(cast) && obstacle(cast.source).empty();
  };
  if (gpu_ && gpu_->absence.empty() && std::ranges::any_of(casts, runs))
    self_test_ = self_test_casts();
}

std::string GpuRun::obstacle(const Source& source) const {
  if (source.device == Device::kCpu) return {};
  if (!gpu_) return why_not_;
  if (source.vendor.value_or(gpu_->vendor) == gpu_->vendor) return {};
  return fmt::format("not written for {} GPUs", kVendorNames[gpu_->vendor]);
}

std::vector<const Cast*> GpuRun::with_self_test(std::vector<const Cast*> casts) const {
  for (const Cast& cast : self_test_) casts.push_back(&cast);
  return casts;
}

std::map<std::size_t, Result> GpuRun::check(std::span<const Cast* const> casts,
                                            std::span<const std::vector<Adapter>> adapters,
                                            const GpuSession::Calls& calls) const {
  std::map<std::size_t, Result> results;
  GpuSession session{.calls = calls,
                     .self_test = self_test_,
                     .self_test_adapters = adapters.subspan(casts.size())};
  for (std::size_t i = 0; gpu_ && i < casts.size(); ++i) {
    if (!is_for_gpu(*casts[i])) continue;
    if (gpu_->absence.empty()) {
      session.tasks.push_back({i, casts[i]->timeout_seconds.value_or(timeout_seconds_)});
    } else {
      results[i] = only_built(calls.blank(i), *casts[i], adapters[i].front(), *gpu_);
    }
  }
  for (std::size_t k = 0; Result & result : session.run())
    results[session.tasks[k++].cast] = std::move(result);
  return results;
}

}  // namespace castcheck
