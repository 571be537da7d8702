#include "reports/baseline.hpp"

#include <algorithm>
#include <set>

#include "reports/stored_json.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

constexpr int kBaselineSchema = 1;

std::vector<std::string> extent_of(const Format& from, std::span<const CountedRange> ranges) {
  const std::vector<CountedRange> few = hulls(from, ranges);
  std::vector<std::string> texts;
  texts.reserve(few.size());
  for (const CountedRange& range : few) {
    const std::string last =
        range.first == range.last ? "" : fmt::format("..{}", code_text(from, range.last));
    texts.push_back(fmt::format("{}{} ({})", code_text(from, range.first), last,
                                span_text(from, range.first, range.last)));
  }
  return texts;
}

Json entry_json(const Accepted& entry) {
  Json json{{"rule", entry.rule}};
  if (!entry.parts.empty()) json["parts"] = entry.parts;
  add_text(json, "domain", entry.domain);
  json["coverage"] = kCoverageNames[entry.coverage];
  if (entry.directed_version != 0) json["directed_version"] = entry.directed_version;
  if (!entry.builds_not_run.empty()) json["builds_not_run"] = entry.builds_not_run;
  if (!entry.matrix.empty()) json["matrix"] = entry.matrix;
  json["inputs"] = entry.inputs;
  json["mismatches"] = entry.mismatches;
  if (entry.matrix_mismatches != 0) json["matrix_mismatches"] = entry.matrix_mismatches;
  json["digest"] = digest_text(entry.digest);
  if (entry.variation != 0) json["variation"] = digest_text(entry.variation);
  if (!entry.causes.empty()) {
    json["causes"] = array_of(entry.causes, [](const AcceptedCause& one) {
      return Json{{"cause", one.cause}, {"inputs", one.inputs}, {"extent", one.extent}};
    });
  }
  json["reason"] = entry.reason;
  return json;
}

// The library keeps no positions, so the reader notes its way and finds that again in the text.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  Baseline read_all() {
    const Stored json = parse_stored(text_);
    field(json, "schema", [&](const Stored&) { require_schema(json, kBaselineSchema); });
    require_known(json, {"schema", "casts"});
    Baseline baseline;
    field(json, "casts", [&](const Stored& casts) {
      require_object(casts);
      for (const auto& item : casts.items()) {
        baseline[item.key()] =
            field(casts, item.key(), [&](const Stored& one) { return read_entry(one); });
      }
    });
    return baseline;
  }

  std::size_t line_at(std::size_t offset) const {
    return 1 + std::ranges::count(text_.substr(0, offset), '\n');
  }

  std::size_t line() const {
    std::size_t at = 0;
    for (const std::string& key : way_) {
      const std::size_t found = text_.find(Stored(key).dump(), at);
      if (found != std::string::npos) at = found;
    }
    return line_at(at);
  }

  std::string place() const { return way_.empty() ? "" : fmt::format("{:.100}: ", way_.back()); }

 private:
  static std::vector<std::string> read_words(const Stored& json) { return json; }

  static void require_object(const Stored& json) {
    if (!json.is_object()) throw Error("{:.100} is not an object", json.dump());
  }

  void require_known(const Stored& json, const std::vector<std::string>& keys) {
    require_object(json);
    for (const auto& item : json.items()) {
      if (std::ranges::count(keys, item.key()) != 0) continue;
      way_.push_back(item.key());
      throw Error("{}", unknown_key_text(item.key(), keys));
    }
  }

  template <class Read>
  std::invoke_result_t<Read, const Stored&> field(const Stored& json, const std::string& key,
                                                  Read read) {
    require_object(json);
    if (!json.contains(key)) throw Error("the key '{}' is missing", key);
    struct Step {
      std::vector<std::string>& way;
      ~Step() {
        if (std::uncaught_exceptions() == 0) way.pop_back();
      }
    } const step{way_};
    way_.push_back(key);
    return read(json[key]);
  }

  template <class Read>
  auto optional_field(const Stored& json, const std::string& key, Read read) {
    return json.contains(key) ? field(json, key, read) : decltype(read(json)){};
  }

  std::vector<AcceptedCause> read_causes(const Stored& list) {
    std::vector<AcceptedCause> causes;
    for (const Stored& json : list_in(list)) {
      require_known(json, {"cause", "inputs", "extent"});
      causes.push_back({field(json, "cause", text_in), field(json, "inputs", count_in),
                        field(json, "extent", read_words)});
    }
    return causes;
  }

  Accepted read_entry(const Stored& json) {
    require_known(json, {"rule", "parts", "domain", "coverage", "directed_version", "inputs",
                         "mismatches", "digest", "variation", "causes", "reason", "builds_not_run",
                         "matrix", "matrix_mismatches"});
    const auto read_coverage = [](const Stored& one) {
      return Names<Coverage, 3>{"coverage", {"exhaustive", "directed", "sampled"}}.parse(
          text_in(one));
    };
    return {field(json, "rule", text_in),
            optional_field(json, "parts", [](const Stored& one) { return one.get<Parts>(); }),
            optional_field(json, "domain", text_in),
            field(json, "coverage", read_coverage),
            optional_field(json, "directed_version", count_in),
            field(json, "inputs", count_in),
            field(json, "mismatches", count_in),
            field(json, "digest", digest_in),
            optional_field(json, "variation", digest_in),
            optional_field(json, "causes", [&](const Stored& one) { return read_causes(one); }),
            optional_field(json, "reason", text_in),
            optional_field(json, "builds_not_run", read_words),
            optional_field(json, "matrix", read_words),
            optional_field(json, "matrix_mismatches", count_in)};
  }

  std::string_view text_;
  std::vector<std::string> way_;  // The keys down to what is being read.
};

}  // namespace

Accepted accept(const Result& result) {
  const Tally& tally = result.tally;
  const bool rests_on_directed =
      result.coverage == Coverage::kDirected || result.was_counted() || tally.variation != 0;
  Accepted entry{
      result.rule.name,
      result.rule.overrides,
      result.domain,
      result.coverage,
      static_cast<std::uint64_t>(rests_on_directed ? result.directed_version.value_or(0) : 0),
      tally.inputs(),
      tally.mismatches(),
      tally.digest,
      tally.variation,
      {},
      {}};
  for (const Diagnosis& one : result.diagnosis) {
    entry.causes.push_back(
        {std::string(kCauseNames[one.cause]), one.inputs, extent_of(result.from, one.ranges)});
    if (one.cause != Cause::kUndefinedBehaviour) continue;
    std::vector<std::string>& extent = entry.causes.back().extent = {};
    std::ranges::transform(one.sites, std::back_inserter(extent), &Site::source);
  }
  for (const BuildInfo& build : result.builds) {
    if (!build.unavailable.empty()) entry.builds_not_run.push_back(build.name);
  }
  // Not the versions, which differ from machine to machine.
  std::set<std::string> kinds;
  for (const Cell& cell : result.matrix) {
    const std::string family = cell.compiler.substr(0, cell.compiler.find(' '));
    if (cell.unavailable.empty())
      kinds.insert(cell.variant.starts_with("sanitizers") ? family + " sanitizers" : family);
  }
  entry.matrix.assign(kinds.begin(), kinds.end());
  for (const PassInfo& pass : result.passes)
    entry.matrix_mismatches += pass.name == kMatrixPass ? pass.mismatches : 0;
  // A saved finding that is fixed changes nothing.
  if (result.fuzz) entry.inputs = entry.mismatches;
  std::ranges::sort(entry.causes, {}, &AcceptedCause::cause);
  return entry;
}

CodeRange parse_extent(const std::string& text, const Format& from) {
  const std::vector<std::string> ends = split(text.substr(0, text.find(' ')), '.');
  if (ends.empty()) throw Error("the baseline has a bad extent: '{:.100}'", text);
  return {parse_pattern(ends.front(), from), parse_pattern(ends.back(), from)};
}

std::string to_json(const Baseline& baseline) {
  Json casts = Json::object();
  for (const auto& [id, entry] : baseline) casts[id] = entry_json(entry);
  return json_text({{"schema", kBaselineSchema}, {"casts", casts}});
}

Baseline read_baseline(std::string_view text, const std::string& file) {
  Reader reader(text);
  try {
    return reader.read_all();
  } catch (const Stored::parse_error& error) {
    const std::size_t line = reader.line_at(error.byte == 0 ? 0 : error.byte - 1);
    throw Error("{}:{}: {:.300}", file, line, cause_of(error));
  } catch (const RepeatedKey& error) {
    throw Error("{}:{}: {}", file, reader.line_at(text.rfind(error.quoted)), error.what());
  } catch (const std::exception& error) {
    throw Error("{}:{}: {}{:.400}", file, reader.line(), reader.place(), cause_of(error));
  }
}

}  // namespace castcheck
