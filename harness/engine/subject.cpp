#include "harness/engine/subject.hpp"

#include <dlfcn.h>

#include <bit>
#include <cfenv>

#include "harness/build/adapter_source.hpp"
#include "harness/system/shared_array.hpp"

namespace castcheck {
namespace {

// Loading the library first, by its path, keeps another copy with its soname from standing in.
void require_export(const Export& exported, const Adapter& adapter) {
  const auto& [library, symbol] = exported;
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_DEEPBIND);
  if (handle == nullptr) throw Error("cannot load '{}': {}", library, dlerror());
  const void* function = dlsym(handle, symbol.c_str());
  Dl_info home{};
  std::error_code ignored;
  if (function == nullptr || dladdr(function, &home) == 0 ||
      !fs::equivalent(home.dli_fname, library, ignored)) {
    throw Error("'{}' does not export {}", library, symbol);
  }
  if (adapter.built.load(symbol) != function)
    throw Error("the call does not reach {} in '{}'", symbol, library);
}

const castcheck_entry* find_entry(const Cast& cast, const Adapter& adapter) {
  if (adapter.linked != nullptr) return adapter.linked;
  if (!cast.source.exported.library.empty()) require_export(cast.source.exported, adapter);
  auto* entry = reinterpret_cast<const castcheck_entry* (*)()>(adapter.built.load(adapter.symbol));
  return entry == nullptr ? nullptr : entry();
}

Layout layout_of(const Cast& cast, int type) {
  const Format& to = cast.to;
  const int kind = type / CASTCHECK_KIND_SCALE;
  const int bytes = type % CASTCHECK_KIND_SCALE;
  if (bytes <= 8 && std::has_single_bit(static_cast<unsigned>(bytes))) {
    const bool keeps_bits = cast.rules.front().rule.keep == Keep::kBits &&
                            (kind == CASTCHECK_INTEGER || kind == CASTCHECK_SIGNED);
    const bool is_bits =
        cast.is_array || ((kind == CASTCHECK_OPAQUE || keeps_bits) && bytes == to.storage_bytes());
    const bool is_signed = to.is_integer() && (is_bits ? to.is_signed : kind == CASTCHECK_SIGNED);
    if (kind == CASTCHECK_VALUE) return {Layout::Kind::kValue, bytes};
    if (is_bits || kind == CASTCHECK_INTEGER || kind == CASTCHECK_SIGNED ||
        (kind == CASTCHECK_BOOL && to.is_integer())) {
      return {is_signed ? Layout::Kind::kSigned : Layout::Kind::kCode, bytes};
    }
  }
  throw Error("the expression's type is unusable for {}: {}\n  {}", name_of(cast.to),
              kind == CASTCHECK_UNUSABLE || kind == CASTCHECK_BOOL
                  ? "it is a bool or a pointer, or not trivially copyable"
                  : fmt::format("it has {} byte(s)", bytes),
              calling_convention(cast));
}

// A NaN that comes back as a float or double names no code of a narrower target.
void require_visible_nans(const Cast& cast, const Layout& layout) {
  const Format& to = cast.to;
  if (layout.kind != Layout::Kind::kValue || to == layout.carrier(to) ||
      to.nan_is_negative_zero()) {
    return;
  }
  const Rule& rule = cast.rules.front().rule;
  if (rule.keep == Keep::kBits && to.has_nan()) {
    throw Error("a float or double result does not show the bits of a NaN; return the code");
  }
  if (rule.nan == NanResult::kSign || rule.nan == NanResult::kPayload ||
      (rule.nan == NanResult::kCode && to.is_nan(rule.nan_code))) {
    throw Error(
        "the rule fixes the bits of a NaN, which a float or double result does not show; return "
        "the "
        "code, or accept any NaN with --nan nan");
  }
}

// 0 where the cast's condition is false.
int result_type(const Cast& cast, const Adapter& adapter) {
  const castcheck_entry* entry = find_entry(cast, adapter);
  return entry == nullptr ? 0 : entry->result_type();
}

Subject checked_subject(const Cast& cast, const Adapter& adapter, const Layout& layout) {
  require_visible_nans(cast, layout);
  return {cast, adapter, layout};
}

void enter(FloatMode mode) {
  static constexpr std::array kDirections{FE_TONEAREST, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD,
                                          FE_TOWARDZERO};
  if (mode == FloatMode::kDefault) return;
  if (std::fesetround(kDirections.at(static_cast<std::size_t>(mode))) != 0)
    throw Error("cannot set the rounding mode");
  if (mode != FloatMode::kFlush) return;
  std::fenv_t state{};
  std::fegetenv(&state);
#ifdef __x86_64__
  state.__mxcsr |= (1 << 15) | (1 << 6);  // FTZ and DAZ.
#elif defined(__aarch64__)
  state.__fpcr |= 1 << 24;  // FZ stands for both.
#else
  throw Error("cannot set FTZ/DAZ on this CPU");
#endif
  std::fesetenv(&state);
}

}  // namespace

std::optional<Subject> subject_of(const Cast& cast, const Adapter& adapter, int type) {
  if (type == 0) return std::nullopt;
  return checked_subject(cast, adapter, layout_of(cast, type));
}

// Here and not with the cache, so that the engine links without the code that builds.
void* Built::load(const std::string& symbol) const {
  // Deep binding: a library that the subject links wins over those that castcheck has loaded.
  void* handle =
      dlopen(fmt::format("/proc/self/fd/{}", library->number()).c_str(), RTLD_NOW | RTLD_DEEPBIND);
  if (handle == nullptr) throw Error("cannot load the built subject: {}", dlerror());
  return dlsym(handle, symbol.c_str());
}

const castcheck_entry& Subject::load() const {
  static constexpr castcheck_entry kNoEntry{};
  if (callback() != nullptr) return kNoEntry;
  const castcheck_entry& entry = *find_entry(cast, adapter);
  entry.result_type();  // On a GPU this starts the context, ahead of the first timed call.
  enter(adapter.mode);
  return entry;
}

std::optional<Subject> inspect(const Cast& cast, const Adapter& adapter, const WorkerPool& pool) {
  const SharedArray<Layout> layout(1);
  const auto failure = pool.run(1, [&](Worker&) {
    if (const auto subject = inspect_here(cast, adapter)) layout[0] = subject->layout;
  });
  if (failure) throw Error("while it was loading, before any input, the subject {}", failure->text);
  if (layout[0].bytes == 0) return std::nullopt;
  return Subject{cast, adapter, layout[0]};
}

std::optional<Subject> inspect_here(const Cast& cast, const Adapter& adapter) {
  if (adapter.callback) return checked_subject(cast, adapter, adapter.callback->layout());
  return subject_of(cast, adapter, result_type(cast, adapter));
}

}  // namespace castcheck
