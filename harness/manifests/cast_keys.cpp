#include "harness/manifests/cast_keys.hpp"

#include "harness/build/flags.hpp"
#include "harness/manifests/manifest.hpp"

namespace castcheck {
namespace {

// A bare name means -lNAME.
Flags link_flags(const Words& libraries) {
  Flags flags;
  for (const std::string& library : libraries) {
    const bool is_name =
        !is_library(library) && !library.starts_with('-') && library.find('/') == std::string::npos;
    flags.push_back(is_name ? "-l" + library : library);
  }
  return flags;
}

}  // namespace

std::string type_of(const std::string& format, const Table& table) {
  const toml::node* types = table.find("types");
  const toml::node* type = types == nullptr ? nullptr : toml::node_view(types)[format].node();
  return type == nullptr ? "" : Table::string_in(*type, "types");
}

void spell_type(std::string& code, const std::string& placeholder, const std::string& format,
                const Table& table) {
  if (code.find(placeholder) == std::string::npos) return;
  const std::string type = type_of(format, table);
  if (type.empty()) throw error_at(table.where(), "{} needs '{}' in `types`", placeholder, format);
  replace_all(code, placeholder, type);
}

// Whether a rule, a part or a domain can be used depends on the cast's formats. An error is laid to
// the first key with which the declaration fails.
void declare(Cast& cast, const Table& table) {
  Declaration declaration = table.has("rule") ? Declaration{} : cast.declaration;
  std::string domain = cast.domain_text;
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
  if (table.has("rule")) add("rule", declaration.rule);
  for (const RulePart& part : rule_parts()) {
    if (table.has(part.name)) add(part.name, declaration.parts[part.name]);
  }
  for (const BlockPart& part : kBlockParts) {
    if (table.has(part.name)) add(part.name, declaration.parts[part.name]);
  }
  if (table.has("domain")) add("domain", domain);
  if (culprit) table.parsed(*culprit, "", [&](auto&) { cast.declare(declaration, domain); });
}

Words declaration_keys() {
  Words keys{"rule", "domain"};
  for (const RulePart& part : rule_parts()) keys.push_back(part.name);
  for (const BlockPart& part : kBlockParts) keys.emplace_back(part.name);
  return keys;
}

Words joined(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::vector<Cast> each_lane(Cast cast, const Table& table) {
  if (!table.has("lanes")) return {cast};
  const int count = table.find("lanes")->value_or(0);
  std::vector<Cast> lanes;
  for (int index = 0; lanes.empty() || index < count; ++index) {
    table.parsed("lanes", "", [&](auto&) { cast.set_lane({index, count}); });
    lanes.push_back(cast);
  }
  return lanes;
}

std::vector<Device> devices(const Table& table) {
  std::vector<Device> all;
  for (const std::string& device : table.list("device")) {
    all.push_back(
        table.parsed("device", device, [](auto& name) { return kDeviceNames.parse(name); }));
  }
  return all.empty() ? std::vector{Device::kCpu} : all;
}

Source read_source(const Table& table, const fs::path& folder) {
  Source source;
  for (const char* key : {"file", "results"}) {
    if (const std::string file = table.text(key); !file.empty()) source.file = folder / file;
  }
  source.headers = table.list("headers");
  source.flags = relative_to(folder, table.list("flags"));
  for (const std::string& file : table.list("sources")) source.flags.push_back(folder / file);
  source.flags = joined(source.flags, relative_to(folder, link_flags(table.list("link"))));
  source.compiler = table.text("compiler");
  if (source.compiler.find('/') != std::string::npos) source.compiler = folder / source.compiler;
  source.vendor = table.choice("vendor", kVendorNames);
  return source;
}

}  // namespace castcheck
