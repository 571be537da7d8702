// Looks for another rule, or other formats, that a failing subject is right for.
#pragma once

#include <optional>

#include "oracles/diagnosis/sample.hpp"

namespace castcheck {

// A subject that returns values names a code only once a target is chosen.
Output reread(const Output& got, const Claim& declared, const Claim& other, Layout::Kind returns);
Observed reread(const Observed& observed, const Claim& declared, const Claim& other,
                Layout::Kind returns);

// A rule near the claim's that accepts every one of `all`. It never leaves more open than the
// claim's does.
std::optional<Rule> fitting_rule(const Claim& claim, const Sample& sample, const Observed& all);

// Another source or target, by which most normal inputs give a neighbour though by the claim they
// do not. The subject may have further faults.
std::optional<Claim> closer_formats(const Claim& claim, const Sample& sample, Layout::Kind returns);

// A named source or target for which every one of `all` is right.
std::optional<Claim> fitting_formats(const Claim& claim, const Sample& sample, const Observed& all,
                                     Layout::Kind returns);

// A narrow format's code travels in an integer, which converts silently by its value.
enum class Mixup : std::uint8_t { kNone, kCodeAsNumber, kNumberAsCode };
Mixup find_mixup(const Claim& claim, const Observed& directed, Layout::Kind returns);

}  // namespace castcheck
