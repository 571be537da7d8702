#include "harness/python/server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "harness/system/workers.hpp"

namespace castcheck::python {
namespace {

using namespace std::chrono_literals;

void set_environment() {
  // There is a process for each core.
  for (const char* name :
       {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "NPROC"})
    setenv(name, "1", 1);
  // On a GPU, each process would claim most of its memory.
  setenv("JAX_PLATFORMS", "cpu", 0);
  setenv("JAX_CPU_ENABLE_ASYNC_DISPATCH", "0", 0);
  // Else glibc gives each call's arrays back to the system, and the next call faults them in anew.
  setenv("MALLOC_MMAP_THRESHOLD_", "33554432", 0);
  setenv("MALLOC_TRIM_THRESHOLD_", "268435456", 0);
}

}  // namespace

Server::Server(const Program& program, std::size_t memory_bytes)
    : memory_file_(memfd_create("castcheck", MFD_CLOEXEC)) {
  const auto require = [](bool succeeded) {
    if (!succeeded) throw Error("cannot start Python: {}", strerror(errno));
  };
  require(memory_file_.number() >= 0 &&
          ftruncate(memory_file_.number(), static_cast<off_t>(memory_bytes)) == 0);
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0);
  near_ = FileDescriptor(ends[0]);
  far_ = FileDescriptor(ends[1]);

  std::vector<std::string> command{program.interpreter, data_folder() / "python/_server.py",
                                   std::to_string(far_.number()),
                                   std::to_string(memory_file_.number()), program.file};
  command.insert(command.end(), program.imports.begin(), program.imports.end());
  keeper_.emplace(Child::fork([&] { keep(command); }));
  void* memory =
      mmap(nullptr, memory_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file_.number(), 0);
  require(memory != MAP_FAILED);
  memory_ = {static_cast<std::byte*>(memory), memory_bytes};
}

// Python dies with its keeper, and becomes this process's child. What it started is in its group.
Server::~Server() {
  keeper_.reset();
  if (const pid_t python = state_[0].python; python != 0) {
    kill(-python, SIGKILL);
    while (waitpid(-python, nullptr, 0) > 0) {
    }
  }
  munmap(memory_.data(), memory_.size());
}

void Server::keep(std::vector<std::string>& command) const {
  Child python = Child::fork([&] {
    setpgid(0, 0);
    state_[0].python = getpid();
    fcntl(far_.number(), F_SETFD, 0);
    fcntl(memory_file_.number(), F_SETFD, 0);
    set_environment();
    std::vector<char*> words;
    std::ranges::transform(command, std::back_inserter(words),
                           [](auto& word) { return word.data(); });
    words.push_back(nullptr);
    execv(words[0], words.data());
    std::perror(words[0]);
  });
  while (!python.status()) Child::wait_for_any({&python, 1}, 200ms);
  state_[0].python = 0;
  const std::string packet = nlohmann::json{{"ended", describe_end(python)}}.dump(
      -1, ' ', false, nlohmann::json::error_handler_t::replace);
  send(far_.number(), packet.data(), packet.size(), MSG_NOSIGNAL);
}

std::string_view Server::receive() {
  const ssize_t size = TEMP_FAILURE_RETRY(recv(near_.number(), packet_.data(), packet_.size(), 0));
  if (size <= 0) throw Error("cannot hear from Python: {}", strerror(errno));
  return {packet_.data(), static_cast<std::size_t>(size)};
}

// By ticks, so that time for which the whole run was suspended does not count.
std::optional<std::string> Server::receive_within(double seconds) {
  constexpr int kTicksInSecond = 20;
  for (std::int64_t tick = 0; static_cast<double>(tick) <= seconds * kTicksInSecond; ++tick) {
    throw_if_interrupted();
    pollfd socket{.fd = near_.number(), .events = POLLIN, .revents = 0};
    if (poll(&socket, 1, 1000 / kTicksInSecond) > 0) return std::string(receive());
  }
  return std::nullopt;
}

// The two take turns, and on one core the arrays stay in its cache. They are let go for one call
// now and then, so that the system can move them, and in the first calls, in which a library may
// start threads that would stay bound.
void Server::share_core() {
  constexpr std::uint64_t kFreeExchanges = 8;
  const auto bind = [&](const cpu_set_t& cores) {
    sched_setaffinity(0, sizeof cores, &cores);
    sched_setaffinity(state_[0].python, sizeof cores, &cores);
  };
  const auto now = std::chrono::steady_clock::now();
  if (exchanges_++ == 0) {
    sched_getaffinity(0, sizeof cores_, &cores_);
    bind(cores_);
  } else if (!shares_until_ && exchanges_ > kFreeExchanges) {
    cpu_set_t core{};
    CPU_SET(sched_getcpu(), &core);
    bind(core);
    shares_until_ = now + 20ms;
  } else if (shares_until_ && now > *shares_until_) {
    bind(cores_);
    shares_until_.reset();
  }
}

std::string_view Server::exchange(std::string_view request) {
  share_core();
  state_[0].is_busy = true;
  if (send(near_.number(), request.data(), request.size(), MSG_NOSIGNAL) < 0)
    throw Error("cannot send the expression to Python: {}", strerror(errno));
  const std::string_view reply = receive();
  state_[0].is_busy = false;
  return reply;
}

bool Server::is_idle() const { return !state_[0].is_busy && state_[0].python != 0; }

}  // namespace castcheck::python
