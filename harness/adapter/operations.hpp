// The loops around an operation, in C++17. This comes before the subject's files, out of reach of
// their macros. A `Call` is a class whose `call(x, y)` holds the code under test.
#pragma once
#pragma GCC system_header

#include <type_traits>
#include <utility>

#include "harness/adapter/operation_abi.hpp"

namespace castcheck_operations {

template <std::size_t Bytes>
using Word = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
__attribute__((always_inline)) inline T from_word(std::uint64_t word) {
  return __builtin_bit_cast(T, static_cast<Word<sizeof(T)>>(word));
}

template <class T>
__attribute__((always_inline)) inline std::uint64_t to_word(const T& value) {
  return __builtin_bit_cast(Word<sizeof(T)>, value);
}

// A constructor or conversion that the type may lack. One whose body does not compile is an error.
// C++20 would fill an aggregate's first member with the number, which is no constructor.
template <class To, class From, class = void>
inline constexpr bool kConverts = false;
template <class To, class From>
inline constexpr bool
    kConverts<To, From, std::void_t<decltype(static_cast<To>(std::declval<From>()))>> =
        !std::is_aggregate_v<To>;

template <class To, class From, class Input>
__attribute__((always_inline)) inline To convert_if_possible(Input x) {
  if constexpr (kConverts<To, From>) {
    return static_cast<To>(__builtin_bit_cast(From, x));
  } else {
    __builtin_trap();
  }
}

template <class To, class From>
constexpr Entry conversion_entry() {
  return {kConverts<To, From> ? Presence::kPresent : Presence::kLacking, 0, 0, nullptr};
}

template <class Call, class T>
using ResultOf = std::decay_t<decltype(Call::call(std::declval<T&>(), std::declval<T&>()))>;

template <class Result>
inline constexpr int kValueBytes =
    std::is_same_v<Result, float> || std::is_same_v<Result, double> ? sizeof(Result) : 0;

template <class Call, class T>
void compare(const Row& row) {
  const auto* __restrict swept = static_cast<const Word<sizeof(T)>*>(row.swept);
  auto* __restrict outputs = static_cast<std::uint8_t*>(row.outputs);
  const std::uint64_t fixed = row.fixed;
  for (std::size_t i = row.begin, end = row.end; i < end; ++i) {
    T x = from_word<T>(fixed);
    T y = from_word<T>(swept[i]);
    outputs[i] = static_cast<bool>(Call::call(x, y));
  }
}

// `As` is bool or int for a classification, and void for a result in the type's own format.
template <class Call, class T, class As>
void apply(const Row& row) {
  const auto* __restrict swept = static_cast<const std::uint64_t*>(row.swept);
  auto* __restrict outputs = static_cast<std::uint64_t*>(row.outputs);
  for (std::size_t i = row.begin, end = row.end; i < end; ++i) {
    T x = from_word<T>(swept[i]);
    if constexpr (std::is_void_v<As>) {
      using Result = ResultOf<Call, T>;
      static_assert(kValueBytes<Result> != 0 || sizeof(Result) == sizeof(T),
                    "the result must be of the type's size, or a float or a double");
      outputs[i] = to_word<Result>(Call::call(x, x));
    } else {
      outputs[i] = static_cast<As>(Call::call(x, x));
    }
  }
}

template <class Call, class T, Presence presence>
constexpr Entry comparison_entry() {
  if constexpr (presence == Presence::kPresent) {
    return {presence, 0, 0, compare<Call, T>};
  } else {
    return {presence, 0, 0, nullptr};
  }
}

template <class Call, class T, Presence presence, class As = void>
constexpr Entry unary_entry() {
  if constexpr (presence == Presence::kPresent) {
    return {presence, std::is_void_v<As> ? kValueBytes<ResultOf<Call, T>> : 0, 0,
            apply<Call, T, As>};
  } else {
    return {presence, 0, 0, nullptr};
  }
}

// A name that both bases have is ambiguous here, whatever its kind or access.
template <class Limits, class Names>
struct Beside : std::conditional_t<std::is_final_v<Limits>, std::true_type, Limits>, Names {};

// Each `member` reads one from the class that its argument points to, and `name` only names it.
// Without `output`, this only tells whether the class has it.
template <class Limits, class Names, class As, class Member, class Name>
bool read_limit(Member member, Name, std::uint64_t* output) {
  static_assert(
      std::is_invocable_v<Member, Limits*> || std::is_invocable_v<Name, Beside<Limits, Names>*>,
      "numeric_limits has a member that is private, deleted, not static, or of the wrong kind");
  if constexpr (std::is_invocable_v<Member, Limits*>) {
    if (output == nullptr) return true;
    if constexpr (std::is_same_v<As, std::int64_t>) {
      *output = static_cast<As>(member(static_cast<Limits*>(nullptr)));
    } else {
      // Converting it to the type could round a wrong value to the right one.
      static_assert(std::is_same_v<std::invoke_result_t<Member, Limits*>, As>,
                    "a function of numeric_limits must return the type itself");
      *output = to_word(member(static_cast<Limits*>(nullptr)));
    }
  }
  return std::is_invocable_v<Member, Limits*>;
}

#define CASTCHECK_OF(name) std::remove_pointer_t<decltype(castcheck_class)>::name
#define CASTCHECK_LIMIT(Limits, Names, As, member, name, output)                  \
  castcheck_operations::read_limit<Limits, Names, As>(                            \
      [](auto* castcheck_class) -> std::decay_t<decltype(CASTCHECK_OF(member))> { \
        return CASTCHECK_OF(member);                                              \
      },                                                                          \
      [](auto* castcheck_class) -> std::void_t<decltype(&CASTCHECK_OF(name))> {}, output)

// The primary template of numeric_limits, in which all is zero. A specialisation that merely forgot
// is_specialized does not look like this.
template <class Limits, class = void>
inline constexpr bool kIsBlank = false;
template <class Limits>
inline constexpr bool kIsBlank<
    Limits, std::enable_if_t<!Limits::is_specialized && !Limits::is_signed && Limits::radix == 0 &&
                             Limits::digits == 0 && Limits::max_exponent == 0>> = true;

// Stands in for that template, whose functions compile only for a type with a default constructor.
struct Blank {};
template <>
inline constexpr bool kIsBlank<Blank> = true;
template <class Limits>
using OrBlank = std::conditional_t<kIsBlank<Limits>, Blank, Limits>;

// `read(index, output)` is read_limit() for the member at that index.
template <bool (&read)(std::uint64_t, std::uint64_t*)>
Entry limits_entry() {
  Entry entry{Presence::kPresent, 0, 0, [](const Row& row) {
                for (std::size_t i = row.begin; i < row.end; ++i) {
                  read(static_cast<const std::uint64_t*>(row.swept)[i],
                       static_cast<std::uint64_t*>(row.outputs) + i);
                }
              }};
  for (std::uint64_t index = 0; index < 64; ++index)
    entry.members |= std::uint64_t{read(index, nullptr)} << index;
  return entry;
}

// The `x` of a cast from a complex type. It can be bit-cast to std::complex and the like.
template <class Part>
struct Complex {
  Part re;
  Part im;
};

template <class Part>
__attribute__((always_inline)) inline void load(Part& x, std::uint64_t first, std::uint64_t) {
  x = from_word<Part>(first);
}
template <class Part>
__attribute__((always_inline)) inline void load(Complex<Part>& x, std::uint64_t first,
                                                std::uint64_t second) {
  x = {from_word<Part>(first), from_word<Part>(second)};
}

// `part_bytes` is the size of a complex target's parts, and 0 for a real target.
template <class Call, class Input, int part_bytes, bool by_value>
void convert(const Row& row) {
  const auto* __restrict swept = static_cast<const std::uint64_t*>(row.swept);
  auto* __restrict outputs = static_cast<std::uint64_t*>(row.outputs);
  std::uint64_t* __restrict imaginary = row.imaginary;
  const std::uint64_t fixed = row.fixed;
  const bool sweeps_real = row.swept_index == 0;
  const auto one = [&](std::size_t i) __attribute__((always_inline)) {
    Input x;
    load(x, sweeps_real ? swept[i] : fixed, sweeps_real ? fixed : swept[i]);
    const auto result = Call::call(x, x);
    if constexpr (by_value) {
      outputs[i] = static_cast<std::uint64_t>(result);
    } else if constexpr (part_bytes == 0) {
      outputs[i] = to_word(result);
    } else {
      const auto parts = __builtin_bit_cast(Complex<Word<part_bytes>>, result);
      outputs[i] = parts.re;
      imaginary[i] = parts.im;
    }
  };
  if (row.refused == nullptr) {
    for (std::size_t i = row.begin, end = row.end; i < end; ++i) one(i);
    return;
  }
  for (std::size_t i = row.begin; i < row.end; ++i) {
    row.refused[i] = 0;
#ifdef __cpp_exceptions
    try {
      one(i);
    } catch (...) {
      row.refused[i] = 1;
    }
#else
    one(i);
#endif
  }
}

// `bytes` is the size of a real target, or of each part of a complex one. `Integer` is
// the target's type if that is an integer, and else void.
template <class Call, class Input, int bytes, bool is_complex, class Integer>
constexpr Entry complex_entry() {
  using Result = ResultOf<Call, Input>;
  constexpr int value_bytes = kValueBytes<Result>;
  constexpr bool by_value = !std::is_void_v<Integer> && std::is_integral_v<Result> &&
                            sizeof(Result) <= 8 && !std::is_same_v<Result, Integer>;
  constexpr auto sign =
      std::is_signed_v<Result> ? Entry::Integer::kSigned : Entry::Integer::kUnsigned;
  static_assert(!is_complex || (value_bytes == 0 && sizeof(Result) == 2 * bytes),
                "the result must hold the real and the imaginary part, in the target's format");
  static_assert(is_complex || by_value || value_bytes != 0 || sizeof(Result) == bytes,
                "the result must be of the target's size, or a float or a double");
  return {Presence::kPresent, value_bytes, 0,
          convert<Call, Input, (is_complex ? bytes : 0), by_value>,
          by_value ? sign : Entry::Integer::kNone};
}

}  // namespace castcheck_operations
