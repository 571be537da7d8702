#include "harness/commands/select.hpp"

#include <algorithm>

namespace castcheck {
namespace {

constexpr std::size_t kSuggestions = 8;

std::size_t shared_start(std::string_view a, std::string_view b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

}  // namespace

// An id can hold a colon too, in a custom format.
Reference parse_reference(const std::string& text) {
  for (std::size_t colon = text.find(':');; colon = text.find(':', colon + 1)) {
    const std::string file = text.substr(0, colon);
    std::error_code ignored;
    const fs::file_status status = fs::status(file, ignored);
    if ((fs::exists(status) && !fs::is_directory(status)) || lower_case(file).ends_with(".toml") ||
        lower_case(file).ends_with(".json")) {
      return {file, colon == std::string::npos ? "" : text.substr(colon + 1)};
    }
    if (colon == std::string::npos) return {"", text};
  }
}

std::vector<Manifest> select_manifests(const std::vector<std::string>& names) {
  std::vector<Manifest> known = known_manifests();
  if (names.empty()) return known;
  std::vector<Manifest> selected;
  for (const std::string& name : names) {
    const auto match = std::ranges::find(known, lower_case(name), &Manifest::name);
    if (match == known.end() && !lower_case(name).ends_with(".toml")) {
      std::vector<std::string> choices;
      std::ranges::transform(known, std::back_inserter(choices), &Manifest::name);
      throw Error("unknown library '{}'; choose from {}, or give the path of a .toml manifest",
                  name, fmt::join(choices, ", "));
    }
    Manifest manifest = match == known.end() ? read_manifest(name) : *match;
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
  if (arguments.from) keep(parse_format(*arguments.from), &Cast::from);
  if (arguments.to) keep(parse_format(*arguments.to), &Cast::to);
  if (arguments.device) {
    keep(kDeviceNames.parse(*arguments.device),
         [](const Cast& cast) { return cast.source.device; });
  }
}

Library load_library(const Manifest& manifest, const Arguments& arguments, bool required) {
  Library library = find_library(manifest, arguments.flags);
  if (!library.info.found && required) {
    throw Error(
        "{} was not found. To get it: {}\n  To point to a copy, add its prefix or include folder "
        "to "
        "CASTCHECK_PATH.",
        manifest.name, library.info.get);
  }
  const bool is_known = manifest.path.parent_path() == data_folder() / "subjects";
  const std::vector<std::string> start = check_words(arguments);
  for (Cast& cast : library.casts) {
    cast.command = start;
    cast.command.push_back(is_known ? cast.id()
                                    : fmt::format("{}:{}", manifest.path.string(), cast.id()));
    cast.command_flags = arguments.flags;
  }
  return library;
}

Cast find_cast(const Reference& reference, const Arguments& arguments) {
  const auto& [file, id] = reference;
  Manifest manifest = select_manifests({file.empty() ? id.substr(0, id.find('/')) : file}).front();
  const auto match = std::ranges::find_if(manifest.casts, [&](const Cast& cast) {
    return id.empty() ? manifest.casts.size() == 1 : lower_case(cast.id()) == lower_case(id);
  });
  if (match == manifest.casts.end()) {
    std::vector<std::string> ids;
    std::ranges::transform(manifest.casts, std::back_inserter(ids), &Cast::id);
    std::ranges::stable_sort(ids, std::greater{},
                             [&](auto& one) { return shared_start(one, reference.id); });
    ids.resize(std::min(ids.size(), kSuggestions));
    throw Error("{} has no cast '{}'; it has {}{}", manifest.name, id, fmt::join(ids, ", "),
                manifest.casts.size() > ids.size() ? " and more" : "");
  }
  manifest.casts = {*match};
  return load_library(manifest, arguments, /*required=*/true).casts.front();
}

std::vector<std::string> check_words(const Arguments& arguments) {
  std::vector<std::string> words;
  for (const char* variable : {"CXX", "CASTCHECK_PATH"}) {
    const std::string value = environment(variable);
    if (!value.empty()) words.push_back(fmt::format("{}={}", variable, value));
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  words.insert(words.end(), {arguments.program, "check"});
  return words;
}

}  // namespace castcheck
