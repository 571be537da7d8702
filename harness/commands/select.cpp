#include "harness/commands/select.hpp"

#include <algorithm>

#include "harness/build/compile_commands.hpp"
#include "harness/build/flags.hpp"
#include "reports/read_report.hpp"

namespace castcheck {
namespace {

constexpr std::uintmax_t kMaxBaselineMib = 16;
constexpr std::size_t kSuggestions = 8;
constexpr std::uintmax_t kMaxReportMib = 256;

std::size_t shared_start(std::string_view a, std::string_view b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

Library find(const Manifest& manifest, const std::vector<std::string>& flags, bool required) {
  Library library = find_library(manifest, flags);
  if (!library.info.found && required && !manifest.modules.empty()) {
    throw Error(
        "{} was not found. To get it: {}\n  To point to a copy, activate its environment or set "
        "CASTCHECK_PYTHON.",
        manifest.name, library.info.get);
  }
  if (!library.info.found && required) {
    throw Error(
        "{} was not found. To get it: {}\n  To point to a copy, add its prefix or include folder "
        "to "
        "CASTCHECK_PATH.",
        manifest.name, library.info.get);
  }
  return library;
}

// Gives each cast its project's build, and the command that checks it.
void complete(std::vector<Cast>& casts, const Arguments& arguments, const fs::path& manifest) {
  build_as_project(casts);
  const std::vector<std::string> start = command_words(arguments, "check");
  for (Cast& cast : casts) {
    cast.command = start;
    cast.command.push_back(manifest.empty() ? cast.id()
                                            : fmt::format("{}:{}", manifest.string(), cast.id()));
    cast.command_flags = arguments.flags;
  }
}

}  // namespace

bool is_manifest(const std::string& path) { return lower_case(path).ends_with(".toml"); }

// An id can hold a colon too, in a custom format.
Reference parse_reference(const std::string& text) {
  for (std::size_t colon = text.find(':');; colon = text.find(':', colon + 1)) {
    const std::string file = text.substr(0, colon);
    std::error_code ignored;
    const fs::file_status status = fs::status(file, ignored);
    const std::string id = colon == std::string::npos ? "" : text.substr(colon + 1);
    // The folder that a sweep wrote stands for its report.
    if (const fs::path report = fs::path(file) / "report.json";
        !file.empty() && fs::exists(report, ignored))
      return {report, id};
    if ((fs::exists(status) && !fs::is_directory(status)) || is_manifest(file) ||
        lower_case(file).ends_with(".json")) {
      return {file, id};
    }
    if (colon == std::string::npos) return {"", text};
  }
}

std::vector<Manifest> select_manifests(const std::vector<std::string>& names) {
  if (names.empty()) return known_manifests();
  std::vector<Manifest> selected;
  for (const std::string& name : names) {
    Manifest manifest = is_manifest(name) ? read_manifest(name) : known_manifest(name);
    if (std::ranges::count(selected, manifest.name, &Manifest::name) != 0) {
      throw Error("the library '{}' is named twice", manifest.name);
    }
    selected.push_back(std::move(manifest));
  }
  return selected;
}

void keep_selected(std::vector<Cast>& casts, const Arguments& arguments) {
  const auto keep = [&](auto wanted, auto part) {
    std::erase_if(casts, [&](const Cast& cast) { return std::invoke(part, cast) != wanted; });
  };
  if (arguments.from) keep(parse_scalar(*arguments.from), &Cast::source_scalar);
  if (arguments.to) {
    keep(parse_scalar(*arguments.to), &Cast::target_scalar);
    keep(false, [](const Cast& cast) { return is_of_one_type(cast.operation); });
  }
  if (arguments.device) {
    const std::set<Device> devices = named_devices(arguments);
    keep(true, [&](const Cast& cast) { return devices.contains(cast.source.device); });
  }
}

std::set<Device> named_devices(const Arguments& arguments) {
  const std::string list = arguments.device.value_or("cpu");
  std::set<Device> devices;
  for (const std::string& name : split(list, ',')) devices.insert(kDeviceNames.parse(name));
  return devices.empty() ? std::set{kDeviceNames.parse(list)} : devices;
}

Library load_library(const Manifest& manifest, const Arguments& arguments, bool required) {
  Library library = find(manifest, arguments.flags, required);
  const bool is_known = manifest.path.parent_path() == data_folder() / "subjects";
  complete(library.casts, arguments, is_known ? "" : manifest.path);
  return library;
}

Project load_project(const Manifest& manifest, const Arguments& arguments) {
  Project project{{}, manifest.casts};
  if (!(manifest.header + manifest.program).empty() || !manifest.modules.empty()) {
    project.casts = find(manifest, arguments.flags, /*required=*/true).casts;
  } else {
    for (Cast& cast : project.casts)
      std::ranges::copy(arguments.flags, std::back_inserter(cast.source.flags));
  }
  for (Cast& cast : project.casts) {
    if (arguments.build) cast.build_folder = *arguments.build;
  }
  for (const Manifest& borrowed : manifest.borrowed) {
    std::vector<std::string> flags = borrowed.flags;
    std::ranges::copy(arguments.flags, std::back_inserter(flags));
    const Library library = find(borrowed, flags, /*required=*/true);
    if (std::ranges::count(project.libraries, library.info.name, &LibraryInfo::name) == 0)
      project.libraries.push_back(library.info);
    std::ranges::copy(library.casts, std::back_inserter(project.casts));
  }
  complete(project.casts, arguments, manifest.path);
  return project;
}

// A library's ids start with its name. Any other id must be one that `gate` gives.
Cast find_cast(const Reference& reference, const Arguments& arguments) {
  const auto& [file, id] = reference;
  const fs::path stem = fs::path(file).stem();
  const bool is_project =
      !file.empty() && (stem == "castcheck" || !id.empty()) && !id.starts_with(stem.string() + '/');
  Manifest manifest = file.empty()
                          ? known_manifest(id.substr(0, id.find('/')))
                          : read_manifest(file, is_project ? Naming::kProject : Naming::kLibrary);
  std::vector<std::string> ids;
  const std::size_t all = manifest.casts.size() + manifest.borrowed.size();
  std::size_t kept = 0;
  const auto keep_match = [&](Manifest& one) {
    std::erase_if(one.casts, [&](const Cast& cast) {
      ids.push_back(cast.id());
      return id.empty() ? all != 1 : lower_case(cast.id()) != lower_case(id);
    });
    kept += one.casts.size();
    return one.casts.empty();
  };
  keep_match(manifest);
  for (Manifest& borrowed : manifest.borrowed) keep_match(borrowed);
  std::erase_if(manifest.borrowed, [](const Manifest& one) { return one.casts.empty(); });
  if (kept != 1) {
    std::ranges::sort(ids, {},
                      [&](auto& one) { return std::pair(~shared_start(one, reference.id), one); });
    const char* more = ids.size() > kSuggestions ? " and more" : "";
    ids.resize(std::min(ids.size(), kSuggestions));
    throw Error("{} has no cast '{}'; it has {}{}", manifest.name, id, fmt::join(ids, ", "), more);
  }
  return is_project ? load_project(manifest, arguments).casts.front()
                    : load_library(manifest, arguments, /*required=*/true).casts.front();
}

std::vector<fs::path> files_of(std::span<const Cast> casts) {
  std::vector<fs::path> files;
  for (const Cast& cast : casts) {
    files.push_back(cast.source.file);
    std::ranges::copy_if(cast.source.flags, std::back_inserter(files), is_input);
  }
  return files;
}

fs::path baseline_path(const Arguments& arguments) {
  return arguments.baseline ? fs::path(*arguments.baseline)
                            : fs::path(arguments.config).replace_extension(".baseline.json");
}

// Only the usual file may be absent: a mistyped path must not pass as "no baseline".
Baseline load_baseline(const Arguments& arguments) {
  const fs::path path = baseline_path(arguments);
  if (!fs::exists(fs::symlink_status(path)) && (!arguments.baseline || arguments.update)) return {};
  require_file(path, kMaxBaselineMib);
  return read_baseline(read_file(path), path);
}

fs::path fuzz_folder(const Arguments& arguments) {
  return arguments.corpus.value_or(fs::path(arguments.config).parent_path() / "castcheck-fuzz");
}

Report load_report(const std::string& file) {
  require_file(file, kMaxReportMib);
  try {
    return read_report(read_file(file));
  } catch (const Error& error) {
    throw Error("cannot read '{}': {}", file, error.what());
  }
}

std::vector<NamedReport> load_reports(const std::vector<std::string>& files) {
  std::vector<NamedReport> reports;
  for (const std::string& file : files) {
    const std::string path =
        fs::is_directory(file) ? (fs::path(file) / "report.json").string() : file;
    reports.push_back({path, load_report(path)});
  }
  return reports;
}

std::vector<std::string> command_words(const Arguments& arguments, const char* command) {
  std::vector<std::string> words;
  for (const char* variable : {"CXX", "CASTCHECK_PATH", "CASTCHECK_PYTHON"}) {
    const std::string value = environment(variable);
    if (!value.empty()) words.push_back(fmt::format("{}={}", variable, value));
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  words.insert(words.end(), {arguments.program, command});
  if (arguments.build) words.insert(words.end(), {"-p", *arguments.build});
  if (!arguments.run.architecture.empty())
    words.insert(words.end(), {"--arch", arguments.run.architecture});
  return words;
}

}  // namespace castcheck
