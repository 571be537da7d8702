#include "harness/blocks/caller.hpp"

#include <utility>

#include "harness/system/workers.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kGuardBytes = 256;
// In any wide format these make a large number, so a read beyond `in` shows in the last scale.
constexpr std::uint8_t kGuardByte = 0x7b;

}  // namespace

GuardedArrays::GuardedArrays(const BlockClaim& claim, std::size_t length, bool is_misaligned)
    : length_(length), arrays_{claim, {}, {}, {}} {
  const std::size_t one = is_misaligned ? 1 : 0;
  const std::size_t value = one * claim.wide.storage_bytes();
  arrays_.in = make(0, input_bytes(claim, length), claim.quantises ? value : one);
  arrays_.scales = make(1, claim.blocks(length), one);
  arrays_.out = make(2, output_bytes(claim, length), claim.quantises ? one : value);
}

// There is room for a subject that takes packed elements for whole bytes.
Bytes GuardedArrays::make(std::size_t which, std::size_t bytes, std::size_t offset) {
  std::vector<std::uint8_t>& room = rooms_.at(which);
  room.assign(bytes + (which == 1 ? 0 : length_) + (4 * kGuardBytes), kGuardByte);
  const std::size_t excess = reinterpret_cast<std::uintptr_t>(room.data()) % kAlignment;
  return Bytes(room).subspan(kGuardBytes + kAlignment - excess + offset, bytes);
}

bool GuardedArrays::is_intact() const {
  const auto is_guard = [](const std::uint8_t* first) {
    return std::cmp_equal(std::count(first, first + kGuardBytes, kGuardByte), kGuardBytes);
  };
  return std::ranges::all_of(std::array{arrays_.in, arrays_.scales, arrays_.out}, [&](Bytes one) {
    return is_guard(one.data() - kGuardBytes) && is_guard(one.data() + one.size());
  });
}

BlockWords convert_blocks(const BlockSubject& subject, const BlockClaim& claim, WordSpan inputs,
                          bool is_misaligned, bool may_refuse) {
  const GuardedArrays guarded(claim, inputs.size(), is_misaligned);
  BlockWords outputs(inputs.size());
  try {
    guarded.arrays().convert(inputs, outputs, subject.is_remote,
                             [&] { subject.call(guarded.arrays(), inputs.size()); });
  } catch (const Error&) {
    throw;
  } catch (const Failed& failed) {
    if (!may_refuse || failed.kind != Failure::Kind::kThrow) throw;
    return {};
  } catch (...) {
    if (!may_refuse) throw;
    return {};
  }
  if (!guarded.is_intact()) outputs.back() |= kOverrunMark;
  return outputs;
}

}  // namespace castcheck
