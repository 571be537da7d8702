#include "harness/system/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "oracles/names.hpp"

namespace castcheck {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path) {
  throw Error("cannot {} '{}': {}", action, path.string(), std::strerror(errno));
}

// A pipe or a device is written in place; renaming over it would destroy it.
bool is_stream(const fs::path& path) { return fs::exists(path) && !fs::is_regular_file(path); }

}  // namespace

FileDescriptor::FileDescriptor(const fs::path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) fail("open", path);
}

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

void require_file(const fs::path& path, std::uintmax_t max_mib) {
  if (!fs::is_regular_file(path)) throw Error("no such file: '{}'", path.string());
  if (fs::file_size(path) > max_mib << 20)
    throw Error("'{}' is over {} MiB", path.string(), max_mib);
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) fail("read", path);
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

void write_file(const fs::path& path, std::string_view text) {
  write_in_pieces(path, [&](const Writer& write) { write(text); });
}

void write_in_pieces(const fs::path& path, const std::function<void(const Writer&)>& produce) {
  const bool in_place = is_stream(path);
  const fs::path target = in_place ? path : fs::weakly_canonical(path);
  const fs::path draft =
      in_place ? path : fs::path(fmt::format("{}.{}.tmp", target.string(), getpid()));
  try {
    std::ofstream file(draft, std::ios::binary);
    produce([&](std::string_view text) {
      if (!(file << text)) fail("write", path);
    });
    file.close();
    if (!file || (!in_place && std::rename(draft.c_str(), target.c_str()) != 0))
      fail("write", path);
  } catch (...) {
    if (!in_place) unlink(draft.c_str());
    throw;
  }
}

void require_writable(const fs::path& path) {
  if (fs::is_directory(path) || !path.has_filename()) {
    throw Error("cannot write '{}': it is a folder", path.string());
  }
  if (is_stream(path)) return;
  const fs::path folder = fs::weakly_canonical(fs::absolute(path)).parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("cannot create '{}': {}", folder.string(), error.message());
  if (access(folder.c_str(), W_OK) != 0) fail("write", path);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path find_program(const std::string& name) {
  const auto folders = name.find('/') == std::string::npos ? split(environment("PATH"), ':')
                                                           : std::vector<std::string>{""};
  for (const fs::path folder : folders) {
    const fs::path path = folder / name;
    if (access(path.c_str(), X_OK) == 0 && !fs::is_directory(path)) return fs::absolute(path);
  }
  return {};
}

fs::path install_prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path data_folder() {
  fs::path folder = install_prefix() / "share/castcheck";
  if (!fs::is_directory(folder)) {
    throw Error("'{}' is missing; install castcheck with `cmake --install`", folder.string());
  }
  return folder;
}

const std::string& cpu_description() {
  static const std::string kDescription = [] {
    std::string description;
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line) && !line.empty();) {
      for (const char* key : {"model", "cpu family", "flags", "Features", "CPU ", "isa"}) {
        if (line.starts_with(key)) description += line + '\n';
      }
    }
    return description;
  }();
  return kDescription;
}

std::string cpu_name() {
  for (const std::string& line : split(cpu_description(), '\n')) {
    if (line.starts_with("model name"))
      return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "unnamed CPU";
}

}  // namespace castcheck
