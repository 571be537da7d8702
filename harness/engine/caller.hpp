// Calls a subject from inside a worker. It notes each call where the parent can read it after a
// crash, and finds outputs that the subject never wrote or wrote outside its array. Under
// a rule that refuses inputs, it also finds those for which the subject throws.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "generators/shuffle.hpp"
#include "gpu/interface.hpp"
#include "harness/engine/subject.hpp"
#include "harness/engine/words.hpp"
#include "harness/system/shared_array.hpp"

namespace castcheck {

// Past 2^16, where a 16-bit index wraps.
inline constexpr std::size_t kLongestCall = (17 * Shuffle::kBatch) - 1;
static_assert(kLongestCall + Shuffle::kMaxOffset <= Callback::kRoom);

enum class Style : std::uint8_t { kWhole, kSingly };

// A worker's latest call.
struct CallRecord {
  Style style;
  Shuffle::Call shape;
  bool consecutive;  // Its inputs are the codes from `first` on; else they are in `inputs`.
  std::uint64_t first;
  alignas(4096) std::array<std::uint64_t, kLongestCall + Shuffle::kMaxOffset> inputs;
};

// An output that means nothing, whatever it holds.
struct Fault {
  std::size_t index;
  Output::Kind kind;
};

template <class Raw>
struct Outputs {
  std::span<const Raw> raws;
  bool uniform = false;       // All equal, with no faults.
  std::vector<Fault> faults;  // By index.
};

// `Word` and `Raw` are the unsigned types as wide as an input and an output.
template <class Word, class Raw>
class Caller {
 public:
  Caller(const Subject& subject, Worker& worker, CallRecord& record)
      : entry_(subject.load()),
        callback_(subject.callback()),
        mask_(static_cast<Raw>(subject.output_mask())),
        refuses_(subject.cast.conversion().refuses()),
        is_array_(subject.cast.is_array || callback_ != nullptr),
        worker_(worker),
        record_(record) {}

  // `fill` writes the inputs. The result lasts until the next call.
  template <class Fill>
  Outputs<Raw> call(Style style, const Shuffle::Call& shape, const Fill& fill) {
    const std::span<Raw> raws = run(style, shape, fill, 0, kPoison);
    Outputs<Raw> outputs{raws, count_leading<Raw>(raws, raws[0]) == raws.size(),
                         std::exchange(refusals_, {})};
    if (callback_ == nullptr && (outputs.uniform ? raws[0] == kPoison : holds_poison(raws))) {
      // The prefill is also a valid output, so only a second one tells what was left unwritten.
      constexpr auto kOther = static_cast<Raw>(~kPoison);
      const std::span<Raw> again = run(style, shape, fill, kRoom, kOther);
      for (std::size_t i = 0; i < raws.size(); ++i) {
        if (raws[i] == kPoison && again[i] == kOther)
          outputs.faults.push_back({i, Output::Kind::kUnwritten});
      }
      std::ranges::sort(outputs.faults, {}, &Fault::index);
      find_overruns(again, kOther, outputs.faults);
    }
    find_overruns(raws, kPoison, outputs.faults);
    outputs.uniform = outputs.uniform && outputs.faults.empty();
    apply_mask(raws);
    return outputs;
  }

  bool can_enumerate() const {
    return (entry_.enumerate != nullptr || callback_ != nullptr) && !refuses_;
  }
  // The adapter's own loop stores every output, so it needs no prefill.
  std::span<const Raw> enumerate(std::uint64_t first) {
    note_consecutive(first, CASTCHECK_CHUNK);
    const std::span<Raw> raws = outputs_.subspan(kStart, CASTCHECK_CHUNK);
    entry_.enumerate(static_cast<std::uint32_t>(first), raws.data());
    apply_mask(raws);
    return raws;
  }

  // The same for a callback, whose outputs are read where they lie. They are not yet masked.
  Callback::Steps enumerate(std::uint64_t first, std::size_t length) {
    note_consecutive(first, length);
    return callback_->enumerate(worker_.index(), static_cast<std::uint32_t>(first), length);
  }
  // At most CASTCHECK_CHUNK of those.
  std::span<const Raw> masked(std::span<const Raw> raws) {
    if (mask_ == static_cast<Raw>(~Raw{0})) return raws;
    const std::span<Raw> copy = outputs_.subspan(kStart, raws.size());
    std::ranges::copy(raws, copy.begin());
    apply_mask(copy);
    return copy;
  }

  // For a kernel that runs the codes from `first` on.
  const gpu::Kernels& kernels(std::uint64_t first, std::size_t count) {
    note_consecutive(first, count);
    return *static_cast<const gpu::Kernels*>(entry_.kernels);
  }

 private:
  static constexpr auto kPoison = static_cast<Raw>(0xa5a5a5a5a5a5a5a5);
  static constexpr std::size_t kGuard = 256 / sizeof(Raw);
  // Half a page in, so that inputs and outputs do not share the low bits of their addresses.
  static constexpr std::size_t kStart = 2048 / sizeof(Raw);
  static constexpr std::size_t kRoom = 2 * (kLongestCall + 1);

  void note_consecutive(std::uint64_t first, std::size_t count) {
    record_.style = Style::kWhole;
    record_.shape = {count, 0, 0};
    record_.consecutive = true;
    record_.first = first;
    worker_.beat();
  }

  template <class Fill>
  std::span<Raw> run(Style style, const Shuffle::Call& shape, const Fill& fill, std::size_t base,
                     Raw poison) {
    Word* inputs = reinterpret_cast<Word*>(record_.inputs.data()) + shape.input_offset;
    const std::span<Raw> raws = outputs_.subspan(base + kStart + shape.output_offset, shape.length);
    fill(std::span(inputs, shape.length));
    fill_bytes(raws.data() - kGuard, (shape.length + (2 * kGuard)) * sizeof(Raw),
               static_cast<std::uint8_t>(poison));
    record_.style = style;
    record_.shape = shape;
    record_.consecutive = false;
    worker_.beat();
    refusals_.clear();
    try {
      convert(style, inputs, raws.data(), shape.length);
    } catch (...) {
      rethrow_unless_refusal();
      fill(std::span(inputs, shape.length));  // The subject may have changed them.
      find_refusals(style, inputs, raws);
      if (refusals_.empty()) throw;
      if (is_array_ && style == Style::kWhole) {
        fill(std::span(inputs, shape.length));
        retry_in_long_calls(inputs, raws);
      }
    }
    return raws;
  }

  void convert(Style style, Word* in, Raw* out, std::size_t length) {
    if (callback_ == nullptr)
      return (style == Style::kWhole ? entry_.convert : entry_.convert_singly)(in, out, length);
    const unsigned worker = worker_.index();
    const std::size_t offset = record_.shape.input_offset;
    worker_.beat();
    std::copy_n(in, length, static_cast<Word*>(callback_->inputs(worker)) + offset);
    std::copy_n(static_cast<const Raw*>(callback_->convert(worker, offset, length)), length, out);
  }

  // For a handler. Of all that a callback throws, only its subject's own exception is a refusal.
  void rethrow_unless_refusal() const {
    if (!refuses_) throw;
    if (callback_ == nullptr) return;
    try {
      throw;
    } catch (const Failed& failed) {
      if (failed.kind != Failure::Kind::kThrow) throw;
    }
  }

  // A throw ends a whole call, so each of its inputs is then tried alone.
  void find_refusals(Style style, Word* inputs, std::span<Raw> raws) {
    for (std::size_t i = 0; i < raws.size(); ++i) {
      try {
        convert(style, inputs + i, &raws[i], 1);
      } catch (...) {
        rethrow_unless_refusal();
        raws[i] = 0;
        refusals_.push_back({i, Output::Kind::kRefused});
      }
    }
  }

  // Calls of one input reach only the tail of an array function. So each refused input also fills
  // a long call, which must throw too, and the inputs between the refused ones run together.
  void retry_in_long_calls(Word* inputs, std::span<Raw> raws) {
    const auto throws = [&](Word* in, Raw* out, std::size_t length) {
      try {
        convert(Style::kWhole, in, out, length);
        return false;
      } catch (...) {
        rethrow_unless_refusal();
        return true;
      }
    };
    const auto run_between = [&](std::size_t begin, std::size_t end) {
      if (end - begin > 1 && throws(inputs + begin, &raws[begin], end - begin))
        refusals_.push_back({begin, Output::Kind::kRefused});
    };
    constexpr std::size_t kCopies = 256;
    alignas(64) std::array<Word, kCopies> copies{};
    alignas(64) std::array<Raw, kCopies> results{};
    std::size_t next = 0;
    for (const Fault& refusal : std::exchange(refusals_, {})) {
      run_between(std::exchange(next, refusal.index + 1), refusal.index);
      copies.fill(inputs[refusal.index]);
      if (throws(copies.data(), results.data(), kCopies)) {
        refusals_.push_back(refusal);
      } else {
        raws[refusal.index] = results[kCopies / 2];
      }
    }
    run_between(next, raws.size());
  }

  static bool holds_poison(std::span<const Raw> raws) {
    Raw found = 0;  // Without an early exit, the loop is vectorised.
    for (const Raw raw : raws) found |= raw == kPoison ? static_cast<Raw>(~Raw{0}) : Raw{0};
    return found != 0;
  }

  // A write outside the array is laid to the input nearest to it.
  static void find_overruns(std::span<const Raw> raws, Raw poison, std::vector<Fault>& faults) {
    const auto check = [&](const Raw* guard, std::size_t index) {
      if (count_leading<Raw>({guard, kGuard}, poison) == kGuard) return;
      std::erase_if(faults, [&](const Fault& fault) { return fault.index == index; });
      faults.insert(index == 0 ? faults.begin() : faults.end(), {index, Output::Kind::kOverrun});
    };
    check(raws.data() - kGuard, 0);
    check(raws.data() + raws.size(), raws.size() - 1);
  }

  void apply_mask(std::span<Raw> raws) const {
    if (mask_ != static_cast<Raw>(~Raw{0})) mask_words(raws, mask_);
  }

  const castcheck_entry& entry_;
  Callback* callback_;
  Raw mask_;
  bool refuses_;
  bool is_array_;
  std::vector<Fault> refusals_;  // Of the latest call.
  Worker& worker_;
  CallRecord& record_;
  SharedArray<Raw> outputs_{2 * kRoom};
};

// Calls body(caller) with the Caller that suits the subject's types.
template <class Body>
void with_caller(const Subject& subject, Worker& worker, CallRecord& record, const Body& body) {
  with_word(subject.cast.from.storage_bytes(), [&]<class Word>(Word) {
    with_word(subject.layout.bytes, [&]<class Raw>(Raw) {
      Caller<Word, Raw> caller(subject, worker, record);
      body(caller);
    });
  });
}

// A subject's crash or hang, traced to an input where one input alone causes it.
struct Breakdown {
  Mismatch mismatch;
  std::string text;
};

// Runs one pass over a subject in a pool of workers.
class Pass {
 public:
  Pass(const Subject& subject, WorkerPool pool);

  unsigned jobs() const { return pool_.jobs; }

  // Calls body(worker, caller) in each worker. Throws Breakdown if the subject does not return.
  template <class Body>
  void run(std::uint64_t units, const Body& body) const {
    if (const auto failure = attempt(units, body)) throw locate(*failure);
  }

 private:
  template <class Body>
  std::optional<Failure> attempt(std::uint64_t units, const Body& body) const {
    return pool_.run(units, [&](Worker& worker) {
      with_caller(subject_, worker, records_[worker.index()],
                  [&](auto& caller) { body(worker, caller); });
    });
  }

  Breakdown locate(const Failure& failure) const;

  const Subject& subject_;
  WorkerPool pool_;
  SharedArray<CallRecord> records_;
};

}  // namespace castcheck
