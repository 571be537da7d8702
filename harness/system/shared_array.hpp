// A zeroed array that a process shares with the workers it forks. Pages cost memory only once they
// are touched. A fence on either side turns a subject's runaway write into a crash.
#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include "oracles/error.hpp"

namespace castcheck {

template <class T>
class SharedArray : public std::span<T> {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  explicit SharedArray(std::size_t size) : std::span<T>(allocate(size), size) {}
  SharedArray(const SharedArray&) = delete;
  SharedArray& operator=(const SharedArray&) = delete;
  ~SharedArray() {
    munmap(reinterpret_cast<char*>(this->data()) - kFence, this->size_bytes() + (2 * kFence));
  }

 private:
  static constexpr std::size_t kFence = 1 << 16;  // A whole number of pages.

  static T* allocate(std::size_t size) {
    const std::size_t bytes = size * sizeof(T);
    void* fenced = mmap(nullptr, bytes + (2 * kFence), PROT_NONE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fenced == MAP_FAILED ||
        mprotect(static_cast<char*>(fenced) + kFence, bytes, PROT_READ | PROT_WRITE) != 0) {
      throw Error("cannot allocate {} bytes: {}", bytes, std::strerror(errno));
    }
    return reinterpret_cast<T*>(static_cast<char*>(fenced) + kFence);
  }
};

}  // namespace castcheck
