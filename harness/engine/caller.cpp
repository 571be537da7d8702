#include "harness/engine/caller.hpp"

#include "reports/text.hpp"

namespace castcheck {
namespace {

// Enough copies of one input to reach a subject's vector code.
constexpr std::size_t kMostCopies = 256;

// A call that failed, copied out of shared memory.
struct FailedCall {
  FailedCall(const CallRecord& record, const Format& from)
      : style(record.style), shape(record.shape), first(record.first) {
    for (std::size_t i = 0; !record.consecutive && i < shape.length; ++i) {
      const std::uint64_t word =
          load_word(record.inputs.data(), shape.input_offset + i, from.storage_bytes());
      listed.push_back(word >> from.padding_bits);
    }
  }

  std::uint64_t input(std::size_t i) const { return listed.empty() ? first + i : listed[i]; }

  Style style;
  Shuffle::Call shape;
  std::uint64_t first;
  std::vector<std::uint64_t> listed;
};

}  // namespace

Pass::Pass(const Subject& subject, WorkerPool pool)
    : subject_(subject), pool_(std::move(pool)), records_(pool_.jobs) {}

// Replays the failed call's inputs in a new worker, in calls so small that the next failure names
// one. A hang thus costs one more timeout, where bisection would cost a dozen.
Breakdown Pass::locate(const Failure& failure) const {
  const Format& from = subject_.cast.from;
  FailedCall failed(records_[failure.worker], from);
  // Device code cannot throw, so on a GPU an exception comes from the runtime.
  if (failed.shape.length == 0 || (subject_.on_gpu() && failure.kind == Failure::Kind::kThrow)) {
    throw Error("the adapter {}", failure.text);
  }

  // Each call gets `distinct` inputs, `copies` times each.
  const auto replay = [&](std::size_t distinct, std::size_t copies) {
    records_[0].shape.length = 0;
    auto again = attempt(1, [&]<class Word, class Raw>(Worker&, Caller<Word, Raw>& caller) {
      for (std::size_t at = 0; at < failed.shape.length; at += distinct) {
        Shuffle::Call shape = failed.shape;
        shape.length = std::min(distinct, failed.shape.length - at) * copies;
        caller.call(failed.style, shape, [&](std::span<Word> words) {
          for (std::size_t i = 0; i < words.size(); ++i) {
            words[i] = static_cast<Word>(from.word(failed.input(at + (i / copies))));
          }
        });
      }
    });
    if (records_[0].shape.length == 0) again.reset();
    if (again) failed = FailedCall(records_[0], from);
    return again;
  };
  const auto breakdown = [&](const Failure& cause, Place place, const std::string& when) {
    const bool hung = cause.kind == Failure::Kind::kHang;
    return Breakdown{
        {failed.input(0), {0, hung ? Output::Kind::kHang : Output::Kind::kCrash}, place},
        fmt::format("the subject {} {}", cause.text, when)};
  };
  const auto first_input = [&] { return code_text(from, failed.input(0)); };
  const auto whole_call = [&] {
    return fmt::format(
        "a call of {} inputs, with `in` {} and `out` {} elements past an aligned address",
        failed.shape.length, failed.shape.input_offset, failed.shape.output_offset);
  };

  if (failed.shape.length <= kLongestCall || replay(CASTCHECK_CHUNK, 1)) {
    if (const auto again = replay(1, 1)) return breakdown(*again, {}, "on input " + first_input());
    const std::size_t copies = std::min(failed.shape.length, kMostCopies);
    if (const auto again = replay(1, copies)) {
      return breakdown(*again, {static_cast<std::uint32_t>(copies), 0},
                       fmt::format("on input {}, repeated in {}", first_input(), whole_call()));
    }
  }
  return breakdown(failure, {static_cast<std::uint32_t>(failed.shape.length), 0},
                   fmt::format("in {}. It began with {}, but no input alone does this",
                               whole_call(), first_input()));
}

}  // namespace castcheck
