/* What a built adapter offers to castcheck. This is C, because an adapter may be. It includes
 * nothing, because a subject's C file may have to define feature macros before any header. */
#pragma once

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming) */

/* The inputs of one call in a sorted pass. With their outputs they fit a 32 KiB data cache. */
enum { CASTCHECK_CHUNK = 4096 };

/* A result's type is described as its kind * CASTCHECK_KIND_SCALE + its size in bytes. */
enum { CASTCHECK_KIND_SCALE = 1 << 16 };
enum castcheck_kind {
  CASTCHECK_UNUSABLE,
  CASTCHECK_INTEGER, /* unsigned, or an array's element */
  CASTCHECK_SIGNED,
  CASTCHECK_BOOL,
  CASTCHECK_VALUE, /* float or double */
  CASTCHECK_OPAQUE /* any other trivially copyable type */
};

typedef void castcheck_convert(void* in, void* out, __SIZE_TYPE__ n);

struct castcheck_entry {
  int (*result_type)(void);
  castcheck_convert* convert;
  /* Calls the subject once for each input; on the CPU, never inlined. */
  castcheck_convert* convert_singly;
  /* May be null. Converts the CASTCHECK_CHUNK codes from `first` on, with no input array. */
  void (*enumerate)(__UINT32_TYPE__ first, void* out);
  /* Null on the CPU; else a castcheck::gpu::Kernels. */
  const void* kernels;
};

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */
