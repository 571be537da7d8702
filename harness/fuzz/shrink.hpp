// Looks for the simplest call that shows a flaw: short, aligned, and with simple inputs.
#pragma once

#include "harness/fuzz/instrumented.hpp"

namespace castcheck {

// A simpler call must show a flaw of the same kind, cause and place, that `allows` allows. The
// result has run on its own, and names its source line. Empty if the flaw does not come again.
std::optional<Flaw> shrink(const Instrumented& build, const Flaw& flaw,
                           const Instrumented::Inspect& inspect,
                           const std::function<bool(const Flaw&)>& allows = nullptr);

}  // namespace castcheck
