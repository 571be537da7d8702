// Files and the environment. Failures throw Error with the path and the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace castcheck {

namespace fs = std::filesystem;

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(const fs::path& path, int flags);
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int number() const { return number_; }

 private:
  int number_;
};

void require_file(const fs::path& path, std::uintmax_t max_mib);
std::string read_file(const fs::path& path);
// Readers see the old file or the whole new one, never a part.
void write_file(const fs::path& path, std::string_view text);
using Writer = std::function<void(std::string_view)>;
void write_in_pieces(const fs::path& path, const std::function<void(const Writer&)>& produce);
// Creates the file's folder, and throws now if write_file() would fail later.
void require_writable(const fs::path& path);

std::string environment(const char* name);       // Empty if unset.
fs::path find_program(const std::string& name);  // On PATH; empty if there is none.

fs::path install_prefix();
fs::path data_folder();  // Manifests, and the headers that adapters include.

// The lines of /proc/cpuinfo that say what `-march=native` stands for.
const std::string& cpu_description();
std::string cpu_name();

}  // namespace castcheck
