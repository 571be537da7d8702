// Finds out which operations a type has. This comes after the subject's files, so that it sees what
// they declare. Only a call that nothing answers counts as lacking: each is tried again beside a
// fallback, and if it does not compile then either, it is in the way of something declared.
#pragma once
#pragma GCC system_header

#include <limits>

#include "harness/adapter/operations.hpp"

#define CASTCHECK_CALL(Name, ...)                                                   \
  struct Name {                                                                     \
    template <class castcheck_T>                                                    \
    __attribute__((always_inline)) static auto call(castcheck_T& x, castcheck_T& y) \
        -> decltype(__VA_ARGS__) {                                                  \
      return __VA_ARGS__;                                                           \
    }                                                                               \
  };
#define CASTCHECK_FUNCTIONS(Each) \
  Each(isnan) Each(isinf) Each(isfinite) Each(isnormal) Each(signbit) Each(fpclassify) Each(abs)
#define CASTCHECK_COMPARISONS(Each) \
  Each(eq, ==) Each(ne, !=) Each(lt, <) Each(le, <=) Each(gt, >) Each(ge, >=)

#define CASTCHECK_CALL_FUNCTION(name) CASTCHECK_CALL(castcheck_##name, name(x))
#define CASTCHECK_CALL_COMPARISON(name, sign) CASTCHECK_CALL(castcheck_##name, x sign y)
#define CASTCHECK_CALL_OPERATORS \
  CASTCHECK_COMPARISONS(CASTCHECK_CALL_COMPARISON) CASTCHECK_CALL(castcheck_neg, -x)

namespace castcheck_operations {

struct Unanswered {};

// Anything converts to it, and no better than by a conversion operator of its own.
struct Anything {
  template <class T>
  Anything(const T&);
};

template <class Call, class T, class = void>
inline constexpr Presence kAnswer = Presence::kUncallable;
template <class Call, class T>
inline constexpr Presence kAnswer<Call, T, std::void_t<ResultOf<Call, T>>> =
    std::is_same_v<ResultOf<Call, T>, Unanswered> ? Presence::kLacking : Presence::kPresent;

template <class First, class Second, class T>
inline constexpr Presence kPresence =
    kAnswer<First, T> == Presence::kPresent    ? Presence::kPresent
    : kAnswer<Second, T> == Presence::kLacking ? Presence::kLacking
                                               : Presence::kUncallable;

// Any function for the type itself beats these, and one for float does not.
namespace weak_functions {
#define CASTCHECK_FALLBACK(name) Unanswered name(Anything);
CASTCHECK_FUNCTIONS(CASTCHECK_FALLBACK)
#undef CASTCHECK_FALLBACK
}  // namespace weak_functions

// These beat a function for float.
namespace exact_functions {
#define CASTCHECK_FALLBACK(name) \
  template <class T>             \
  Unanswered name(const T&);
CASTCHECK_FUNCTIONS(CASTCHECK_FALLBACK)
#undef CASTCHECK_FALLBACK
}  // namespace exact_functions

namespace weak_operators {
#define CASTCHECK_FALLBACK(name, sign) Unanswered operator sign(Anything, Anything);
CASTCHECK_COMPARISONS(CASTCHECK_FALLBACK)
#undef CASTCHECK_FALLBACK
Unanswered operator-(Anything);
}  // namespace weak_operators

}  // namespace castcheck_operations

// An operator counts even if it goes through a conversion to float, as that gives the right answer.
// A function does not: isnormal() would speak of floats. The directives make std's names, the
// global ones and the fallbacks one set of overloads.
namespace castcheck_first {
using namespace std;
using namespace castcheck_operations::weak_functions;
CASTCHECK_FUNCTIONS(CASTCHECK_CALL_FUNCTION)
CASTCHECK_CALL_OPERATORS
}  // namespace castcheck_first

namespace castcheck_second {
using namespace std;
using namespace castcheck_operations::exact_functions;
using namespace castcheck_operations::weak_operators;
CASTCHECK_FUNCTIONS(CASTCHECK_CALL_FUNCTION)
CASTCHECK_CALL_OPERATORS
}  // namespace castcheck_second
