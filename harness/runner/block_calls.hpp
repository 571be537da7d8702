// Makes a journal's calls of a quantiser or a dequantiser. Inputs and raws are the words of
// oracles/blocks/claim.hpp.
#pragma once

#include "harness/blocks/arrays.hpp"
#include "harness/runner/journal.hpp"

namespace castcheck {

// Mutating and shrinking know nothing of blocks, so any words must stand for a proper call.
inline std::vector<std::uint64_t> proper_call(const BlockClaim& claim,
                                              std::span<const std::uint64_t> inputs) {
  std::vector<std::uint64_t> words(inputs.begin(), inputs.end());
  if (!claim.ragged) words.resize(claim.blocks(words.size()) * claim.size());
  for (std::size_t i = 0; !claim.quantises && i < words.size(); ++i) {
    words[i] = coded_word(scale_in(words[i - (i % claim.size())]) & claim.scale().magnitude_mask(),
                          words[i] & low_bits(claim.element.bits()));
  }
  return words;
}

// Each array is an allocation of its exact size, which AddressSanitizer watches.
template <class Subject>
void run_block_calls(Journal& journal, bool is_remote, Subject subject) {
  const BlockClaim& claim = journal.blocks;
  for (; journal.finished < journal.calls; ++journal.finished, ++journal.beats) {
    const auto [first, length, manner] = journal.entries[journal.finished];
    const auto inputs = proper_call(claim, std::span(journal.inputs).subspan(first, length));
    std::vector<std::uint8_t> in(input_bytes(claim, inputs.size()));
    std::vector<std::uint8_t> scales(claim.blocks(inputs.size()));
    std::vector<std::uint8_t> out(output_bytes(claim, inputs.size()));
    std::vector<std::uint64_t> outputs(inputs.size());
    const BlockArrays arrays{claim, in, scales, out};
    journal.faults[first] = Output::Kind::kCode;
    try {
      arrays.convert(inputs, outputs, is_remote, [&] { subject(arrays, inputs.size()); });
    } catch (...) {
      if (inputs.size() % claim.size() == 0) throw;
      journal.faults[first] = Output::Kind::kRefused;
    }
    std::copy_n(outputs.begin(), length, &journal.raws[first]);
  }
}

}  // namespace castcheck
