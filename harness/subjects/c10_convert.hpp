// checked_convert decides in its header what to refuse, and then calls report_overflow in libc10,
// which words an error and throws it. This stands in for that one function, so that headers alone
// will do, and an installed torch's libraries are never loaded.
#pragma once

#include <c10/util/TypeCast.h>

#include <stdexcept>

void c10::report_overflow(const char* name) { throw std::overflow_error(name); }
