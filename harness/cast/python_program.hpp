// What a Python subject is made of.
#pragma once

#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "oracles/names.hpp"

namespace castcheck::python {

// The library whose arrays a subject takes.
enum class Tensors : std::uint8_t { kNumpy, kTorch, kJax };
inline constexpr Names<Tensors, 3> kTensorsNames{"tensors", {"numpy", "torch", "jax"}};

// What a process loads. An expression sees the file's names, the imports, and NumPy as `np`.
struct Program {
  std::string interpreter;  // Empty for the user's.
  fs::path file;            // Absolute; may be empty.
  std::vector<std::string> imports;

  bool operator==(const Program&) const = default;
};

inline bool is_python_file(const fs::path& file) {
  return lower_case(file.extension().string()) == ".py";
}

}  // namespace castcheck::python
