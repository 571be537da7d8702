// Times the GPU's sweep of all 2^32 floats against a kernel that only runs the subject, and against
// PyTorch where that has a GPU. The arguments are casts; by default, the vendor's f16 and fp8.
#include <algorithm>
#include <cstdio>

#include "harness/build/adapter_source.hpp"
#include "harness/commands/select.hpp"
#include "harness/gpu/find_gpu.hpp"
#include "harness/system/process.hpp"
#include "harness/system/shared_array.hpp"
#include "harness/system/workers.hpp"
#include "reports/table.hpp"

namespace castcheck {
namespace {

constexpr int kRounds = 7;

fs::path bench_folder() { return fs::path(__FILE__).parent_path(); }

std::vector<std::string> usual_casts(const Gpu& gpu) {
  if (gpu.vendor == Vendor::kNvidia)
    return {"cuda/f32-f16@gpu", "cuda/f32-bf16@gpu", "cuda/f32-e4m3fn-satfinite@gpu"};
  return {"hip/f32-f16@gpu", "hip/f32-e4m3fnuz-satfinite@gpu", "hip/f32-e4m3fn-satfinite@gpu"};
}

// The median milliseconds of the sweep's kernel and of the floor's, which take turns.
std::pair<double, double> time_kernels(const Cast& cast, const Gpu& gpu, int rounds) {
  const Cast* const one = &cast;
  const std::string source = fmt::format("{}#include \"{}\"\n", adapter_source({&one, 1}),
                                         (bench_folder() / "gpu_timing.hpp").string());
  const Built built = build(recipe_for(gpu_configuration(gpu), source, cast.source));
  if (!built.library) throw Error("{}", built.error);
  const SharedArray<std::array<double, kRounds>> times(2);
  const auto failure = WorkerPool{.timeout_seconds = kGpuStartupSeconds}.run(1, [&](Worker&) {
    auto* time = reinterpret_cast<double (*)(bool)>(built.load("castcheck_time"));
    // Until the device has raised its clock.
    for (double spent = 0; rounds > 1 && spent < 300;) spent += time(false) + time(true);
    for (int round = 0; round < rounds; ++round) {
      times[0][round] = time(false);
      times[1][round] = time(true);
    }
  });
  if (failure) throw Error("the timing {}", failure->text);
  for (auto& each : times) std::sort(each.begin(), each.begin() + rounds);
  return {times[0][rounds / 2], times[1][rounds / 2]};
}

// In milliseconds.
std::optional<double> time_torch(const Format& to) {
  if (find_program("python3").empty()) return std::nullopt;
  const CommandResult done = run_command({"python3", bench_folder() / "gpu_torch.py", name_of(to)});
  const std::vector<std::string> lines = split(done.output, '\n');
  if (done.succeeded) return std::stod(lines.at(lines.size() - 1));
  fmt::print(stderr, "No time for PyTorch: {}\n", lines.empty() ? "" : lines.back());
  return std::nullopt;
}

void benchmark(std::vector<std::string> ids) {
  const Gpu gpu = find_gpu(std::nullopt);
  if (ids.empty()) ids = usual_casts(gpu);
  std::vector<Cast> casts;
  casts.reserve(ids.size());
  for (const std::string& id : ids) casts.push_back(find_cast(parse_reference(id), {}));
  const std::vector<Result> results = run_casts(casts, {.jobs = available_cores()});
  const bool is_emulated = gpu.architecture == "gfx000";  // Its times mean nothing.

  Rows rows{{"cast", "verdict", "kernel", "floor", "ratio", "whole check", "PyTorch", "to kernel"}};
  for (std::size_t i = 0; i < casts.size(); ++i) {
    const Result& result = results[i];
    if (result.verdict == Verdict::kSkipped) continue;
    if (result.tally.inputs() != std::uint64_t{1} << 32)
      throw Error("{} did not run on 2^32 inputs: {}", result.id, result.message);
    const auto [kernel, floor] = time_kernels(casts[i], gpu, is_emulated ? 1 : kRounds);
    const std::optional<double> torch = time_torch(result.to);
    rows.push_back({result.id, std::string(kVerdictNames[result.verdict]),
                    fmt::format("{:.2f} ms", kernel), fmt::format("{:.2f} ms", floor),
                    fmt::format("{:.2f}", kernel / floor),
                    fmt::format("{:.0f} ms", 1000 * result.seconds),
                    torch ? fmt::format("{:.1f} ms", *torch) : "",
                    torch ? fmt::format("{:.1f}", *torch / kernel) : ""});
  }
  if (rows.size() == 1) throw Error("no cast could run: {}", results.front().message);
  fmt::print("{} ({}), all 2^32 inputs\n{}", gpu.name, gpu.architecture, table("<<>>>>>>", rows));
}

}  // namespace
}  // namespace castcheck

int main(int count, char** words) try {
  castcheck::benchmark({words + 1, words + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
