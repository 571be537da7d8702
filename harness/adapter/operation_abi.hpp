// What a built adapter offers to castcheck for an operation: anything but a cast between reals.
#pragma once

#include <cstddef>
#include <cstdint>

namespace castcheck_operations {

// One operand, or one part of a complex number, is swept, and any other is fixed.
struct Row {
  std::uint64_t fixed;  // A stored word.
  int swept_index;      // 0 for the first operand or the real part, else 1.
  // A comparison takes words of its type's size, and gives bytes. The others take and give 64-bit
  // words.
  const void* swept;
  void* outputs;
  std::uint64_t* imaginary;  // Of a complex result.
  std::uint8_t* refused;     // Null unless the subject may throw.
  std::size_t begin;         // The elements to compute.
  std::size_t end;
};

enum class Presence : std::uint8_t {
  kPresent,
  kLacking,
  kUncallable,  // Something is declared, but the call is ambiguous, deleted or private.
};

struct Entry {
  Presence presence;
  int value_bytes;        // Where a float or a double stands for a code, its size; else 0.
  std::uint64_t members;  // For limits, a bit for each member that the class has.
  void (*run)(const Row&);
  // The result is some other integer than the target, extended to 64 bits.
  enum class Integer : std::uint8_t { kNone, kUnsigned, kSigned } integer = Integer::kNone;
};

}  // namespace castcheck_operations
