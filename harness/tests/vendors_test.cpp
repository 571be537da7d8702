// The GPU adapters build with each vendor's real compiler. No GPU is needed.
#include <gtest/gtest.h>

#include "harness/build/adapters.hpp"
#include "harness/library.hpp"

namespace castcheck {
namespace {

void expect_builds(const Gpu& gpu, const std::vector<Cast>& casts,
                   std::string_view device_code_mark) {
  const Built probe = build(recipe_for(gpu_configuration(gpu), "#include \"gpu/probe.hpp\"\n", {}));
  EXPECT_EQ(probe.error, "");

  std::vector<const Cast*> list;
  for (const Cast& cast : casts) {
    if (cast.source.device == Device::kGpu) list.push_back(&cast);
  }
  ASSERT_FALSE(list.empty());
  for (const auto& adapters : build_adapters(list, gpu, 1)) {
    // The loader knows a library by its descriptor's number, so none may be used again.
    static std::vector<Adapter> kept;
    const Adapter& adapter = kept.emplace_back(adapters.at(0));
    ASSERT_EQ(adapter.built.error, "");
    EXPECT_NE(adapter.built.load(adapter.symbol), nullptr);
    const std::string binary =
        read_file(fmt::format("/proc/self/fd/{}", adapter.built.library->number()));
    EXPECT_NE(binary.find(device_code_mark), std::string::npos);
  }
}

TEST(Vendors, CudasDeviceCastsBuildForSm90) {
  const Library cuda = find_library(read_manifest(data_folder() / "subjects/cuda.toml"),
                                    {"-I", install_prefix() / "cuda/include"});
  Gpu gpu{Vendor::kNvidia, {install_prefix() / "cuda/bin/nvcc"}, "sm_90", ""};
  const Cast& first = *std::ranges::find(cuda.casts, Device::kGpu,
                                         [](const Cast& one) { return one.source.device; });
  expect_builds(gpu, {first}, "sm_90");
  // Optimising the same kernels around each of the others would take half a minute.
  gpu.compiler.emplace_back("--Ofast-compile=max");
  expect_builds(gpu, cuda.casts, "sm_90");
}

TEST(Vendors, HipsHalfBuildsForGfx90a) {
  const Source source{.headers = {"hip/hip_fp16.h"}, .device = Device::kGpu};
  expect_builds(
      {Vendor::kAmd, {"hipcc"}, "gfx90a", ""},
      {{.source = source, .code = "__half_as_ushort(__float2half(x))", .from = kF32, .to = kF16},
       {.source = source, .code = "__half2float(__ushort_as_half(x))", .from = kF16, .to = kF32}},
      "amdgcn-amd-amdhsa--gfx90a");
}

}  // namespace
}  // namespace castcheck
