// Launches the kernels for one subject. Every runtime call is checked.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "gpu/kernels.hpp"

namespace castcheck::gpu {

inline constexpr std::uint32_t kBlock = 128;

inline std::uint32_t divide_up(std::uint32_t count, std::uint32_t size) {
  return (count + size - 1) / size;
}

inline void require(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  throw std::runtime_error(std::string("cannot ") + action + ": " + hipGetErrorString(status));
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size, const T* initial = nullptr) {
    require(hipMalloc(reinterpret_cast<void**>(&data_), size * sizeof(T)), "allocate GPU memory");
    if (initial == nullptr) return;
    require(hipMemcpy(data_, initial, size * sizeof(T), hipMemcpyHostToDevice), "copy to the GPU");
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { static_cast<void>(hipFree(data_)); }  // The next call reports a broken device.

  T* data() const { return data_; }
  void read(T* host, std::size_t size) const {
    require(hipMemcpy(host, data_, size * sizeof(T), hipMemcpyDeviceToHost), "copy from the GPU");
  }

 private:
  T* data_ = nullptr;
};

// A kernel that starts and then fails has trapped in the subject: that is a crash.
inline void await_kernel() {
  require(hipGetLastError(), "launch a kernel");
  if (const hipError_t status = hipDeviceSynchronize(); status != hipSuccess) {
    std::fprintf(stderr, "on the GPU: %s\n", hipGetErrorString(status));
    std::abort();
  }
}

// Runs `kernel(args..., counters)`, which must visit `inputs` inputs.
template <class... Parameters, class... Args>
Counters launch(void (*kernel)(Parameters...), std::uint32_t threads, std::uint32_t inputs,
                Args... args) {
  Counters counters;
  const DeviceArray<Counters> on_device(1, &counters);
  hipLaunchKernelGGL(kernel, divide_up(threads, kBlock), kBlock, 0, nullptr, args...,
                     on_device.data());
  await_kernel();
  on_device.read(&counters, 1);
  if (counters.visited != inputs) {
    throw std::runtime_error("a kernel visited " + std::to_string(counters.visited) + " of its " +
                             std::to_string(inputs) + " inputs");
  }
  return counters;
}

// The first `sorted` are in order. Outside Launcher, so that an adapter compiles it only once.
inline void sort_steps(RawStep* steps, std::size_t sorted, std::size_t total) {
  const auto by_input = [](const RawStep& a, const RawStep& b) { return a.input < b.input; };
  std::sort(steps + sorted, steps + total, by_input);
  std::inplace_merge(steps, steps + sorted, steps + total, by_input);
}

// `Subject::type() % KindScale` is the size of the subject's result.
template <class Subject, int KindScale>
class Launcher {
 public:
  // Asked of the device, since an expression's type may differ between the two sides.
  static int result_type() {
    static const int kType = [] {
      int type = 0;
      const DeviceArray<int> on_device(1, &type);
      hipLaunchKernelGGL(type_kernel<Subject>, 1, 1, 0, nullptr, on_device.data());
      await_kernel();
      on_device.read(&type, 1);
      if (type == 0) throw std::runtime_error("a kernel did not run");
      return type;
    }();
    return kType;
  }

  // The outputs make the round trip, so one that is never written keeps the host's prefill.
  static void convert(void* in, void* out, std::size_t n) {
    using Input = typename Subject::Input;
    const auto count = static_cast<std::uint32_t>(n);
    const std::size_t bytes = n * (result_type() % KindScale);
    const DeviceArray<Input> inputs(n, static_cast<const Input*>(in));
    const DeviceArray<char> outputs(bytes, static_cast<const char*>(out));
    launch(convert_kernel<Subject>, count, count, inputs.data(), outputs.data(), count);
    outputs.read(static_cast<char*>(out), bytes);
  }

  static const Kernels* kernels() {
    static const Kernels kKernels{compare, find_steps};
    return &kKernels;
  }

 private:
  static ComparisonCounts compare(const Comparison& comparison, std::uint64_t* raws) {
    const std::uint32_t count = 1U << comparison.from.bits();
    const DeviceArray<std::uint64_t> outputs(count);
    const Counters counters =
        launch(compare_kernel<Subject>, count, count, comparison, outputs.data());
    outputs.read(raws, count);
    return counters.comparison;
  }

  static std::size_t find_steps(const StepSearch& search, RawStep* steps) {
    const std::uint32_t threads = divide_up(search.count, kSpan);
    const DeviceArray<RawStep> found(threads + search.capacity);
    const Counters counters = launch(steps_kernel<Subject>, threads, search.count, search,
                                     found.data(), found.data() + threads);
    const std::size_t total = threads + counters.steps;
    if (total > search.capacity) return 0;
    found.read(steps, total);
    sort_steps(steps, threads, total);
    return total;
  }
};

}  // namespace castcheck::gpu
