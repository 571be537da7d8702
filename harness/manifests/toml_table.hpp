// Reads TOML strictly. Every error names the file, the line and the cause.
#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "harness/system/files.hpp"
#include "oracles/names.hpp"

namespace castcheck {

using Words = std::vector<std::string>;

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
      throw error_at(key.source(), "{}", unknown_key_text(key.str(), keys));
    }
  }

  const toml::source_region& where() const { return table_->source(); }

  const toml::node* find(std::string_view key) const {
    const toml::node* own = table_->get(key);
    return own != nullptr || defaults_ == nullptr ? own : defaults_->find(key);
  }

  // The same for any layout, comments and order of keys.
  std::string canonical_text() const {
    std::ostringstream text;
    text << *table_;
    return text.str() + (defaults_ == nullptr ? "" : defaults_->canonical_text());
  }

  bool has(std::string_view key) const { return find(key) != nullptr; }

  std::string text(std::string_view key) const {
    const toml::node* node = find(key);
    return node == nullptr ? "" : string_in(*node, key);
  }

  // People write `clamp = 224` and `nan = 0x7f` without quotes, and `nan = nan` is TOML too.
  std::string scalar(std::string_view key) const {
    const toml::node& node = *find(key);
    if (node.is_boolean() && key == "ragged") return node.as_boolean()->get() ? "yes" : "no";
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

  // A table of strings.
  std::map<std::string, std::string> texts(std::string_view key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return {};
    if (!node->is_table()) throw error_at(node->source(), "'{}' must be a table", key);
    std::map<std::string, std::string> all;
    for (const auto& [name, value] : *node->as_table())
      all[std::string(name.str())] = string_in(value, name.str());
    return all;
  }

  bool flag(std::string_view key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return false;
    if (!node->is_boolean()) throw error_at(node->source(), "'{}' must be true or false", key);
    return node->as_boolean()->get();
  }

  std::optional<double> seconds(std::string_view key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return std::nullopt;
    if (!(node->value_or(0.0) > 0))
      throw error_at(node->source(), "'{}' must be a number above 0", key);
    return node->value<double>();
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
    const std::string& text = node.as_string()->get();
    // A Windows path in double quotes can hold \b or \f, which no key has a use for.
    if (text.find_first_of(std::string_view("\0\b\f", 3)) != std::string::npos) {
      throw error_at(node.source(), "'{}' has a control character; write paths with /", key);
    }
    return text;
  }

 private:
  const toml::table* table_;
  const Table* defaults_;
};

inline toml::table parse_toml(const fs::path& path) {
  constexpr std::uintmax_t kMaxManifestMib = 1;
  // toml++ limits the nesting of values, but recurses once for each part of a dotted key.
  constexpr std::ptrdiff_t kMaxDotsInLine = 256;

  require_file(path, kMaxManifestMib);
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

}  // namespace castcheck
