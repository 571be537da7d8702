// Checks a function in this interpreter.
#pragma once

#include "harness/cast/cast.hpp"
#include "python/native/buffer.hpp"

namespace castcheck::native {

// `subject` is a Subject of castcheck/_subject.py. What its methods raise is raised here.
Result check_function(const Cast& cast, nb::handle subject, Coverage coverage);

}  // namespace castcheck::native
