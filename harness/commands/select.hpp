// Finds the libraries and casts that a command line names.
#pragma once

#include <set>

#include "harness/commands/commands.hpp"
#include "harness/manifests/library.hpp"
#include "harness/results/merge.hpp"
#include "reports/baseline.hpp"

namespace castcheck {

bool is_manifest(const std::string& path);

// FILE:ID, or either alone.
struct Reference {
  std::string file;
  std::string id;
};
// The file is a manifest or a report: it exists, or has the extension of one. A sweep's folder
// stands for its report.
Reference parse_reference(const std::string& text);

// A name is an installed manifest's, or the path of another. No name means all that are installed.
std::vector<Manifest> select_manifests(const std::vector<std::string>& names);

// Its casts know the command that checks each. With `required`, throws if it is not installed.
Library load_library(const Manifest& manifest, const Arguments& arguments, bool required);

struct Project {
  std::vector<LibraryInfo> libraries;  // That it takes casts from.
  std::vector<Cast> casts;
};
Project load_project(const Manifest& manifest, const Arguments& arguments);

// The sources and libraries that they name.
std::vector<fs::path> files_of(std::span<const Cast> casts);

Report load_report(const std::string& file);
std::vector<NamedReport> load_reports(const std::vector<std::string>& files);

// A cast of a known library, or of the reference's manifest.
Cast find_cast(const Reference& reference, const Arguments& arguments);

// The one cast that the arguments of `check` or `fuzz` describe.
Cast named_cast(const Arguments& arguments);

// By default these lie beside the project's file.
fs::path baseline_path(const Arguments& arguments);
Baseline load_baseline(const Arguments& arguments);
fs::path fuzz_folder(const Arguments& arguments);

// Those of --device; by default the CPU.
std::set<Device> named_devices(const Arguments& arguments);

// Keeps the casts that --from, --to and --device allow.
void keep_selected(std::vector<Cast>& casts, const Arguments& arguments);

// The start of a command that builds subjects as this one does.
std::vector<std::string> command_words(const Arguments& arguments, const char* command);

}  // namespace castcheck
