// Planted faults on whatever GPU there is: a real one, or gpu/emulation/ by way of HIPCXX.
#include <gtest/gtest.h>

#include "harness/manifests/manifest.hpp"
#include "harness/run/run_casts.hpp"
#include "harness/system/process.hpp"
#include "reports/result_text.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// One run serves all tests, as one context serves all casts.
const Result& result_of(const std::string& name, Device device = Device::kGpu) {
  static const std::vector<Result> kResults =
      run_casts(read_manifest(fs::path(__FILE__).parent_path() / "tests/planted.toml").casts,
                {.jobs = available_cores()});
  const std::string end = fmt::format("-{}{}", name, device == Device::kGpu ? "@gpu" : "");
  const auto result =
      std::ranges::find_if(kResults, [&](const Result& one) { return one.id.ends_with(end); });
  if (result == kResults.end()) throw Error("there is no cast {}", name);
  return *result;
}

std::uint64_t first_example(const Result& result) { return result.examples.at(0).mismatch.input; }

struct Planted {
  const char* name;
  std::uint64_t mismatches;
};

class BothSides : public testing::TestWithParam<Planted> {};

TEST_P(BothSides, GiveTheSameResults) {
  const Result& device = result_of(GetParam().name);
  const Result& host = result_of(GetParam().name, Device::kCpu);
  ASSERT_TRUE(device.was_checked()) << device.message;
  EXPECT_EQ(device.tally.mismatches(), GetParam().mismatches);
  const auto summary = [](const Result& result) {
    std::string text =
        fmt::format("{} of {}, {}, digest {}, {}", result.tally.mismatches(), result.tally.inputs(),
                    coverage_text(result), digest_text(result.tally.digest), causes_text(result));
    for (const Example& example : result.examples)
      text += ", " + code_text(result.from, example.mismatch.input);
    return text;
  };
  EXPECT_EQ(summary(device), summary(host));
  EXPECT_EQ(device.host.value_or(HostComparison{}).outcome, HostComparison::Outcome::kSame);
}

// Truncation is wrong above each midpoint, and on every other one. In tf32 a gap of bf16 has 8
// codes, and 7 NaNs become infinity.
INSTANTIATE_TEST_SUITE_P(
    , BothSides,
    testing::Values(Planted{"right", 0}, Planted{"truncating", 4 * 64 * 0xffff},
                    Planted{"one-input", 1}, Planted{"span-ends", 2},
                    Planted{"full-buffer", 1 << 19}, Planted{"padded-target", 0},
                    Planted{"padded-source", 2 * ((0x7f80 * 7 / 2) + 7)}, Planted{"dense", 1},
                    Planted{"wide", 0}, Planted{"small", 2}, Planted{"value", 0},
                    Planted{"packed-lane0", 0}, Planted{"packed-lane1", 1},
                    Planted{"swapped-lane0", 0}, Planted{"swapped-lane3", 0}),
    [](const auto& test) {
      std::string name = test.param.name;
      replace_all(name, "-", "_");
      return name;
    });

TEST(Device, RunsEveryFloat) { EXPECT_EQ(result_of("right").tally.inputs(), 1ULL << 32); }

TEST(Device, FindsSwappedLanes) {
  for (const Device device : {Device::kCpu, Device::kGpu}) {
    EXPECT_EQ(causes_text(result_of("swapped-lane1", device)), "position");
    EXPECT_EQ(causes_text(result_of("swapped-lane2", device)), "position");
  }
}

TEST(Device, FlagsADifferenceFromTheHost) {
  const HostComparison sides = result_of("sides").host.value_or(HostComparison{});
  EXPECT_EQ(sides.outcome, HostComparison::Outcome::kDifferent);
  EXPECT_EQ(sides.differing, 1U);
  EXPECT_TRUE(sides.text.starts_with("0x3f9d70a4")) << sides.text;
}

TEST(Device, FindsAFaultInOneThread) {
  // One thread in each block of 128, over four binades.
  EXPECT_EQ(result_of("one-thread").passes.at(0).mismatches, (4U << 23) / 128);
}

TEST(Device, KeepsOneContext) { EXPECT_EQ(result_of("recalls").verdict, Verdict::kPass); }

TEST(Device, DoesNotPassATrapThatFailsToRecur) {
  EXPECT_EQ(result_of("traps-in-company").verdict, Verdict::kError);
}

TEST(Device, LosesOneResultToATrapOrAHang) {
  EXPECT_EQ(causes_text(result_of("traps")), "crash");
  EXPECT_EQ(first_example(result_of("traps")), 0x40123456U);
  EXPECT_EQ(causes_text(result_of("hangs")), "hang");
  EXPECT_EQ(first_example(result_of("hangs")), 0x3f812345U);
  EXPECT_EQ(result_of("afterwards").verdict, Verdict::kPass) << result_of("afterwards").message;
}

}  // namespace
}  // namespace castcheck
