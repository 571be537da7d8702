#include "harness/manifest.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <regex>
#include <set>

#include "harness/build/flags.hpp"

namespace castcheck {
namespace {

using Words = std::vector<std::string>;

constexpr std::uintmax_t kMaxManifestBytes = 1 << 20;
// toml++ limits the nesting of values, but recurses once for each part of a dotted key.
constexpr std::ptrdiff_t kMaxDotsInLine = 256;

template <class... Args>
Error error_at(const toml::source_region& where, fmt::format_string<Args...> text, Args&&... args) {
  return Error("{}:{}: {}", where.path ? *where.path : "manifest", where.begin.line,
               fmt::format(text, std::forward<Args>(args)...));
}

// Reads a table that may have only the given keys, and falls back on another for those it lacks.
class Table {
 public:
  Table(const toml::node& node, const Words& keys, const Table* defaults = nullptr)
      : table_(node.as_table()), defaults_(defaults) {
    if (table_ == nullptr) throw error_at(node.source(), "a table is expected here");
    for (const auto& [key, value] : *table_) {
      if (std::ranges::count(keys, key.str()) != 0) continue;
      throw error_at(key.source(), "unknown key '{}'; choose from {}", key.str(),
                     fmt::join(keys, ", "));
    }
  }

  const toml::source_region& where() const { return table_->source(); }

  const toml::node* find(std::string_view key) const {
    const toml::node* own = table_->get(key);
    return own != nullptr || defaults_ == nullptr ? own : defaults_->find(key);
  }

  std::string text(std::string_view key) const {
    const toml::node* node = find(key);
    return node == nullptr ? "" : string_in(*node, key);
  }

  // People write `clamp = 224` and `nan = 0x7f` without quotes, and `nan = nan` is TOML too.
  std::string scalar(std::string_view key) const {
    const toml::node& node = *find(key);
    if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
    if (!node.is_integer()) return string_in(node, key);
    const toml::value<std::int64_t>& number = *node.as_integer();
    const bool is_pattern = number.flags() != toml::value_flags::none;
    return is_pattern ? fmt::format("{:#x}", number.get()) : std::to_string(number.get());
  }

  // One string counts as a list of one.
  Words list(std::string_view key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return {};
    if (!node->is_array()) return {string_in(*node, key)};
    Words words;
    for (const toml::node& item : *node->as_array()) words.push_back(string_in(item, key));
    return words;
  }

  bool flag(std::string_view key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return false;
    if (!node->is_boolean()) throw error_at(node->source(), "'{}' must be true or false", key);
    return node->as_boolean()->get();
  }

  // Adds the key's line to the parser's error.
  template <class Parse>
  auto parsed(std::string_view key, const std::string& text, Parse parse) const {
    try {
      return parse(text);
    } catch (const std::runtime_error& error) {
      throw error_at(find(key)->source(), "{}: {}", key, error.what());
    }
  }

  template <class Enum, std::size_t N>
  std::optional<Enum> choice(std::string_view key, const Names<Enum, N>& names) const {
    if (find(key) == nullptr) return std::nullopt;
    return parsed(key, text(key), [&](const std::string& name) { return names.parse(name); });
  }

  static std::string string_in(const toml::node& node, std::string_view key) {
    if (!node.is_string()) throw error_at(node.source(), "'{}' must be a string", key);
    return node.as_string()->get();
  }

 private:
  const toml::table* table_;
  const Table* defaults_;
};

// Replaces $from or $to with the format's entry in the cast's `types`.
void spell_type(std::string& code, const std::string& placeholder, const std::string& format,
                const Table& table) {
  if (code.find(placeholder) == std::string::npos) return;
  const toml::node* types = table.find("types");
  const toml::node* type = types == nullptr ? nullptr : toml::node_view(types)[format].node();
  if (type == nullptr)
    throw error_at(table.where(), "{} needs '{}' in `types`", placeholder, format);
  replace_all(code, placeholder, Table::string_in(*type, "types"));
}

// Whether a rule, a part or a domain can be used depends on the cast's formats. An error is laid to
// the first key with which the declaration fails.
void declare(Cast& cast, const Table& table) {
  Declaration declaration;
  std::string domain;
  std::optional<std::string> culprit;
  const auto add = [&](const std::string& key, auto& field) {
    field = table.scalar(key);
    try {
      cast.declare(declaration, domain);
      culprit.reset();
    } catch (const Error&) {
      if (!culprit) culprit = key;
    }
  };
  cast.declare(declaration, domain);
  if (table.find("rule") != nullptr) add("rule", declaration.rule);
  for (const RulePart& part : rule_parts()) {
    if (table.find(part.name) != nullptr) add(part.name, declaration.parts[part.name]);
  }
  if (table.find("domain") != nullptr) add("domain", domain);
  if (culprit) table.parsed(*culprit, "", [&](auto&) { cast.declare(declaration, domain); });
}

// `from` and `to` may be lists: each pair of different formats is then a cast.
void add_casts(Manifest& manifest, const Table& table, const fs::path& folder) {
  const Words sources = table.list("from");
  const Words targets = table.list("to");
  if (sources.empty() || targets.empty())
    throw error_at(table.where(), "a cast needs `from` and `to`");
  if (table.text("expr").empty() == table.text("array").empty()) {
    throw error_at(table.where(), "a cast needs either `expr` or `array`");
  }
  Cast cast;
  cast.subject = manifest.name;
  cast.variant = table.text("name");
  cast.note = table.text("note");
  if (const std::string file = table.text("file"); !file.empty()) cast.source.file = folder / file;
  cast.source.headers = table.list("headers");
  cast.source.flags = relative_to(folder, table.list("flags"));
  cast.source.vendor = table.choice("vendor", kVendorNames);
  cast.is_array = !table.text("array").empty();
  cast.condition = table.text("when");

  Words devices = table.list("device");
  if (devices.empty()) devices = {"cpu"};
  for (const std::string& device : devices) {
    cast.source.device =
        table.parsed("device", device, [](auto& name) { return kDeviceNames.parse(name); });
    cast.slow = table.flag("slow") && cast.source.device == Device::kCpu;
    for (const std::string& from : sources) {
      for (const std::string& to : targets) {
        cast.from = table.parsed("from", from, parse_format);
        cast.to = table.parsed("to", to, parse_format);
        if (cast.from == cast.to && sources.size() * targets.size() > 1) continue;
        cast.code = table.text(cast.is_array ? "array" : "expr");
        spell_type(cast.code, "$from", from, table);
        spell_type(cast.code, "$to", to, table);
        declare(cast, table);
        manifest.casts.push_back(cast);
      }
    }
  }
}

toml::table parse(const fs::path& path) {
  if (!fs::is_regular_file(path)) throw Error("no such file: '{}'", path.string());
  if (fs::file_size(path) > kMaxManifestBytes) throw Error("'{}' is over 1 MiB", path.string());
  const std::string text = read_file(path);
  for (const std::string& line : split(text, '\n')) {
    if (std::ranges::count(line, '.') > kMaxDotsInLine) {
      throw Error("'{}' has a line with over {} dots", path.string(), kMaxDotsInLine);
    }
  }
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    throw error_at(error.source(), "{}", error.description());
  }
}

}  // namespace

Manifest read_manifest(const fs::path& path) {
  const toml::table document = parse(path);
  const toml::table nothing;
  const Table root(document, {"library", "defaults", "cast"});
  const auto section = [&](const char* key) -> const toml::node& {
    return document.contains(key) ? *document.get(key) : nothing;
  };

  const Table library(section("library"),
                      {"title", "get", "header", "program", "folders", "variables", "needs",
                       "version_files", "version_patterns"});
  Manifest manifest{.name = path.stem(),
                    .path = path,
                    .title = library.text("title"),
                    .get = library.text("get"),
                    .header = library.text("header"),
                    .program = library.text("program"),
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

  Words cast_keys{"name",  "file", "headers", "expr",   "array", "types", "from", "to",
                  "flags", "when", "device",  "vendor", "slow",  "note",  "rule", "domain"};
  for (const RulePart& part : rule_parts()) cast_keys.push_back(part.name);
  const Table defaults(section("defaults"), cast_keys);
  const toml::array* casts = section("cast").as_array();
  if (casts == nullptr || casts->empty()) throw Error("'{}' has no [[cast]]", path.string());
  std::set<std::string> ids;
  for (const toml::node& node : *casts) {
    const std::size_t first = manifest.casts.size();
    add_casts(manifest, Table(node, cast_keys, &defaults), fs::absolute(path).parent_path());
    for (const Cast& cast : std::span(manifest.casts).subspan(first)) {
      if (ids.insert(cast.id()).second) continue;
      throw error_at(node.source(), "'{}' is defined twice; give one a `name`", cast.id());
    }
  }
  return manifest;
}

std::vector<Manifest> known_manifests() {
  std::vector<Manifest> manifests;
  for (const fs::path& path : fs::directory_iterator(data_folder() / "subjects")) {
    if (path.extension() == ".toml") manifests.push_back(read_manifest(path));
  }
  std::ranges::sort(manifests, {}, &Manifest::name);
  return manifests;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace castcheck
