#include "harness/gpu/find_gpu.hpp"

#include <algorithm>
#include <regex>

#include "gpu/interface.hpp"
#include "harness/manifests/library.hpp"
#include "harness/system/shared_array.hpp"
#include "harness/system/workers.hpp"

namespace castcheck {
namespace {

struct Platform {
  Vendor vendor;
  const char* variable;
  const char* driver;
  std::vector<std::string> compilers;
  std::vector<std::string> homes;    // Variables that hold its prefix.
  std::vector<std::string> folders;  // Below any prefix.
};

Platform platform_of(Vendor vendor) {
  if (vendor == Vendor::kNvidia) {
    return {vendor,
            "CUDACXX",
            "/dev/nvidiactl",
            {"nvcc"},
            {"CUDA_HOME", "CUDA_PATH"},
            {"cuda/bin", "cuda-*/bin"}};
  }
  return {vendor,
          "HIPCXX",
          "/dev/kfd",
          {"hipcc", "amdclang++"},
          {"HIP_PATH", "ROCM_PATH", "ROCM_HOME"},
          {"rocm/bin", "rocm-*/bin"}};
}

// It is looked for as the libraries' headers are, so that the two belong together.
Flags find_compiler(const Platform& platform) {
  Flags chosen = compiler_command(platform.variable, "");
  if (!chosen.front().empty()) {
    if (!find_program(chosen.front()).empty()) return chosen;
    throw Error("{} is '{}', which is no program", platform.variable, chosen.front());
  }
  for (const std::string& name : platform.compilers) {
    const std::string path =
        locate({.program = name, .folders = platform.folders, .variables = platform.homes}, {});
    if (!path.empty()) return {path};
    if (!find_program(name).empty()) return {name};
  }
  throw Error("{} is not installed; {} can point to it", platform.compilers.front(),
              platform.variable);
}

// A probe takes seconds to build, so it needs some sign of a GPU. WSL has /dev/dxg for both.
bool may_be_there(const Platform& platform) {
  return fs::exists(platform.driver) || fs::exists("/dev/dxg") ||
         !environment(platform.variable).empty();
}

Gpu probe(const Platform& platform) {
  const std::string& compiler = platform.compilers.front();
  Gpu gpu{.vendor = platform.vendor, .compiler = find_compiler(platform)};
  const Built built =
      build(recipe_for(gpu_configuration(gpu),
                       "#include \"gpu/probe.hpp\"\n#include \"harness/adapter/abi.h\"\n", {}));
  if (!built.library) throw Error("{} does not work: {}", compiler, built.error);

  const SharedArray<gpu::DeviceInfo> info(1);
  const auto failure = WorkerPool{.timeout_seconds = kGpuStartupSeconds}.run(1, [&](Worker&) {
    reinterpret_cast<void (*)(gpu::DeviceInfo*)>(built.load("castcheck_probe"))(info.data());
  });
  if (failure) throw Error("the runtime of {} {}", compiler, failure->text);
  gpu.name = info[0].name;
  gpu.architecture = info[0].architecture;
  if (gpu.architecture.empty()) throw Error("the runtime of {} says: {}", compiler, gpu.name);
  return gpu;
}

Gpu first_device(const std::vector<Vendor>& vendors) {
  std::vector<std::string> reasons;
  for (const Vendor vendor : vendors) {
    try {
      if (may_be_there(platform_of(vendor))) return probe(platform_of(vendor));
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
    }
  }
  if (reasons.empty())
    throw Error("no GPU: no {}driver is loaded", vendors.size() > 1 ? "AMD or NVIDIA " : "");
  throw Error("no GPU: {}", fmt::join(reasons, "; "));
}

// NVIDIA's driver compiles code for an earlier architecture anew, unless that has a suffix.
bool runs_on(const std::string& architecture, const Gpu& device) {
  if (device.vendor == Vendor::kAmd)
    return split(architecture, ':').front() == split(device.architecture, ':').front();
  const int wanted = architecture_number(architecture);
  const int present = architecture_number(device.architecture);
  return std::isdigit(architecture.back()) != 0 ? wanted <= present : wanted == present;
}

// AMD's for gfx942, NVIDIA's for sm_90. Throws Error if it is neither's.
Vendor vendor_of(const std::string& architecture) {
  static const std::regex kAmd("gfx[0-9]{1,2}[0-9a-f]{2}(:[a-z]{1,16}[+-]){0,4}");
  static const std::regex kNvidia("sm_[0-9]{2,3}[af]?");
  if (std::regex_match(architecture, kAmd)) return Vendor::kAmd;
  if (std::regex_match(architecture, kNvidia)) return Vendor::kNvidia;
  throw Error("bad --arch '{:.100}'; name one architecture, such as gfx942 or sm_90", architecture);
}

}  // namespace

Gpu find_gpu(std::optional<Vendor> preferred) {
  if (preferred == Vendor::kNvidia) return first_device({Vendor::kNvidia, Vendor::kAmd});
  return first_device({Vendor::kAmd, Vendor::kNvidia});
}

Gpu gpu_for(const std::string& architecture) {
  const Vendor vendor = vendor_of(architecture);
  Gpu gpu{vendor, find_compiler(platform_of(vendor)), architecture};
  try {
    const Gpu device = first_device({vendor});
    if (!runs_on(architecture, device)) throw Error("the GPU is a {}", device.architecture);
    gpu.name = device.name;
  } catch (const Error& error) {
    gpu.absence = fmt::format("built for {}, and not run: {}", architecture, error.what());
  }
  return gpu;
}

}  // namespace castcheck
