// Reads the keys that a manifest's casts and types share. Errors name the file and the line.
#pragma once

#include "harness/cast/cast.hpp"
#include "harness/manifests/toml_table.hpp"

namespace castcheck {

// The format's entry in `types`, if it has one.
std::string type_of(const std::string& format, const Table& table);
// Replaces $from or $to with that.
void spell_type(std::string& code, const std::string& placeholder, const std::string& format,
                const Table& table);

// The rule, its parts and the domain.
Words declaration_keys();
void declare(Cast& cast, const Table& table);

// The cast itself, unless the table has `lanes`.
std::vector<Cast> each_lane(Cast cast, const Table& table);

std::vector<Device> devices(const Table& table);
// Its paths are relative to `folder`.
Source read_source(const Table& table, const fs::path& folder);

Words joined(Words a, const Words& b);

}  // namespace castcheck
