// The memory of a contiguous Python array, which stays in place while this lives.
#pragma once

#include <nanobind/nanobind.h>

namespace castcheck::native {

namespace nb = nanobind;

class Buffer {
 public:
  explicit Buffer(nb::handle array, int flags = PyBUF_SIMPLE) {
    if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  std::size_t count(std::size_t bytes) const { return view_.len / bytes; }
  // Raises unless it has just that many words of that size.
  char* words(std::size_t size, std::size_t bytes) const {
    if (static_cast<std::size_t>(view_.len) != size * bytes)
      throw nb::value_error("an array has another size than castcheck asked for");
    return static_cast<char*>(view_.buf);
  }

 private:
  Py_buffer view_{};
};

}  // namespace castcheck::native
