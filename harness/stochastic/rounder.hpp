// Calls a stochastic subject on batches, from inside a worker.
#pragma once

#include <memory>

#include "harness/engine/subject.hpp"
#include "harness/operations/calls.hpp"

namespace castcheck::stochastic {

// At most kBatch elements.
struct Batch {
  std::span<const std::uint64_t> codes;
  std::size_t
      each;  // Each code stands so often in a row. With 0, the codes count up from the first.
  std::size_t size;
  const std::uint32_t* random;  // One for each element.

  std::uint64_t code(std::size_t i) const { return each == 0 ? codes[0] + i : codes[i / each]; }
  // Writes the stored words of `count` elements from `first` on.
  void fill(const Format& from, std::size_t first, std::size_t count, void* words) const;
  // As Calls::note() takes an element.
  Operands operands(const Format& from, std::size_t i) const {
    return {from.word(code(i)), from.word(random[i])};
  }
};

// They last until the next call.
struct Results {
  Layout layout;
  const void* raws;
  std::optional<std::uint64_t>
      junk;  // What was there before the call, if the subject can leave it.
  bool overran = false;
};

class Rounder {
 public:
  Rounder() = default;
  Rounder(const Rounder&) = delete;
  Rounder& operator=(const Rounder&) = delete;
  virtual ~Rounder() = default;

  // Pass 0 has one call, and any other has one for each element.
  virtual Results round(Calls& calls, std::size_t pass, const Batch& batch) = 0;
};

// In C or C++, with the subject of each pass. Its adapter is a plain cast's, which reads r through
// a pointer.
std::unique_ptr<Rounder> compiled_rounder(std::vector<Subject> passes);
// In Python. It has only pass 0.
std::unique_ptr<Rounder> callback_rounder(const Subject& subject);

}  // namespace castcheck::stochastic
