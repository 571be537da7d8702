// Runs Python expressions over arrays. A forked worker cannot import a library such as torch for
// itself in good time, so each has a Python process that outlives it, with which it shares memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/cast/python_program.hpp"
#include "harness/system/workers.hpp"
#include "oracles/format.hpp"
#include "reports/result.hpp"

namespace castcheck::python {

class Server;

// One process for each worker, started when it is first needed and again after a crash or a hang.
// None outlives this object.
class Servers {
 public:
  explicit Servers(Program program);
  ~Servers();

  const Program& program() const { return program_; }
  // The pool, made to start its workers' processes first. Its run() throws Error if the program
  // does not load.
  WorkerPool serving(WorkerPool pool);

  // Starts so many processes, and does not wait for them.
  void launch(unsigned count);
  // These two wait for one.
  BuildInfo build();      // The interpreter, and the versions of the libraries that it loaded.
  std::string sources();  // A hash of the user's own modules.

 private:
  friend class Function;
  struct Slot {
    std::unique_ptr<Server> server;
    bool has_loaded = false;
  };

  void start(unsigned count);
  void await_loading(Server& server);

  Program program_;
  std::vector<Slot> slots_;
  double loading_seconds_ = 120;
  std::string failure_;  // A program that did not load is not tried again.
  std::string versions_;
  std::string sources_;
};

using Shape = std::vector<std::size_t>;

// An argument has the type float32, float64, bool or an integer's; else it holds unsigned codes.
struct Parameter {
  std::string name;
  Format format;
};

std::string dtype_of(const Format& format);  // As NumPy names it.
// From the kind and size of a NumPy type to its description in adapter/abi.h.
int type_of(const std::string& kind, int bytes);

struct Signature {
  std::string code;  // An expression. With several results, it gives a tuple.
  Tensors tensors = Tensors::kNumpy;
  std::vector<Parameter> parameters;
  std::vector<Format> results;
};

// C-contiguous. A result in its format's own narrow type has become unsigned codes.
struct Array {
  int type = 0;  // As adapter/abi.h describes it: CASTCHECK_INTEGER, _SIGNED, _BOOL or _VALUE.
  Shape shape;
  std::span<std::byte> bytes;
};

// Only a worker of a serving() pool may make one. It does not beat for the worker.
class Function {
 public:
  static constexpr std::size_t kRoom = 1 << 26;  // Bytes, for each argument and each result.
  static constexpr std::size_t kMostArrays = 8;  // Of both kinds together.

  Function(const Servers& servers, unsigned worker, Signature signature);

  // Where to write an argument, before every call: the subject may overwrite it. Page-aligned.
  std::span<std::byte> argument(std::size_t index) const;

  // Each argument has a shape, and starts `offset` elements in. The results last until the next
  // call; checking their shapes and types is left to the caller. Throws Failed for the subject's
  // exception or crash, and Error for a result that is no usable array.
  const std::vector<Array>& call(const std::vector<Shape>& shapes, std::size_t offset = 0);

 private:
  std::string request() const;
  void read(std::string_view reply);

  Server& server_;
  Signature signature_;
  // Most calls repeat the one before, and then nothing is written or parsed anew.
  std::vector<Shape> shapes_;
  std::size_t offset_ = 0;
  std::string request_;
  std::string reply_;
  std::vector<Array> results_;
};

}  // namespace castcheck::python
