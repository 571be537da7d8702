// Puts the oracle's reasons into words.
#pragma once

#include <string>

#include "oracles/rule.hpp"

namespace castcheck {

// Why the right answer is what it is, as a clause.
std::string reason_text(const Format& from, std::uint64_t input, const Format& to,
                        const Rule& rule);

}  // namespace castcheck
