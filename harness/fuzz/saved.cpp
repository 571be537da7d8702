#include "harness/fuzz/saved.hpp"

#include "reports/call_json.hpp"

namespace castcheck {
namespace {

constexpr int kFindingSchema = 1;
constexpr std::uintmax_t kMaxFindingMib = 1;

// An id is the user's text, and must not lead out of the folder or be refused by Windows.
std::string folder_name(const std::string& id) {
  std::string name;
  for (const unsigned char c : id) {
    const bool is_plain = c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '_');
    const char kept = c == '/' ? '.' : static_cast<char>(c);
    name += is_plain || c == '/' ? std::string(1, kept) : fmt::format("%{:02x}", c);
  }
  return name;
}

Call parse_finding(const Stored& json, const Cast& cast) {
  require_schema(json, kFindingSchema);
  const std::vector<std::string> keys{"schema",       "from",          "cause", "inputs",
                                      "input_offset", "output_offset", "route"};
  for (const auto& item : json.items()) {
    if (std::ranges::count(keys, item.key()) == 0)
      throw Error("{}", unknown_key_text(item.key(), keys));
  }
  if (parse_format(text_in(json.at("from"))) != call_format(cast))
    throw Error("its inputs are not {}, as those of {} are", name_of(call_format(cast)), cast.id());
  Call call = read_call(json, call_format(cast));
  if (call.inputs.empty() || call.inputs.size() > Journal::kLongestCall)
    throw Error("it must have from 1 to {} inputs", Journal::kLongestCall);
  return call;
}

}  // namespace

Saved::Saved(const fs::path& folder, const Cast& cast)
    : cast_(cast), folder_(folder / folder_name(cast.id())) {}

void Saved::prepare() const {
  // Findings belong in version control, and a corpus need not.
  const fs::path ignore = folder_ / ".gitignore";
  const bool is_new = !fs::exists(folder_);
  require_writable(corpus() / "sample");
  if (is_new) write_file(ignore, "/corpus/\n");
}

std::vector<SavedCall> Saved::findings() const {
  std::vector<SavedCall> all;
  if (!fs::exists(folder_)) return all;
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    if (lower_case(file.extension().string()) == ".json" &&
        !file.filename().string().starts_with('.'))
      all.push_back({file, read_finding(file, cast_)});
  }
  std::erase_if(all, [&](const SavedCall& one) { return !is_in_domain(one.call, cast_); });
  std::ranges::sort(all, {}, &SavedCall::file);
  return all;
}

fs::path Saved::save(const Flaw& flaw) const {
  Json json{{"schema", kFindingSchema},
            {"from", name_of(call_format(cast_))},
            {"cause", kCauseNames[flaw.cause]}};
  json.update(call_json(call_format(cast_), flaw.call));
  const std::string text = json_text(json);
  fs::path file = folder_ / fmt::format("{}-{:08x}.json", kCauseNames[flaw.cause],
                                        static_cast<std::uint32_t>(std::hash<std::string>{}(text)));
  write_file(file, text);
  return file;
}

Call read_finding(const fs::path& file, const Cast& cast) {
  require_file(file, kMaxFindingMib);
  try {
    return parse_finding(parse_stored(read_file(file)), cast);
  } catch (const std::exception& error) {
    throw Error("cannot read the finding '{}': {:.300}", file.string(), cause_of(error));
  }
}

}  // namespace castcheck
