// Child processes. None outlives its Child object, nor does anything that it started.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace castcheck {

// Thrown by every wait after Ctrl-C or a request to terminate, so that destructors clean up.
struct Interrupted {
  int signal;
};
void catch_interrupts();
void throw_if_interrupted();

class Child {
 public:
  // Runs `body` in a copy of this process, which must have one thread. Its standard output is
  // discarded; output() has the end of its standard error.
  static Child fork(const std::function<void()>& body);
  // Runs a program. output() has both its streams. `variables` are NAME=value, and take priority.
  static Child spawn(const std::vector<std::string>& command, std::vector<std::string> variables);

  Child(Child&& other) noexcept;
  Child& operator=(Child&&) = delete;
  ~Child() { stop(); }

  // Returns when one of them has news, or after `limit`.
  static void wait_for_any(std::span<Child> children, std::chrono::milliseconds limit);
  void stop();

  const std::optional<int>& status() const { return status_; }  // As from waitpid, once it ended.
  const std::string& output() const { return output_; }

 private:
  Child(pid_t pid, FileDescriptor pipe, std::size_t output_limit);
  bool read_output();

  pid_t pid_;
  FileDescriptor pipe_;
  std::size_t output_limit_;
  std::string output_;
  std::optional<int> status_;
  std::chrono::microseconds exit_wait_{20};
};

// The path by which another process opens a file that this one holds.
std::string path_for_children(const FileDescriptor& file);

struct CommandResult {
  bool succeeded = false;
  std::string output;
};
CommandResult run_command(const std::vector<std::string>& command,
                          std::vector<std::string> variables = {});

// Calls body(0) to body(count - 1) on up to `jobs` threads, and joins them.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& body);
unsigned available_cores();

}  // namespace castcheck
