// <castcheck/gtest.hpp>: checks a lambda on every input, as `castcheck check` does.
//
//   EXPECT_TRUE(castcheck::conforms([](float x) { return to_bf16(x); }, "f32", "bf16"));
//
// The lambda runs in forked copies of the test program, so nothing that it changes is seen here.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>

#include "harness/adapter/adapter.h"
#include "harness/embed/check_lambda.hpp"

namespace castcheck {
namespace embed {

inline constexpr std::string_view kOtherType = "another type";

template <class T>
constexpr std::string_view type_name() {
  if (std::is_same_v<T, float>) return "float";
  if (std::is_same_v<T, double>) return "double";
  if (std::is_same_v<T, std::uint8_t>) return "uint8_t";
  if (std::is_same_v<T, std::uint16_t>) return "uint16_t";
  if (std::is_same_v<T, std::uint32_t>) return "uint32_t";
  if (std::is_same_v<T, std::uint64_t> || std::is_same_v<T, unsigned long long>) return "uint64_t";
  if (std::is_same_v<T, std::int8_t>) return "int8_t";
  if (std::is_same_v<T, std::int16_t>) return "int16_t";
  if (std::is_same_v<T, std::int32_t>) return "int32_t";
  if (std::is_same_v<T, std::int64_t> || std::is_same_v<T, long long>) return "int64_t";
  if (std::is_same_v<T, bool>) return "bool";
  return kOtherType;
}

template <class Pointer>
constexpr std::string_view pointee_name() {
  if (!std::is_pointer_v<Pointer>) return kOtherType;
  return type_name<std::remove_cv_t<std::remove_pointer_t<Pointer>>>();
}

// An entry's functions have no argument for the lambda. A worker is a copy of the calling thread.
template <class Subject>
inline thread_local Subject* current_subject = nullptr;

template <class Subject, class Input, class Returned>
struct ExpressionLoops {
  // Only a source of 32 bits is enumerated.
  using Word = std::conditional_t<sizeof(Input) <= 4, std::uint32_t, std::uint64_t>;

  static int type(Input) { return CASTCHECK_TYPE(Returned); }
  [[gnu::always_inline]] static void one(Input x, char* out, std::size_t i) {
    const auto returned = (*current_subject<Subject>)(x);
    __builtin_memcpy(out + (i * sizeof returned), std::addressof(returned), sizeof returned);
  }
  CASTCHECK_EXPRESSION_LOOPS(, Input, Word)
  static constexpr castcheck_entry kEntry{result, convert, singly,
                                          sizeof(Input) == 4 ? enumerate : nullptr, nullptr};
};

template <class Subject, class Input, class Output>
struct ArrayLoops {
  static void array(Input* in, Output* out, std::size_t n) {
    (*current_subject<Subject>)(in, out, n);
  }
  CASTCHECK_ARRAY_LOOPS(, Input, Output)
  static constexpr castcheck_entry kEntry{result, convert, singly, nullptr, nullptr};
};

template <class Subject, class Returned, class Parameter>
  requires(!std::is_void_v<Returned>)
Lambda lambda_of(std::type_identity<std::function<Returned(Parameter)>>) {
  using Input = std::remove_cvref_t<Parameter>;
  Lambda lambda{{}, false, type_name<Input>(), {}, {}};
  if constexpr (type_name<Input>() != kOtherType) {
    lambda.entry = ExpressionLoops<Subject, Input, Returned>::kEntry;
  }
  return lambda;
}

template <class Subject, class Returned, class In, class Out, class Size>
  requires std::is_integral_v<Size>
Lambda lambda_of(std::type_identity<std::function<Returned(In, Out, Size)>>) {
  Lambda lambda{{}, true, pointee_name<In>(), pointee_name<Out>(), {}};
  if constexpr (pointee_name<In>() != kOtherType && pointee_name<Out>() != kOtherType) {
    lambda.entry =
        ArrayLoops<Subject, std::remove_pointer_t<In>, std::remove_pointer_t<Out>>::kEntry;
  }
  return lambda;
}

// std::function's deduction guides find the signature; none is ever made.
template <class Subject>
using Signature = std::type_identity<decltype(std::function(std::declval<Subject>()))>;

}  // namespace embed

// `subject` takes `x` and returns its result, or takes `(in, out, n)`. Its types, the formats and
// the options are those of `castcheck check`. What cannot be checked fails, and says why.
template <class Subject>
testing::AssertionResult conforms(Subject subject, std::string_view from, std::string_view to,
                                  const Options& options = {}) {
  static_assert(
      requires { embed::lambda_of<Subject>(embed::Signature<Subject>{}); },
      "castcheck: the lambda must take (x) and return a result, or take (in, out, n); and its "
      "parameters must have types, not auto");
  embed::Lambda lambda = embed::lambda_of<Subject>(embed::Signature<Subject>{});
  lambda.compiler =
#ifndef __clang__
      "GCC "
#endif
      __VERSION__
#ifndef __OPTIMIZE__
      ", not optimised"
#endif
      ;
  embed::current_subject<Subject> = std::addressof(subject);
  const embed::Outcome outcome = embed::check_lambda(lambda, from, to, options);
  embed::current_subject<Subject> = nullptr;
  return testing::AssertionResult(outcome.passed) << '\n' << outcome.text;
}

}  // namespace castcheck
