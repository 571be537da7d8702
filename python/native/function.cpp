#include "python/native/function.hpp"

#include <nanobind/stl/string.h>

#include "harness/dispatch/check_part.hpp"
#include "harness/engine/callback.hpp"
#include "harness/engine/subject.hpp"
#include "harness/python/casts.hpp"
#include "harness/system/process.hpp"
#include "reports/progress.hpp"

namespace castcheck::native {
namespace {

class Function : public Callback {
 public:
  Function(const Cast& cast, nb::handle subject)
      : subject_(subject),
        inputs_(subject.attr("inputs"), PyBUF_WRITABLE),
        words_(inputs_.words(kRoom, cast.from.storage_bytes())),
        random_(subject.attr("random"), PyBUF_WRITABLE),
        device_call_(nb::cast<std::size_t>(subject.attr("device_call"))) {
    const nb::object dtype = subject.attr("dtype");
    const int type = python::type_of(nb::cast<std::string>(dtype.attr("kind")),
                                     nb::cast<int>(dtype.attr("itemsize")));
    layout_ = subject_of(cast, Adapter{}, type).value().layout;
  }

  Layout layout() override { return layout_; }
  void* inputs(unsigned /*worker*/) override { return words_; }
  std::uint32_t* random(unsigned /*worker*/) override {
    return reinterpret_cast<std::uint32_t*>(random_.words(kRoom, sizeof(std::uint32_t)));
  }

  const void* convert(unsigned /*worker*/, std::size_t offset, std::size_t length) override {
    return call("convert", offset, length, [&](nb::handle outputs) {
      return outputs_.emplace(outputs).words(length, layout_.bytes);
    });
  }

  std::size_t long_call() const override { return device_call_ == 0 ? kLongCall : device_call_; }

  Steps enumerate(unsigned worker, std::uint32_t first, std::size_t length) override {
    if (device_call_ == 0) return Callback::enumerate(worker, first, length);
    return call("enumerate", first, length, [&](nb::handle steps) -> Steps {
      const Buffer& starts = starts_.emplace(steps[1]);
      const std::size_t count = starts.count(sizeof(std::int64_t));
      return {outputs_.emplace(steps[0]).words(count == 0 ? length : count, layout_.bytes),
              {reinterpret_cast<std::int64_t*>(starts.words(count, sizeof(std::int64_t))), count}};
    });
  }

  [[noreturn]] void raise_again() const { std::rethrow_exception(raised_); }

 private:
  // A method returns text where the function raised. What it raises itself ends the whole check.
  template <class Read>
  std::invoke_result_t<Read, nb::handle> call(const char* method, std::size_t start,
                                              std::size_t length, const Read& read) {
    outputs_.reset();
    std::string failure;
    try {
      const nb::object reply = subject_.attr(method)(start, length);
      if (!nb::isinstance<nb::str>(reply)) return read(reply);
      failure = nb::cast<std::string>(reply);
    } catch (...) {
      raised_ = std::current_exception();
      throw Interrupted{};
    }
    throw Failed(Failure::Kind::kThrow, failure);
  }

  nb::handle subject_;
  Buffer inputs_;
  void* words_;
  Buffer random_;
  std::size_t device_call_;
  Layout layout_;
  std::optional<Buffer> outputs_;
  std::optional<Buffer> starts_;
  std::exception_ptr raised_;
};

}  // namespace

Result check_function(const Cast& cast, nb::handle subject, Coverage coverage) {
  const auto text = [&](const char* name) { return nb::cast<std::string>(subject.attr(name)); };
  const auto function = std::make_shared<Function>(cast, subject);
  const Adapter adapter{.info = {.name = std::string(kPythonBuild),
                                 .compiler = text("library"),
                                 .compiler_version = text("versions")},
                        .callback = function};
  Progress progress(1);
  progress.start(cast.id(), 1);
  // Not in child processes: torch, JAX and CUDA do not survive a fork.
  const WorkerPool pool{.on_progress = [&](double done) { progress.update(done); },
                        .in_process = true};
  Result result;
  try {
    result = check_part(cast, {&adapter, 1}, coverage, pool,
                        [&] { return check_cast(cast, {&adapter, 1}, coverage, pool); });
  } catch (const Interrupted&) {
    function->raise_again();
  }
  if (!result.was_checked()) throw Error("{}", result.message);
  if (const std::string first = text("first_failure"); !first.empty())
    python::require_met({.kind = Failure::Kind::kThrow, .text = first}, cast, result);
  result.device_name = text("device_name");
  if (result.device_name.empty()) {
    result.device_name = cpu_name();
  } else {
    Cast on_gpu = cast;  // To the engine, that would mean the kernels of an adapter.
    on_gpu.source.device = result.device = Device::kGpu;
    result.id = on_gpu.id();
  }
  return result;
}

}  // namespace castcheck::native
