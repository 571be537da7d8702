// The device subjects and the self-test build with each vendor's real compiler. No GPU is needed.
#include <gtest/gtest.h>

#include "harness/build/adapter_source.hpp"
#include "harness/build/adapters.hpp"
#include "harness/gpu/self_tests.hpp"
#include "harness/manifests/library.hpp"
#include "harness/system/process.hpp"

namespace castcheck {
namespace {

std::string in_build(const char* path) { return install_prefix() / path; }

// The library's casts for a GPU, whose ids have the given part.
std::vector<Cast> device_casts(const std::string& name, const std::string& part = "") {
  const std::string path = fmt::format("{}:{}", in_build(""), in_build("hip-6.2"));
  setenv("CASTCHECK_PATH", path.c_str(), /*replace=*/1);
  std::vector<Cast> casts = find_library(known_manifest(name), {}).casts;
  std::erase_if(casts, [&](const Cast& cast) {
    return cast.source.device != Device::kGpu || cast.id().find(part) == std::string::npos;
  });
  return casts;
}

// Returns how many of them the architecture has.
std::size_t expect_builds(const Gpu& gpu, const std::vector<Cast>& casts) {
  std::vector<const Cast*> list;
  list.reserve(casts.size());
  for (const Cast& cast : casts) list.push_back(&cast);
  std::size_t present = 0;
  std::map<int, std::string> binaries;
  for (const auto& adapters : build_adapters(list, gpu, 1)) {
    const Adapter& adapter = adapters.at(0);
    EXPECT_EQ(adapter.built.error, "") << gpu.architecture;
    if (!adapter.exists()) continue;
    std::string& binary = binaries[adapter.built.library->number()];
    if (binary.empty()) binary = read_file(path_for_children(*adapter.built.library));
    if (binary.find(adapter.symbol) == std::string::npos) continue;
    ++present;
    EXPECT_NE(binary.find(gpu.architecture), std::string::npos);
  }
  return present;
}

void expect_all_build(const Gpu& gpu, const std::vector<Cast>& casts) {
  EXPECT_FALSE(casts.empty());
  EXPECT_EQ(expect_builds(gpu, casts), casts.size());
}

// To optimise the same kernels around each of hundreds of subjects would take minutes.
Gpu hurried_nvcc(const char* architecture) {
  return {Vendor::kNvidia, {in_build("cuda/bin/nvcc"), "--Ofast-compile=max"}, architecture};
}

// The planted faults and the benchmark's kernels, which only scripts/gpu runs.
void expect_device_tests_build(const Gpu& gpu) {
  const fs::path folder = fs::path(__FILE__).parent_path();
  const Manifest planted = read_manifest(folder / "tests/planted.toml");
  std::vector<const Cast*> casts;
  for (const Cast& cast : planted.casts) {
    if (cast.source.device == Device::kGpu) casts.push_back(&cast);
  }
  const std::string source = fmt::format("{}#include \"{}\"\n", adapter_source(casts),
                                         fs::absolute(folder / "../bench/gpu_timing.hpp").string());
  EXPECT_EQ(build(recipe_for(gpu_configuration(gpu), source, casts.at(0)->source)).error, "");
}

TEST(Nvidia, TheDeviceTestsBuild) { expect_device_tests_build(hurried_nvcc("sm_90")); }
TEST(Amd, TheDeviceTestsBuild) { expect_device_tests_build({Vendor::kAmd, {"hipcc"}, "gfx90a"}); }

TEST(Nvidia, TheSelfTestBuilds) {
  expect_all_build({Vendor::kNvidia, {in_build("cuda/bin/nvcc")}, "sm_90"}, self_test_casts());
}

TEST(Nvidia, CudaBuilds) { expect_all_build(hurried_nvcc("sm_90"), device_casts("cuda")); }
TEST(Nvidia, CutlassBuilds) { expect_all_build(hurried_nvcc("sm_90"), device_casts("cutlass")); }
TEST(Nvidia, C10Builds) { expect_all_build(hurried_nvcc("sm_90"), device_casts("c10")); }

TEST(Nvidia, PtxBuildsWhatEachArchitectureHas) {
  std::vector<Cast> casts = device_casts("ptx");
  // Three formats of under 8 bits, in two lanes each.
  EXPECT_EQ(expect_builds(hurried_nvcc("sm_90"), casts), casts.size() - 6);
  std::erase_if(casts, [](const Cast& cast) { return cast.to.bits() >= 8; });
  expect_all_build(hurried_nvcc("sm_100a"), casts);
}

TEST(Amd, DebiansHipccBuildsTheSelfTest) {
  expect_all_build({Vendor::kAmd, {"hipcc"}, "gfx90a"}, self_test_casts());
}

class Amd62 : public testing::TestWithParam<std::string> {};

// Debian's hipcc is too old for most of these, so a compiler is put together from parts.
TEST_P(Amd62, HipBuilds) {
  const std::string libraries = in_build("rocm-device-libs/lib/amdgcn/bitcode");
  if (!fs::exists(libraries) || find_program("clang++-22").empty() ||
      find_program("lld-22").empty())
    GTEST_SKIP() << "it takes `scripts/setup lint`, on a machine with micromamba";
  const std::string& architecture = GetParam();
  const Gpu gpu{Vendor::kAmd,
                {"clang++-22", "--rocm-path=/usr", "--hip-device-lib-path=" + libraries,
                 "-I" + in_build("hip-6.2/include"),
                 fmt::format("-D__AMDGCN_WAVEFRONT_SIZE={}", architecture == "gfx1201" ? 32 : 64)},
                architecture};
  EXPECT_GE(expect_builds(gpu, device_casts("hip")), 17U);
  if (architecture == "gfx942") expect_all_build(gpu, device_casts("c10", "/f32-"));
}

INSTANTIATE_TEST_SUITE_P(, Amd62, testing::Values("gfx90a", "gfx942", "gfx950", "gfx1201"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace castcheck
