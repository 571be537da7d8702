// Launches the kernels for one subject. Every runtime call is checked. A GPU's compiler parses this
// file twice for each adapter, so it includes little.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "gpu/kernels.hpp"

namespace castcheck::gpu {

class RuntimeError : public std::exception {
 public:
  template <class... Args>
  explicit RuntimeError(const char* pattern, Args... args) {
    std::snprintf(text_, sizeof text_, pattern, args...);
  }
  const char* what() const noexcept override { return text_; }

 private:
  char text_[256];  // NOLINT(modernize-avoid-c-arrays)
};

inline void require(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // Or the next cast's launch would report it.
  throw RuntimeError("cannot %s: %s", action, hipGetErrorString(status));
}

// Device memory that grows on demand and lasts as long as the process: to allocate costs more than
// to launch. Each use first overwrites it, so nothing of an earlier call can stand in for a result.
class Buffer {
 public:
  template <class T>
  T* copy_of(const T* host, std::size_t count) {
    reserve(count * sizeof(T));
    if (count != 0)
      require(hipMemcpy(data_, host, count * sizeof(T), hipMemcpyHostToDevice), "copy to the GPU");
    return static_cast<T*>(data_);
  }
  template <class T>
  T* zeroed(std::size_t count) {
    reserve(count * sizeof(T));
    require(hipMemset(data_, 0, count * sizeof(T)), "clear GPU memory");
    return static_cast<T*>(data_);
  }
  template <class T>
  void read(T* host, std::size_t count) const {
    if (count == 0) return;
    require(hipMemcpy(host, data_, count * sizeof(T), hipMemcpyDeviceToHost), "copy from the GPU");
  }

 private:
  void reserve(std::size_t bytes) {
    if (bytes <= bytes_) return;
    void* old = data_;
    data_ = nullptr;
    bytes_ = 0;
    require(hipFree(old), "free GPU memory");
    require(hipMalloc(&data_, bytes), "allocate GPU memory");
    bytes_ = bytes;
  }

  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};
// Each adapter has its own.
static Buffer first_buffer, second_buffer, counter_buffer;

inline std::uint32_t blocks_for(std::uint32_t threads) {
  return threads == 0 ? 1 : (threads + kBlock - 1) / kBlock;
}

// A kernel that starts and then fails has trapped in the subject: that is a crash.
inline void await_kernel() {
  require(hipGetLastError(), "launch a kernel");
  if (const hipError_t status = hipDeviceSynchronize(); status != hipSuccess) {
    std::fprintf(stderr, "on the GPU: %s\n", hipGetErrorString(status));
    std::abort();
  }
}

// Runs `kernel(args..., counters)`, which must count `visits`.
template <class... Parameters, class... Args>
Counters launch(void (*kernel)(Parameters...), std::uint32_t threads, std::uint32_t visits,
                Args... args) {
  auto* on_device = counter_buffer.zeroed<Counters>(1);
  hipLaunchKernelGGL(kernel, blocks_for(threads), kBlock, 0, nullptr, args..., on_device);
  await_kernel();
  Counters counters{.visited = ~visits};
  counter_buffer.read(&counters, 1);
  if (counters.visited != visits)
    throw RuntimeError("a kernel visited %u of its %u inputs", counters.visited, visits);
  return counters;
}

template <class Raw>
ComparisonCounts compare(const Comparison& comparison, const Raw* raws) {
  const std::uint32_t count = 1U << comparison.from.bits();
  return launch(compare_kernel<Raw>, count, count, comparison, first_buffer.copy_of(raws, count))
      .comparison;
}

// Its threads count their visits in the spans.
template <class Subject>
std::uint32_t find_steps(const StepSearch& search, Span* spans, RawStep* steps) {
  const std::uint32_t count =
      launch(steps_kernel<Subject>, search.spans, 0, search,
             first_buffer.zeroed<Span>(search.spans), second_buffer.zeroed<RawStep>(kStepCapacity))
          .steps;
  if (count > kStepCapacity) return count;
  first_buffer.read(spans, search.spans);
  second_buffer.read(steps, count);
  return count;
}

// `Subject::type() % KindScale` is the size of the subject's result.
template <class Subject, int KindScale>
struct Launcher {
  // Asked of the device, since an expression's type may differ between the two sides.
  static int result_type() {
    static const int kType =
        launch(convert_kernel<Subject>, 0, 0, nullptr, nullptr, 0U, false).type;
    if (kType == 0) throw RuntimeError("%s", "a kernel did not run");
    return kType;
  }

  static void convert(void* in, void* out, std::size_t n) { run(in, out, n, false); }
  static void convert_singly(void* in, void* out, std::size_t n) { run(in, out, n, true); }

  static const Kernels* kernels() {
    static Kernels kernels{};
    if constexpr (sizeof(typename Subject::Word) < 4) kernels.compare = compare<std::uint64_t>;
    if constexpr (sizeof(typename Subject::Word) == 4) kernels.find_steps = find_steps<Subject>;
    return &kernels;
  }

 private:
  // The outputs make the round trip, so one that is never written keeps the host's prefill.
  static void run(void* in, void* out, std::size_t n, bool singly) {
    const auto count = static_cast<std::uint32_t>(n);
    const std::size_t bytes = n * (result_type() % KindScale);
    launch(convert_kernel<Subject>, count, count,
           first_buffer.copy_of(static_cast<const typename Subject::Input*>(in), n),
           second_buffer.copy_of(static_cast<const char*>(out), bytes), count, singly);
    second_buffer.read(static_cast<char*>(out), bytes);
  }
};

}  // namespace castcheck::gpu
