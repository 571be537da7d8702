#include "harness/gpu/self_tests.hpp"

#include "harness/engine/check_cast.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

struct SelfTest {
  const char* name;
  const char* code;
  Format from;
  Format to;
  const char* domain;
  std::uint64_t mismatches;
};

// Between them they use every kernel.
constexpr std::array kSelfTests{
    SelfTest{"planted", "castcheck::gpu::planted_fault(__builtin_bit_cast(uint32_t, x))", kF32,
             kBf16, "1..2", 3},
    SelfTest{"oracle", "CASTCHECK_ORACLE(kF16, x, kE4m3fn)", kF16, kE4m3fn, "", 0},
    SelfTest{"oracle", "CASTCHECK_ORACLE(kF32, __builtin_bit_cast(uint32_t, x), kE4m3fn)", kF32,
             kE4m3fn, "384..512", 0},
    SelfTest{"oracle", "CASTCHECK_ORACLE(kF64, __builtin_bit_cast(uint64_t, x), kF16)", kF64, kF16,
             "-1e-4..1e-7", 0}};

}  // namespace

std::vector<Cast> self_test_casts() {
  std::vector<Cast> casts;
  for (const SelfTest& test : kSelfTests) {
    Cast& cast = casts.emplace_back();
    cast.subject = test.name;
    cast.source = {.file = data_folder() / "include/gpu/self_test.hpp", .device = Device::kGpu};
    cast.code = test.code;
    cast.set_types({test.from}, {test.to});
    cast.declare({"ieee"}, test.domain);
  }
  return casts;
}

void run_self_test(std::span<const Cast> casts, std::span<const std::vector<Adapter>> adapters,
                   const WorkerPool& pool) {
  for (std::size_t i = 0; i < kSelfTests.size(); ++i) {
    const Result result = check_cast(casts[i], adapters[i], coverage_for(casts[i], false), pool);
    if (!result.was_checked()) throw Error("{}: {}", result.id, result.message);
    const std::uint64_t mismatches = result.tally.mismatches();
    if (mismatches != kSelfTests[i].mismatches) {
      throw Error("{} has {} mismatches, not {}", result.id, count_text(mismatches),
                  kSelfTests[i].mismatches);
    }
  }
}

}  // namespace castcheck
