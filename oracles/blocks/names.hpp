// The rules of block formats by name. Parsers throw Error with the choices.
#pragma once

#include "oracles/blocks/claim.hpp"
#include "oracles/named_rules.hpp"

namespace castcheck {

// A setting that only block formats have. It is kept among a rule's parts.
struct BlockPart {
  const char* name;
  const char* help;
};
inline constexpr std::array<BlockPart, 3> kBlockParts{{
    {"packing",
     "Of 4-bit elements: low-first (default), high-first, halves (as in GGUF), or none for one in "
     "a byte"},
    {"ragged", "Whether a call may end within a block: yes (default), no"},
    {"tensor-scale", "NVFP4's one tensor scale (default: 1, or several if the code takes it)"},
}};

// For any other cast.
void refuse_block_parts(const Declaration& declaration);

// As resolve(). A quantiser with no declared rule may follow any of its format's.
std::vector<NamedRule> resolve_blocks(const Declaration& declaration, const Scalar& from,
                                      const Scalar& to);
BlockClaim block_claim(const NamedRule& rule, const Scalar& from, const Scalar& to);

}  // namespace castcheck
