#include "harness/system/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <future>

#include "oracles/error.hpp"

namespace castcheck {
namespace {

using namespace std::chrono_literals;

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP};
constexpr std::array kCrashes{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
constexpr std::size_t kSubjectOutputLimit = 4096;
constexpr std::size_t kProgramOutputLimit = 32 << 20;

std::atomic<int> interrupt_signal = 0;

std::pair<FileDescriptor, FileDescriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", strerror(errno));
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

std::vector<char*> pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void catch_interrupts() {
  for (const int number : kInterrupts) {
    const auto previous = std::signal(number, [](int caught) { interrupt_signal = caught; });
    if (number == SIGHUP && previous == SIG_IGN) std::signal(number, SIG_IGN);  // Under nohup.
  }
  std::signal(SIGCHLD, SIG_DFL);     // Ignoring it is inherited, and would lose exit statuses.
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // So that a killed compiler's own children can be awaited.
}

void throw_if_interrupted() {
  if (interrupt_signal != 0) throw Interrupted{interrupt_signal};
}

Child::Child(pid_t pid, FileDescriptor pipe, std::size_t output_limit)
    : pid_(pid), pipe_(std::move(pipe)), output_limit_(output_limit) {}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      pipe_(std::move(other.pipe_)),
      output_limit_(other.output_limit_),
      output_(std::move(other.output_)),
      status_(other.status_) {}

Child Child::fork(const std::function<void()>& body) {
  auto [read_end, write_end] = make_pipe();
  const FileDescriptor null("/dev/null", O_RDWR);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t pid = ::fork();
  if (pid < 0) throw Error("cannot start a worker: {}", strerror(errno));
  setpgid(pid, 0);  // On both sides, so that neither can act before the group exists.
  if (pid != 0) return {pid, std::move(read_end), kSubjectOutputLimit};

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (const int number : kInterrupts) std::signal(number, SIG_DFL);
  // This may be a copy of a user's test program, whose crash and exit handlers must not run here:
  // they would write its buffered files a second time.
  for (const int number : kCrashes) std::signal(number, SIG_DFL);
  on_exit([](int status, void*) { _exit(status); }, nullptr);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(null.number(), STDIN_FILENO);
  dup2(null.number(), STDOUT_FILENO);
  dup2(write_end.number(), STDERR_FILENO);
  [&]() noexcept { body(); }();  // NOLINT(bugprone-exception-escape): never unwind into the caller.
  _exit(0);
}

Child Child::spawn(const std::vector<std::string>& command, std::vector<std::string> variables) {
  const std::size_t overrides = variables.size();
  for (char* const* inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view name(*inherited, strcspn(*inherited, "=") + 1);
    if (std::ranges::none_of(std::span(variables).first(overrides),
                             [&](const std::string& own) { return own.starts_with(name); })) {
      variables.emplace_back(*inherited);
    }
  }
  auto [read_end, write_end] = make_pipe();
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, write_end.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, write_end.number(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command[0].c_str(), &streams, &attributes,
                                 pointers(command).data(), pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw Error("cannot run '{}': {}", command[0], strerror(error));
  return {pid, std::move(read_end), kProgramOutputLimit};
}

// False when there is nothing to read for now.
bool Child::read_output() {
  std::array<char, 1 << 16> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t size = read(pipe_.number(), buffer.data(), buffer.size());
  if (size == 0) pipe_ = FileDescriptor();
  if (size <= 0) return false;
  output_.append(buffer.data(), size);
  if (output_.size() > 2 * output_limit_) output_.erase(0, output_.size() - output_limit_);
  return true;
}

void Child::wait_for_any(std::span<Child> children, std::chrono::milliseconds limit) {
  std::chrono::microseconds wait = limit;
  std::vector<pollfd> pipes;
  for (Child& child : children) {
    if (child.status_) continue;
    pipes.push_back({.fd = child.pipe_.number(), .events = POLLIN, .revents = 0});
    if (child.pipe_.number() >= 0) continue;
    // A pipe closes a moment before its process can be awaited.
    wait = std::min(wait, child.exit_wait_);
    child.exit_wait_ = 2 * wait;
  }
  const timespec timeout{wait / 1s, (wait % 1s) / 1ns};
  ppoll(pipes.data(), pipes.size(), &timeout, nullptr);
  throw_if_interrupted();
  for (Child& child : children) {
    if (child.status_) continue;
    child.read_output();
    siginfo_t ended{};
    // It fails for a child that has ended in a program that ignores SIGCHLD or reaps for itself.
    const bool is_gone = waitid(P_PID, child.pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0;
    if (is_gone || ended.si_pid != 0) child.stop();
  }
}

void Child::stop() {
  if (pid_ == 0 || status_) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  int status = 0;
  waitpid(pid_, &status, 0);
  status_ = status;
  while (waitpid(-pid_, nullptr, 0) > 0) {
  }
  read_output();  // One read empties a pipe.
}

std::string path_for_children(const FileDescriptor& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.number());
}

CommandResult run_command(const std::vector<std::string>& command,
                          std::vector<std::string> variables) {
  variables.emplace_back("LC_ALL=C");  // Its messages are parsed.
  Child child = Child::spawn(command, std::move(variables));
  while (!child.status()) Child::wait_for_any({&child, 1}, 50ms);
  return {child.status() == 0, child.output()};
}

void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) body(i);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < std::min<std::size_t>(count, jobs); ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& helper : helpers) helper.get();
}

unsigned available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                         : std::thread::hardware_concurrency();
}

}  // namespace castcheck
