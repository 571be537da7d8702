// Stands in for the runner where a block subject is in Python. Nothing is instrumented, so its
// search is random, with no guidance.
#pragma once

#include "harness/fuzz/instrumented.hpp"
#include "harness/python/bridge.hpp"

namespace castcheck {

// As load_builds(). It fills in `adapter`, which must outlive the build. Only one of its runners
// may run at a time.
std::vector<Instrumented> load_python_build(const Cast& cast, python::Servers& servers,
                                            Adapter& adapter, double timeout_seconds,
                                            Result& result);

}  // namespace castcheck
