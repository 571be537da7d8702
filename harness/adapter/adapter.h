/* The loops around a subject, in the common part of C and C++. Every adapter compiles this file, so
 * it includes next to nothing. It comes before the subject's files, out of reach of their macros.
 * Each macro takes a prefix `P` for the names of one cast.
 *
 * For an expression, the adapter defines
 *   int  P##type(Input x)                       its result's type, without running it
 *   void P##one(Input x, char* out, size_t i)   stores its result as element i
 * for one lane of a packed form, in place of the second,
 *   void P##among(const Input* in, size_t n, size_t i, char* out, size_t slot)
 *                                               stores the result for in[i] as element `slot`
 * and for an array function
 *   void P##array(Input* in, Output* out, size_t n)
 *
 * The _LOOPS macros export nothing, so they can also stand in a C++ class. */
#pragma once
#pragma GCC system_header

#include "harness/adapter/abi.h"

#ifdef __cplusplus
#include <cstdint>
#include <type_traits>

template <class T, bool = std::is_enum<T>::value>
struct castcheck_is_signed : std::is_signed<T> {};
template <class T>
struct castcheck_is_signed<T, true> : std::is_signed<typename std::underlying_type<T>::type> {};

template <class Result>
struct castcheck_type {
  using T = typename std::remove_cv<typename std::remove_reference<Result>::type>::type;
  static constexpr int castcheck_value =
      sizeof(T) +
      CASTCHECK_KIND_SCALE *
          (std::is_same<T, bool>::value ? CASTCHECK_BOOL
           : std::is_pointer<T>::value  ? CASTCHECK_UNUSABLE
           : std::is_integral<T>::value || std::is_enum<T>::value
               ? (castcheck_is_signed<T>::value ? CASTCHECK_SIGNED : CASTCHECK_INTEGER)
           : std::is_floating_point<T>::value && sizeof(T) >= sizeof(float)   ? CASTCHECK_VALUE
           : std::is_trivially_copyable<T>::value && !std::is_array<T>::value ? CASTCHECK_OPAQUE
                                                                              : CASTCHECK_UNUSABLE);
};
#define CASTCHECK_TYPE(T) castcheck_type<T>::castcheck_value
#define CASTCHECK_AUTO auto
#define CASTCHECK_ASSERT static_assert
#define CASTCHECK_LINKAGE extern "C"
#else
/* GCC's type classes: 1 to 3 are integers, 5 pointers, 8 floating types. */
#define CASTCHECK_CLASS(T) __builtin_classify_type(*(T*)0)
#define CASTCHECK_IS(T, U) __builtin_types_compatible_p(T, U)
#define CASTCHECK_IS_SIGNED(T)                                                       \
  (CASTCHECK_IS(T, signed char) || CASTCHECK_IS(T, short) || CASTCHECK_IS(T, int) || \
   CASTCHECK_IS(T, long) || CASTCHECK_IS(T, long long) || (CASTCHECK_IS(T, char) && (char)-1 < 0))
#define CASTCHECK_TYPE(T)                                                               \
  (int)(sizeof(T) +                                                                     \
        CASTCHECK_KIND_SCALE * (CASTCHECK_IS(T, _Bool)    ? CASTCHECK_BOOL              \
                                : CASTCHECK_CLASS(T) == 5 ? CASTCHECK_UNUSABLE          \
                                : CASTCHECK_IS_SIGNED(T)  ? CASTCHECK_SIGNED            \
                                : CASTCHECK_CLASS(T) <= 3 ? CASTCHECK_INTEGER           \
                                : CASTCHECK_CLASS(T) == 8 && sizeof(T) >= sizeof(float) \
                                    ? CASTCHECK_VALUE                                   \
                                    : CASTCHECK_OPAQUE))
#define CASTCHECK_AUTO __auto_type
#define CASTCHECK_ASSERT _Static_assert
#define CASTCHECK_LINKAGE
#endif

#define CASTCHECK_EXPORT CASTCHECK_LINKAGE __attribute__((visibility("default")))

#define CASTCHECK_ENTRY(P, ...)                                       \
  CASTCHECK_EXPORT const struct castcheck_entry* P##entry(void) {     \
    static const struct castcheck_entry castcheck_it = {__VA_ARGS__}; \
    return &castcheck_it;                                             \
  }

/* Where a stochastic subject's random values are, one for each input of the call. */
#define CASTCHECK_RANDOM(P)         \
  static const uint32_t* P##values; \
  CASTCHECK_EXPORT const uint32_t** P##entry_random(void) { return &P##values; }

/* A volatile pointer keeps the subject from being inlined into the loop. */
#define CASTCHECK_SINGLY(P, function, ...)                                             \
  static void P##singly(void* castcheck_in, void* castcheck_out, size_t castcheck_n) { \
    __typeof__(&function) volatile castcheck_opaque = function;                        \
    __typeof__(&function) castcheck_call = castcheck_opaque;                           \
    size_t castcheck_i;                                                                \
    for (castcheck_i = 0; castcheck_i < castcheck_n; ++castcheck_i) {                  \
      castcheck_call(__VA_ARGS__);                                                     \
    }                                                                                  \
  }

#define CASTCHECK_ARRAY_LOOPS(P, Input, Output)                                         \
  static int P##result(void) {                                                          \
    return (int)CASTCHECK_INTEGER * CASTCHECK_KIND_SCALE + sizeof(Output);              \
  }                                                                                     \
  static void P##convert(void* castcheck_in, void* castcheck_out, size_t castcheck_n) { \
    P##array((Input*)castcheck_in, (Output*)castcheck_out, castcheck_n);                \
  }                                                                                     \
  CASTCHECK_SINGLY(P, P##array, (Input*)castcheck_in + castcheck_i,                     \
                   (Output*)castcheck_out + castcheck_i, 1)

#define CASTCHECK_ARRAY(P, Input, Output) \
  CASTCHECK_ARRAY_LOOPS(P, Input, Output) \
  CASTCHECK_ENTRY(P, P##result, P##convert, P##singly, 0, 0)

/* `enumerate` makes its inputs in registers, which is why a sweep can beat a plain loop. */
#define CASTCHECK_EXPRESSION_LOOPS(P, Input, Word)                                          \
  static int P##result(void) { return P##type(0); }                                         \
  static void P##convert(void* __restrict castcheck_in, void* __restrict castcheck_out,     \
                         size_t castcheck_n) {                                              \
    size_t castcheck_i;                                                                     \
    for (castcheck_i = 0; castcheck_i < castcheck_n; ++castcheck_i) {                       \
      P##one(((Input*)castcheck_in)[castcheck_i], (char*)castcheck_out, castcheck_i);       \
    }                                                                                       \
  }                                                                                         \
  static void P##enumerate(uint32_t castcheck_first, void* __restrict castcheck_out) {      \
    Word castcheck_word = (Word)castcheck_first;                                            \
    size_t castcheck_i;                                                                     \
    for (castcheck_i = 0; castcheck_i < CASTCHECK_CHUNK; ++castcheck_i, ++castcheck_word) { \
      Input castcheck_x;                                                                    \
      __builtin_memcpy(&castcheck_x, &castcheck_word, sizeof castcheck_x);                  \
      P##one(castcheck_x, (char*)castcheck_out, castcheck_i);                               \
    }                                                                                       \
  }                                                                                         \
  CASTCHECK_SINGLY(P, P##one, ((Input*)castcheck_in)[castcheck_i], (char*)castcheck_out,    \
                   castcheck_i)

#define CASTCHECK_EXPRESSION(P, Input, Word, padding_bits) \
  CASTCHECK_EXPRESSION_LOOPS(P, Input, Word)               \
  CASTCHECK_ENTRY(P, P##result, P##convert, P##singly, sizeof(Word) == 4 ? P##enumerate : 0, 0)

/* Fills the lanes `x` from an aligned group of `in`, so that in[i] lies in the given lane. */
#define CASTCHECK_GATHER(x, lanes, lane, in, n, i)                           \
  for (castcheck_j = 0; castcheck_j < lanes; ++castcheck_j) {                \
    const size_t castcheck_at = i ^ castcheck_j ^ lane;                      \
    x[castcheck_j] = in[castcheck_at < n ? castcheck_at : castcheck_at % n]; \
  }

/* Stores one lane of `result` as 64 bits. The last lane also gets any bits above it, as strays. */
#define CASTCHECK_STORE_LANE(result, lanes, lane, bits, is_signed, out, slot)              \
  {                                                                                        \
    CASTCHECK_ASSERT(8 * sizeof result == lanes * bits ||                                  \
                         (8 * sizeof result > lanes * bits && sizeof result <= 8),         \
                     "the result must hold " #lanes " lanes of " #bits " bits");           \
    const uint64_t castcheck_mask = ~(uint64_t)0 >> (64 - bits);                           \
    uint64_t castcheck_words[lanes] = {0};                                                 \
    uint64_t castcheck_lane;                                                               \
    __builtin_memcpy(castcheck_words, (const void*)&result, sizeof result);                \
    castcheck_lane = castcheck_words[lane * bits / 64] >> (lane * bits % 64);              \
    if (lane + 1 < lanes) castcheck_lane &= castcheck_mask;                                \
    if (is_signed && castcheck_lane >> (bits - 1) == 1) castcheck_lane |= ~castcheck_mask; \
    __builtin_memcpy(out + slot * 8, &castcheck_lane, 8);                                  \
  }

#define CASTCHECK_PACKED(P, Input, Word, padding_bits)                                             \
  static int P##result(void) { return P##type(0); }                                                \
  static void P##convert(void* castcheck_in, void* castcheck_out, size_t castcheck_n) {            \
    size_t castcheck_i;                                                                            \
    for (castcheck_i = 0; castcheck_i < castcheck_n; ++castcheck_i) {                              \
      P##among((Input*)castcheck_in, castcheck_n, castcheck_i, (char*)castcheck_out, castcheck_i); \
    }                                                                                              \
  }                                                                                                \
  CASTCHECK_SINGLY(P, P##among, (Input*)castcheck_in + castcheck_i, 1, 0, (char*)castcheck_out,    \
                   castcheck_i)                                                                    \
  CASTCHECK_ENTRY(P, P##result, P##convert, P##singly, 0, 0)

#define CASTCHECK_DEVICE_PACKED(P, InputType, WordType, padding_bits)                             \
  struct P##subject {                                                                             \
    using Input = InputType;                                                                      \
    using Word = WordType;                                                                        \
    static constexpr int kPaddingBits = padding_bits;                                             \
    __device__ static auto result() { return P##typed(0); }                                       \
    __device__ static int type() { return P##type(0); }                                           \
    __device__ __forceinline__ static void one(const Input* castcheck_in, size_t castcheck_n,     \
                                               size_t castcheck_i, char* castcheck_out,           \
                                               size_t castcheck_slot) {                           \
      P##among(castcheck_in, castcheck_n, castcheck_i, castcheck_out, castcheck_slot);            \
    }                                                                                             \
  };                                                                                              \
  using P##launcher = castcheck::gpu::Launcher<P##subject, CASTCHECK_KIND_SCALE>;                 \
  CASTCHECK_ENTRY(P, P##launcher::result_type, P##launcher::convert, P##launcher::convert_singly, \
                  0, P##launcher::kernels())

#define CASTCHECK_DEVICE_EXPRESSION(P, Input, Word, padding_bits)                          \
  __device__ __forceinline__ static void P##among(const Input* castcheck_in, size_t,       \
                                                  size_t castcheck_i, char* castcheck_out, \
                                                  size_t castcheck_slot) {                 \
    P##one(castcheck_in[castcheck_i], castcheck_out, castcheck_slot);                      \
  }                                                                                        \
  CASTCHECK_DEVICE_PACKED(P, Input, Word, padding_bits)
