// A subject that is an object in this program, not a built adapter: a Python function, or the way
// to a process that has one. A call costs it microseconds, and a new length may cost it a
// compilation. So it gets long calls, few short ones, and about a dozen lengths in all.
//
// Its functions run inside a worker. They throw Failed if the subject does not return, Error if it
// cannot be checked, and Interrupted to stop everything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "oracles/error.hpp"
#include "oracles/output.hpp"

namespace castcheck {

class Callback {
 public:
  // The inputs of a call in an exhaustive pass, unless long_call() says otherwise. With their
  // outputs they fit a 1 MiB cache.
  static constexpr std::size_t kLongCall = 1 << 17;
  // No other call reaches beyond this many words.
  static constexpr std::size_t kRoom = kLongCall;

  // Outputs, as words of the layout's size. They last until the worker's next call.
  struct Steps {
    const void* raws = nullptr;
    // If not empty, raws[k] is the output from index starts[k] up to the next. The first is 0.
    std::span<const std::int64_t> starts;
  };

  Callback() = default;
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  virtual ~Callback() = default;

  // Asked once, before any other function. Its bytes are 1, 2, 4 or 8.
  virtual Layout layout() = 0;
  // A worker's kRoom stored words of the source, at an aligned address.
  virtual void* inputs(unsigned worker) = 0;
  // Converts `length` of them from `offset` on, and may overwrite them. The outputs last until the
  // worker's next call.
  virtual const void* convert(unsigned worker, std::size_t offset, std::size_t length) = 0;

  // The same as inputs(), for the r of a stochastic subject that takes one.
  virtual std::uint32_t* random(unsigned /*worker*/) { throw Error("this subject takes no `r`"); }

  // A subject on a device overrides these two, to make its inputs and find its steps there.
  virtual std::size_t long_call() const { return kLongCall; }  // A power of two, 2^16 or more.
  // Converts the 32-bit words from `first` on.
  virtual Steps enumerate(unsigned worker, std::uint32_t first, std::size_t length);
};

}  // namespace castcheck
