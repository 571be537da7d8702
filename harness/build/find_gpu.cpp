#include "harness/build/find_gpu.hpp"

#include <algorithm>

#include "gpu/interface.hpp"
#include "harness/system/shared_array.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {
namespace {

struct Platform {
  Vendor vendor;
  const char* variable;
  const char* compiler;
  const char* usual_path;
  const char* driver;
};
constexpr std::array kPlatforms{
    Platform{Vendor::kAmd, "HIPCXX", "hipcc", "/opt/rocm/bin/hipcc", "/dev/kfd"},
    Platform{Vendor::kNvidia, "CUDACXX", "nvcc", "/usr/local/cuda/bin/nvcc", "/dev/nvidiactl"}};

Gpu probe(const Platform& platform) {
  const bool on_path = !find_program(platform.compiler).empty();
  Gpu gpu{.vendor = platform.vendor,
          .compiler = compiler_command(platform.variable,
                                       on_path ? platform.compiler : platform.usual_path)};
  if (find_program(gpu.compiler.front()).empty()) {
    throw Error("{} is not installed; {} can point to it", platform.compiler, platform.variable);
  }
  const Built built =
      build(recipe_for(gpu_configuration(gpu),
                       "#include \"gpu/probe.hpp\"\n#include \"harness/adapter/abi.h\"\n", {}));
  if (!built.library) throw Error("{} does not work: {}", platform.compiler, built.error);

  const SharedArray<gpu::DeviceInfo> info(1);
  const auto failure = WorkerPool{.timeout_seconds = kGpuStartupSeconds}.run(1, [&](Worker&) {
    reinterpret_cast<void (*)(gpu::DeviceInfo*)>(built.load("castcheck_probe"))(info.data());
  });
  if (failure) throw Error("the runtime of {} {}", platform.compiler, failure->text);
  gpu.name = info[0].name;
  gpu.architecture = info[0].architecture;
  if (gpu.architecture.empty())
    throw Error("the runtime of {} says: {}", platform.compiler, gpu.name);
  return gpu;
}

}  // namespace

Gpu find_gpu() {
  std::vector<std::string> reasons;
  for (const Platform& platform : kPlatforms) {
    // A probe takes seconds to build, so it needs some sign of a GPU. WSL has /dev/dxg for both.
    if (!fs::exists(platform.driver) && !fs::exists("/dev/dxg") &&
        environment(platform.variable).empty()) {
      continue;
    }
    try {
      return probe(platform);
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
    }
  }
  if (reasons.empty()) reasons.emplace_back("no AMD or NVIDIA driver is loaded");
  throw Error("no GPU: {}", fmt::join(reasons, "; "));
}

}  // namespace castcheck
