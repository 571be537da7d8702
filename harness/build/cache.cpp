#include "harness/build/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <regex>
#include <thread>

#include "harness/build/compiler_log.hpp"
#include "harness/system/process.hpp"
#include "oracles/names.hpp"

namespace castcheck {
namespace {

using namespace std::chrono_literals;
using Record = nlohmann::json;
using Time = std::chrono::nanoseconds;
using Words = std::vector<std::string>;

// Some file systems keep time this coarsely, so younger files are also told apart by content.
constexpr Time kCoarsestTimestamp = 2s;

fs::path cache_folder() {
  if (const auto own = environment("CASTCHECK_CACHE"); !own.empty()) return fs::absolute(own);
  if (const auto xdg = environment("XDG_CACHE_HOME"); !xdg.empty()) {
    return fs::absolute(xdg) / "castcheck";
  }
  if (const auto home = environment("HOME"); !home.empty()) {
    return fs::absolute(home) / ".cache/castcheck";
  }
  throw Error("there is no home folder for the build cache; set CASTCHECK_CACHE");
}

std::string hash_text(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

struct Stamp {
  std::string text;  // Empty for a missing file.
  Time changed{};
};

Stamp stamp(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return {};
  if (!S_ISREG(file.st_mode)) return {fs::canonical(path)};  // A link to a folder can be moved.
  const Time changed = std::chrono::seconds(file.st_ctim.tv_sec) + Time(file.st_ctim.tv_nsec);
  return {
      fmt::format("{}:{}:{}:{}", file.st_ino, file.st_size, file.st_mtim.tv_sec, changed.count()),
      changed};
}

std::string key_of(const Recipe& recipe) {
  std::string key = recipe.source + cpu_description();
  for (const auto* words : {&recipe.compiler, &recipe.before, &recipe.after}) {
    for (const std::string& word : *words) key += word + '\0';
  }
  for (const Words& object : recipe.objects) key += fmt::format("{}\n", fmt::join(object, "\n"));
  for (const char* name :
       {"PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH",
        "LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS", "ROCM_PATH",
        "HIP_PATH", "HIP_CLANG_PATH", "HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND",
        "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    key += environment(name) + '\0';
  }
  return key;
}

// Files that the command names but the log may not: wrappers, and response files.
std::set<std::string> named_files(const Recipe& recipe) {
  std::set<std::string> files;
  for (const std::string& word : recipe.compiler) files.insert(find_program(word).string());
  for (const std::string& word : recipe.after) {
    if (!word.starts_with('-')) files.insert(word.substr(word.starts_with('@') ? 1 : 0));
  }
  return files;
}

std::string version_banner(Words compiler) {
  compiler.emplace_back("--version");
  return run_command(compiler).output;
}

std::string version_line(const std::string& banner) {
  static const std::regex kNumber(R"(\d\.\d)");
  for (const std::string& line : split(banner, '\n')) {
    if (std::regex_search(line, kNumber)) return line;
  }
  return "unknown";
}

// One build's folder, locked for as long as this lives.
class Entry {
 public:
  explicit Entry(const Recipe& recipe)
      : recipe_(recipe), key_(key_of(recipe)), folder_(cache_folder() / hash_text(key_)) {
    std::error_code error;
    fs::create_directories(folder_, error);
    if (error) {
      throw Error("cannot create the build cache '{}': {}; set CASTCHECK_CACHE", folder_.string(),
                  error.message());
    }
    lock_ = FileDescriptor(folder_ / "lock", O_RDWR | O_CREAT);
    while (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) {
        throw Error("cannot lock '{}': {}; set CASTCHECK_CACHE", folder_.string(), strerror(errno));
      }
      throw_if_interrupted();
      std::this_thread::sleep_for(5ms);
    }
  }

  std::optional<Built> reuse() const {
    if (!fs::exists(record_path())) return std::nullopt;
    try {
      const Record record = Record::from_cbor(read_file(record_path()));
      if (record.at("key") != key_) return std::nullopt;
      for (const auto& [path, text] : record.at("stamps").items()) {
        if (text != stamp(path).text) return std::nullopt;
      }
      for (const auto& [path, hash] : record.at("hashes").items()) {
        if (hash != hash_text(read_file(path))) return std::nullopt;
      }
      Built built = open(record.at("compiler_version"), record.at("error"));
      built.puns = record.at("puns");
      for (const auto& [path, text] : record.at("stamps").items()) {
        if (!is_own(path)) built.paths.push_back(path);
      }
      return built;
    } catch (const Record::exception&) {
      return std::nullopt;  // A damaged record.
    }
  }

  Built rebuild() const {
    for (const fs::path& old : {record_path(), library_path()}) fs::remove(old);
    const std::string banner = version_banner(recipe_.compiler);
    const Time started = std::chrono::system_clock::now().time_since_epoch();
    const auto [succeeded, log] =
        compile(banner.find("Free Software Foundation") != std::string::npos);

    Built built = open(version_line(banner), succeeded ? "" : first_error(log));
    built.puns = pun_locations(log);
    std::set<std::string> paths = deciding_paths(log);
    paths.merge(named_files(recipe_));
    std::erase_if(paths, [&](const std::string& path) { return is_own(path); });
    built.paths.assign(paths.begin(), paths.end());
    // Without its list of files, or after trouble such as a full disk, a build must be tried again.
    static const std::regex kSourceFault(R"(:\d+:\d+: error: |undefined reference)");
    const bool lists_files = paths.contains(data_folder() / "include/harness/adapter/abi.h");
    if (lists_files && (succeeded || std::regex_search(built.error, kSourceFault))) {
      remember(built, started);
    }
    return built;
  }

 private:
  CommandResult compile(bool is_gcc) const {
    const fs::path scratch = folder_ / "scratch";
    fs::remove_all(scratch);
    fs::create_directory(scratch);
    CommandResult all{.succeeded = true};
    const auto run = [&](const Words& arguments, const fs::path& output) {
      Words command = recipe_.compiler;
      command.insert(command.end(), arguments.begin(), arguments.end());
      // GCC would list a system header by where its link leads, and hide a change to the link.
      if (is_gcc) command.emplace_back("-fno-canonical-system-headers");
      command.insert(command.end(), {"-o", output});
      const CommandResult step = run_command(command, {"TMPDIR=" + scratch.string()});
      all = {all.succeeded && step.succeeded, all.output + step.output};
    };

    Words arguments = recipe_.before;
    write_file(arguments.emplace_back(folder_ / "adapter.cpp"), recipe_.source);
    for (const Words& object : recipe_.objects) {
      const fs::path path = scratch / fmt::format("{}.o", arguments.size());
      run(object, path);
      arguments.insert(arguments.end(), {"-x", "none", path});
    }
    arguments.insert(arguments.end(), recipe_.after.begin(), recipe_.after.end());
    if (all.succeeded) run(arguments, library_path());
    fs::remove_all(scratch);
    return all;
  }

  bool is_own(const std::string& path) const { return path.starts_with(folder_.string()); }
  fs::path record_path() const { return folder_ / "record.cbor"; }
  fs::path library_path() const { return folder_ / "adapter.so"; }

  Built open(std::string version, std::string error) const {
    auto library =
        error.empty() ? std::make_shared<FileDescriptor>(library_path(), O_RDONLY) : nullptr;
    return {std::move(library), std::move(version), std::move(error)};
  }

  void remember(const Built& built, Time started) const {
    Record stamps{{library_path().string(), stamp(library_path()).text}};
    Record hashes = Record::object();
    for (const std::string& path : built.paths) {
      const Stamp now = stamp(path);
      if (now.changed > started) return;  // The compiler may have read the file as it was before.
      if (now.changed > started - kCoarsestTimestamp) hashes[path] = hash_text(read_file(path));
      stamps[path] = now.text;
    }
    // CBOR, since paths need not be UTF-8.
    std::string bytes;
    Record::to_cbor({{"key", key_},
                     {"compiler_version", built.compiler_version},
                     {"error", built.error},
                     {"puns", built.puns},
                     {"stamps", stamps},
                     {"hashes", hashes}},
                    bytes);
    write_file(record_path(), bytes);
  }

  const Recipe& recipe_;
  std::string key_;
  fs::path folder_;
  FileDescriptor lock_;
};

}  // namespace

std::string Built::sources_hash() const {
  // The linker does not name the libraries that others bring in; ldd does, as "NAME => PATH
  // (ADDRESS)".
  Words files = paths;
  const std::string loaded = run_command({"ldd", path_for_children(*library)}).output;
  for (const std::string& line : split(loaded, '\n')) {
    const std::size_t start = line.find("=> /");
    if (start != std::string::npos)
      files.push_back(line.substr(start + 3, line.rfind(" (") - start - 3));
  }
  std::set<std::string> hashes;
  for (const std::string& path : files) {
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) hashes.insert(hash_text(read_file(path)));
  }
  return hash_text(fmt::format("{}", fmt::join(hashes, "")));
}

Built build(const Recipe& recipe) {
  const Entry entry(recipe);
  std::optional<Built> built = entry.reuse();
  return built ? *std::move(built) : entry.rebuild();
}

std::string compiler_version(const Words& compiler) {
  return version_line(version_banner(compiler));
}

}  // namespace castcheck
