// One process that runs python/castcheck/_server.py. Arrays lie in shared memory, and requests and
// replies are packets of JSON. Its first packet says that it has loaded, or why not.
//
// Whichever process asks, only the parent of a process can learn how it ended. So a keeper stands
// between: it reads what Python prints, and sends a last packet, {"ended": how}.
#pragma once

#include <sched.h>

#include <atomic>
#include <optional>
#include <span>
#include <string>

#include "harness/cast/python_program.hpp"
#include "harness/system/process.hpp"
#include "harness/system/shared_array.hpp"

namespace castcheck::python {

class Server {
 public:
  // Does not wait for it to load. The program's interpreter must be set.
  Server(const Program& program, std::size_t memory_bytes);
  ~Server();

  std::span<std::byte> memory() const { return memory_; }

  // The next packet, if one comes in time. Throws Interrupted.
  std::optional<std::string> receive_within(double seconds);
  // Waits for as long as it takes. The reply lasts until the next.
  std::string_view exchange(std::string_view request);

  // False once it has ended, or a worker has given up on its reply.
  bool is_idle() const;

 private:
  struct State {
    std::atomic<pid_t> python;
    std::atomic<bool> is_busy;
  };

  void keep(std::vector<std::string>& command) const;
  std::string_view receive();
  void share_core();

  FileDescriptor near_;
  FileDescriptor far_;  // It stays open here, as closing it could lose the keeper's packet.
  FileDescriptor memory_file_;
  std::span<std::byte> memory_;
  SharedArray<State> state_{1};
  std::string packet_ = std::string(1 << 13, '\0');
  std::optional<Child> keeper_;

  // Each worker starts with these as they are here.
  std::uint64_t exchanges_ = 0;
  std::optional<std::chrono::steady_clock::time_point> shares_until_;
  cpu_set_t cores_{};
};

}  // namespace castcheck::python
