#include "harness/manifests/manifest.hpp"

#include <map>
#include <ranges>
#include <regex>
#include <set>

#include "harness/build/flags.hpp"
#include "harness/build/symbol.hpp"
#include "harness/manifests/cast_keys.hpp"
#include "harness/manifests/whole_type.hpp"
#include "harness/python/casts.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// Each is a build and a run, and lists of formats multiply.
constexpr std::size_t kMaxCasts = 10'000;

Manifest describe_library(const toml::node& node, const fs::path& path) {
  const Table library(node, {"title", "get", "header", "program", "folders", "variables", "needs",
                             "version_files", "version_patterns", "module", "slow_import"});
  Manifest manifest{.name = path.stem(),
                    .path = path,
                    .title = library.text("title"),
                    .get = library.text("get"),
                    .header = library.text("header"),
                    .program = library.text("program"),
                    .modules = library.list("module"),
                    .is_slow_to_import = library.flag("slow_import"),
                    .folders = library.list("folders"),
                    .variables = library.list("variables"),
                    .needs = library.list("needs"),
                    .version_files = library.list("version_files"),
                    .version_patterns = library.list("version_patterns"),
                    .casts = {}};
  for (const std::string& pattern : manifest.version_patterns) {
    library.parsed("version_patterns", pattern,
                   [](const std::string& text) { return std::regex(text); });
  }

  return manifest;
}

class Reader {
 public:
  Reader(const fs::path& path, Naming naming)
      : document_(parse_toml(path)),
        root_(document_, {"library", "formats", "defaults", "cast", "type"}),
        naming_(naming),
        folder_(fs::absolute(path).parent_path()),
        manifest_(describe_library(section("library"), path)) {}

  Manifest read() && {
    read_formats();
    const Words shared =
        joined({"name",  "file",     "headers", "types", "from",  "to",     "flags",  "sources",
                "link",  "compiler", "build",   "like",  "when",  "device", "vendor", "slow",
                "quick", "timeout",  "matrix",  "note",  "extra", "gpu"},
               declaration_keys());
    const Words of_casts{"expr", "array", "symbol", "results", "imports", "tensors", "lanes"};
    const Words of_types{"calls", "slow_comparisons"};
    const Words keys = joined(shared, of_casts);
    const Table defaults(section("defaults"), joined(keys, of_types));
    if (entries("cast").empty() && entries("type").empty())
      throw Error("'{}' has no [[cast]] and no [[type]]", manifest_.path.string());
    for (const toml::node& node : entries("type"))
      add_types(Table(node, joined(joined(shared, of_types), {"type", "format"}), &defaults));
    for (const toml::node& node : entries("cast")) {
      if (naming_ == Naming::kProject && toml::node_view(node)["library"]) {
        borrow(Table(node, joined({"library", "from", "to", "whole_types", "flags", "device",
                                   "quick", "timeout", "matrix"},
                                  declaration_keys())));
      } else {
        add_casts(
            Table(node, naming_ == Naming::kProject ? joined(keys, {"library"}) : keys, &defaults));
      }
    }
    return std::move(manifest_);
  }

 private:
  const toml::node& section(const char* key) const {
    static const toml::table kNothing;
    return root_.has(key) ? *root_.find(key) : kNothing;
  }

  const toml::array& entries(const char* key) const {
    static const toml::array kNone;
    if (!root_.has(key)) return kNone;
    if (!section(key).is_array())
      throw error_at(section(key).source(), "write [[{}]], with two brackets", key);
    return *section(key).as_array();
  }

  void read_formats() {
    const toml::node& formats = section("formats");
    if (!formats.is_table()) throw error_at(formats.source(), "a table is expected here");
    for (const auto& [key, value] : *formats.as_table()) {
      const std::string name(key.str());
      if (name.empty() ||
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
        throw error_at(key.source(), "a format's name has only small letters, digits and _");
      }
      if (std::ranges::count(named_formats(), name, &NamedFormat::name) != 0) {
        throw error_at(key.source(), "'{}' is already a format", name);
      }
      try {
        formats_[name] = parse_format(Table::string_in(value, name));
      } catch (const Error& error) {
        if (!value.is_string()) throw;
        throw error_at(value.source(), "{}: {}", name, error.what());
      }
    }
  }

  // With the manifest's own name for it, if it has one.
  std::pair<Scalar, std::string> scalar(const Table& table, const char* key,
                                        const std::string& text) const {
    const auto own = formats_.find(lower_case(text));
    if (own != formats_.end()) return {{own->second}, own->first};
    return {table.parsed(key, text, parse_scalar), ""};
  }

  void read_run_options(Cast& cast, const Table& table) const {
    if (naming_ == Naming::kProject)
      cast.definition = digest_text(std::hash<std::string>{}(table.canonical_text()));
    cast.quick = table.flag("quick");
    if (table.has("matrix") && !table.find("matrix")->is_boolean()) {
      cast.matrix = table.list("matrix");
    } else if (table.flag("matrix")) {
      cast.matrix.emplace();
    }
    cast.timeout_seconds = table.seconds("timeout");
    cast.line = table.where().begin.line;
  }

  // In a project, `name` is the subject's, as --name is. In a library it names a variant.
  void name(Cast& cast, const Table& table) {
    const std::string given = table.text("name");
    if (naming_ == Naming::kLibrary) {
      cast.subject = manifest_.name;
      cast.variant = given;
      return;
    }
    cast.subject = given.empty() ? default_name(cast.source.file) : given;
    if (given.empty()) return;
    const auto [earlier, is_new] = names_.try_emplace(given, cast.line);
    if (!is_new) {
      throw error_at(table.find("name")->source(),
                     "duplicate name '{}': the cast at line {} has it too", given, earlier->second);
    }
  }

  // All but the formats, the code and the rule, for each device.
  std::vector<Cast> read_common(const Table& table) {
    Cast common;
    common.note = table.text("note");
    common.is_extra = table.flag("extra");
    common.source = read_source(table, folder_);
    if (table.has("build")) common.build_folder = folder_ / table.text("build");
    common.like = table.text("like");
    common.condition = table.text("when");
    python::recognise(common, joined(manifest_.modules, table.list("imports")),
                      table.choice("tensors", python::kTensorsNames));
    read_run_options(common, table);
    name(common, table);
    std::vector<Cast> all;
    for (const Device device : devices(table)) {
      Cast& cast = all.emplace_back(common);
      if (device == Device::kGpu && table.has("gpu"))
        cast.source = read_source(Table(*table.find("gpu"), {"headers", "flags"}, &table), folder_);
      cast.source.device = device;
      cast.slow = table.flag("slow") && device == Device::kCpu;
    }
    return all;
  }

  std::optional<std::vector<NumberType>> number_types(const Table& table, const char* key) const {
    if (!table.has(key)) return std::nullopt;
    std::vector<NumberType> all;
    for (const std::string& text : table.list(key)) {
      const auto [found, own_name] = scalar(table, key, text);
      all.push_back({found, own_name, type_of(text, table)});
    }
    return all;
  }

  // Where two of its types convert, the cast is the target's constructor, and has the rule.
  void add_types(const Table& table) {
    std::vector<NumberType> types =
        number_types(table, "format").value_or(std::vector<NumberType>{});
    if (types.empty() || (table.has("type") && types.size() > 1))
      throw error_at(
          table.where(),
          "a type needs one `format` and its `type`, or a list of formats that are in `types`");
    if (table.has("type")) types.front().type = table.text("type");
    WholeType whole{{},
                    number_types(table, "from"),
                    number_types(table, "to"),
                    table.texts("calls"),
                    table.flag("slow") || table.flag("slow_comparisons")};
    std::vector<Cast> parts;
    for (const Cast& common : read_common(table)) {
      for (const NumberType& type : types) {
        whole.own = type;
        std::ranges::move(
            table.parsed("format", "", [&](auto&) { return parts_of(whole, common); }),
            std::back_inserter(parts));
      }
    }
    std::set<std::string> constructors;
    for (Cast& part : parts | std::views::filter(is_constructor)) {
      declare(part, table);
      constructors.insert(part.id());
    }
    for (Cast& part : parts) {
      if (!is_constructor(part) && constructors.contains(part.id())) continue;
      require_new(part, table);
      manifest_.casts.push_back(std::move(part));
    }
  }

  // `from` and `to` may be lists: each pair of different formats is then a cast.
  void add_casts(const Table& table) {
    const Words sources = table.list("from");
    const Words targets = table.list("to");
    if (sources.empty() || targets.empty())
      throw error_at(table.where(), "a cast needs `from` and `to`");
    const bool is_array = !table.text("array").empty();
    const std::string code = table.text(is_array ? "array" : "expr");
    const bool is_recorded = !table.text("results").empty();
    if ((is_array && !table.text("expr").empty()) ||
        (code + table.text("symbol")).empty() != is_recorded)
      throw error_at(table.where(),
                     "a cast needs either `expr` or `array`, or a `symbol`; or else `results`");
    for (Cast& common : read_common(table)) {
      common.is_array = is_array;
      common.is_recorded = is_recorded;
      common.code = code;
      for (const std::string& from : sources) {
        for (const std::string& to : targets)
          add_cast(common, table, from, to, sources.size() * targets.size() > 1);
      }
    }
  }

  void add_cast(Cast cast, const Table& table, const std::string& from, const std::string& to,
                bool is_one_of_many) {
    const auto [source, source_name] = scalar(table, "from", from);
    const auto [target, target_name] = scalar(table, "to", to);
    if (source == target && is_one_of_many) return;
    table.parsed("from", from, [&](auto&) { cast.set_types(source, target); });
    cast.from_name = source_name;
    cast.to_name = target_name;
    spell_type(cast.code, "$from", from, table);
    spell_type(cast.code, "$to", to, table);
    if (const std::string symbol = table.text("symbol"); !symbol.empty()) {
      table.parsed("symbol", symbol, [&](auto& text) { call_symbol(cast, text); });
    }
    declare(cast, table);
    for (Cast& lane : each_lane(std::move(cast), table)) {
      require_new(lane, table);
      manifest_.casts.push_back(std::move(lane));
    }
  }

  // The casts of a known library that the table selects.
  void borrow(const Table& table) {
    const std::string wanted = lower_case(table.text("library"));
    Manifest library = table.parsed("library", wanted.substr(0, wanted.find('/')), known_manifest);
    const auto names = [&](const char* key, const Scalar& own) {
      return std::ranges::any_of(table.list(key),
                                 [&](auto& text) { return scalar(table, key, text).first == own; });
    };
    // Unasked, a library gives neither its complex casts nor its types' integer ones.
    const auto allows = [&](const char* key, const Cast& cast, const Scalar& own) {
      if (table.has(key)) return names(key, own);
      const bool is_extra = own.is_complex || (cast.part && own.format.is_integer());
      return !is_extra || table.flag("whole_types");
    };
    std::erase_if(library.casts, [&](const Cast& cast) {
      if (wanted != library.name) return cast.id() != wanted;
      if (cast.is_extra || std::ranges::count(devices(table), cast.source.device) == 0) return true;
      if (!allows("from", cast, cast.source_scalar())) return true;
      return is_of_one_type(cast.operation) ? !table.flag("whole_types")
                                            : !allows("to", cast, cast.target_scalar());
    });
    if (library.casts.empty()) throw error_at(table.where(), "{} has no such cast", library.name);
    for (Cast& cast : library.casts) {
      read_run_options(cast, table);
      if (!is_of_one_type(cast.operation)) declare(cast, table);
      require_new(cast, table);
    }
    library.flags = relative_to(folder_, table.list("flags"));
    // A mistyped folder would let another installed copy stand in.
    for (const std::string& folder : values_of(library.flags, "-I")) {
      if (!fs::is_directory(folder))
        throw error_at(table.find("flags")->source(), "no such folder: '{}'", folder);
    }
    manifest_.borrowed.push_back(std::move(library));
  }

  void require_new(const Cast& cast, const Table& table) {
    try {
      python::require_suitable(cast);
    } catch (const Error& error) {
      throw error_at(table.where(), "{}", error.what());
    }
    if (!ids_.insert(cast.id()).second)
      throw error_at(table.where(), "'{}' is defined twice; give one a `name`", cast.id());
    if (ids_.size() > kMaxCasts)
      throw error_at(table.where(), "there are over {} casts", kMaxCasts);
  }

  toml::table document_;
  Table root_;
  Naming naming_;
  fs::path folder_;
  Manifest manifest_;
  std::map<std::string, Format> formats_;
  std::map<std::string, std::size_t> names_;  // With their lines.
  std::set<std::string> ids_;
};

std::set<fs::path> known_paths() {
  std::set<fs::path> paths;
  for (const fs::path& path : fs::directory_iterator(data_folder() / "subjects")) {
    if (path.extension() == ".toml") paths.insert(path);
  }
  return paths;
}

}  // namespace

Manifest read_manifest(const fs::path& path, Naming naming) { return Reader(path, naming).read(); }

std::vector<Manifest> known_manifests() {
  std::vector<Manifest> manifests;
  for (const fs::path& path : known_paths()) manifests.push_back(read_manifest(path));
  return manifests;
}

Manifest known_manifest(const std::string& name) {
  Words choices;
  for (const fs::path& path : known_paths()) {
    if (path.stem() == lower_case(name)) return read_manifest(path);
    choices.push_back(path.stem());
  }
  throw Error("unknown library '{}'; choose from {}", name, fmt::join(choices, ", "));
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace castcheck
