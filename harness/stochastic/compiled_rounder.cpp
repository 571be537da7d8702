#include "harness/build/adapter_source.hpp"
#include "harness/stochastic/plan.hpp"
#include "harness/stochastic/rounder.hpp"
#include "harness/system/shared_array.hpp"

namespace castcheck::stochastic {
namespace {

class CompiledRounder : public Rounder {
 public:
  explicit CompiledRounder(std::vector<Subject> passes) : passes_(std::move(passes)) {}

  Results round(Calls& calls, std::size_t pass, const Batch& batch) override {
    if (!buffers_) load();
    const Cast& cast = passes_[pass].cast;
    const auto [entry, random] = loaded_[pass];
    const Layout layout = passes_[pass].layout;
    std::uint8_t* const inputs = buffers_->inputs.data();
    std::uint8_t* const outputs = buffers_->outputs.data();
    const std::size_t bytes = batch.size * layout.bytes;
    if (cast.is_array) fill_bytes(outputs, bytes + kGuard, kJunk);

    // An expression cannot tell one call from several, so its inputs can stay in the nearest cache.
    const std::size_t slice = cast.is_array ? kBatch : std::size_t{CASTCHECK_CHUNK};
    const bool is_singly = pass != 0 || calls.one_by_one();
    for (std::size_t first = 0; first < batch.size; first += slice) {
      const std::size_t count = std::min(slice, batch.size - first);
      const auto aim = [&](std::size_t i) {
        calls.note(pass, batch.operands(cast.from, i));
        if (random != nullptr) *random = batch.random + i;
        return outputs + (i * layout.bytes);
      };
      if (!is_singly && batch.each == 0 && count == slice && entry->enumerate != nullptr &&
          cast.from.padding_bits == 0) {
        entry->enumerate(batch.code(first), aim(first));
        continue;
      }
      if (first == 0 || batch.each < kBatch) batch.fill(cast.from, first, count, inputs);
      const std::size_t step = is_singly ? 1 : count;
      const std::size_t width = cast.from.storage_bytes();
      for (std::size_t i = 0; i < count; i += step)
        entry->convert(inputs + (i * width), aim(first + i), step);
    }
    if (!cast.is_array) return {layout, outputs};
    return {layout, outputs, load_word(kJunkWord.data(), 0, layout.bytes),
            std::count(outputs + bytes, outputs + bytes + kGuard, kJunk) != kGuard};
  }

 private:
  static constexpr std::ptrdiff_t kGuard = 256;
  static constexpr std::uint8_t kJunk = 0xa5;
  static constexpr std::array<std::uint64_t, 1> kJunkWord{0x0101010101010101 *
                                                          std::uint64_t{kJunk}};

  struct Loaded {
    const castcheck_entry* entry;
    const std::uint32_t** random;  // Null if the subject takes none.
  };
  struct Buffers {
    SharedArray<std::uint8_t> inputs{kBatch * sizeof(std::uint64_t)};
    SharedArray<std::uint8_t> outputs{(kBatch * sizeof(std::uint64_t)) + kGuard};
  };

  // Each worker makes its own.
  void load() {
    buffers_ = std::make_unique<Buffers>();
    for (const Subject& subject : passes_) {
      auto* random = reinterpret_cast<const std::uint32_t** (*)()>(
          subject.adapter.built.load(random_symbol(subject.adapter.symbol)));
      loaded_.push_back({&subject.load(), random == nullptr ? nullptr : random()});
    }
  }

  std::vector<Subject> passes_;
  std::vector<Loaded> loaded_;
  std::unique_ptr<Buffers> buffers_;
};

}  // namespace

std::unique_ptr<Rounder> compiled_rounder(std::vector<Subject> passes) {
  return std::make_unique<CompiledRounder>(std::move(passes));
}

}  // namespace castcheck::stochastic
