// The oracle on arrays. Nothing is rounded here: the oracle is asked once for each stretch of
// inputs that an array reaches, and a table remembers its answer.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>

#include "oracles/oracle.hpp"

namespace castcheck::native {

class Memo {
 public:
  // It gives the stored words of `to`, or those of their values in `carrier`.
  Memo(const Format& from, const Format& to, const Rule& rule, std::optional<Format> carrier);

  int input_bytes() const { return from_.storage_bytes(); }
  int output_bytes() const { return carrier_.value_or(to_).storage_bytes(); }

  // Throws Error for an input that the rule refuses, or a word that is no code.
  void convert(const void* in, void* out, std::size_t size);

 private:
  std::uint64_t ask(std::uint64_t word) const;
  bool is_constant(std::uint64_t first, std::uint64_t last) const;
  std::uint64_t recall(std::uint64_t word);

  Format from_;
  Format to_;
  Rule rule_;
  std::optional<Format> carrier_;
  // A word's key is its bits from here up, and the lowest also says "or any below".
  int shift_ = 0;
  // Null if there would be too many keys. Pages cost memory only once they are touched.
  std::unique_ptr<void, decltype(&std::free)> table_{nullptr, std::free};
};

}  // namespace castcheck::native
