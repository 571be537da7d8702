#include <bit>

#include "harness/engine/callback.hpp"
#include "harness/stochastic/plan.hpp"
#include "harness/stochastic/rounder.hpp"

namespace castcheck::stochastic {
namespace {

class CallbackRounder : public Rounder {
 public:
  explicit CallbackRounder(const Subject& subject) : subject_(subject) {}

  Results round(Calls& calls, std::size_t /*pass*/, const Batch& batch) override {
    // A new length may cost a compilation, so there are few. All but the longest are odd.
    constexpr std::size_t kShortest = 1024;
    const std::size_t length =
        std::min(std::max(std::bit_ceil(batch.size + 1), kShortest) - 1, kBatch);
    try {
      return call(calls, batch, 0, batch.size, length);
    } catch (const Failed& failure) {
      if (!calls.one_by_one()) throw;
      // Calls of one element are slow, so only the batch that failed gets them.
      for (std::size_t i = 0; failure.kind == Failure::Kind::kThrow && i < batch.size; ++i)
        call(calls, batch, i, 1, 1);
      throw Failed(failure.kind, fmt::format("{} in a call that starts", failure.what()));
    }
  }

 private:
  static_assert(kBatch <= Callback::kRoom);

  // The elements from `first` on, and then copies of that one.
  Results call(Calls& calls, const Batch& batch, std::size_t first, std::size_t count,
               std::size_t length) {
    const Format& from = subject_.cast.from;
    Callback& callback = *subject_.callback();
    const unsigned worker = calls.worker().index();
    auto* inputs = static_cast<std::byte*>(callback.inputs(worker));
    batch.fill(from, first, count, inputs);
    const std::uint64_t filler = batch.code(first);
    Batch{{&filler, 1}, kBatch}.fill(from, 0, length - count,
                                     inputs + (count * from.storage_bytes()));
    if (subject_.cast.rules.front().rule.random_bits != 0) {
      std::fill_n(std::copy_n(batch.random + first, count, callback.random(worker)), length - count,
                  batch.random[first]);
    }
    calls.note(0, batch.operands(from, first));
    return {subject_.layout, callback.convert(worker, 0, length)};
  }

  Subject subject_;
};

}  // namespace

std::unique_ptr<Rounder> callback_rounder(const Subject& subject) {
  return std::make_unique<CallbackRounder>(subject);
}

}  // namespace castcheck::stochastic
