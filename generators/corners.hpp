// A few thousand codes of a format, for where the inputs come in pairs or cost an exception each:
// edge exponents with edge fractions, in both signs. A format of up to 8 bits gets all its codes.
// A change to the set must raise kDirectedVersion.
#pragma once

#include <cstdint>
#include <vector>

#include "oracles/format.hpp"

namespace castcheck {

// Ascending. With a sign, the second half mirrors the first.
std::vector<std::uint64_t> corner_codes(const Format& format);
std::vector<std::uint64_t> all_codes(const Format& format);

}  // namespace castcheck
