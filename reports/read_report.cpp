#include "reports/read_report.hpp"

#include <set>

#include "oracles/numbers.hpp"
#include "reports/json_parts.hpp"

namespace castcheck {
namespace {

using Stored = nlohmann::json;

// Far more than a report holds, and few enough to compare at once.
constexpr std::uint64_t kMaxSteps = 1 << 22;
constexpr int kMaxDepth = 32;

std::uint64_t hex_in(const Stored& field) { return parse_pattern(field.get<std::string>(), kF64); }

std::uint64_t count_in(const Stored& field) {
  if (!field.is_number_unsigned()) throw Error("{:.100} is not a count", field.dump());
  return field;
}

Ramp read_ramp(const Stored& json) {
  Ramp ramp{{hex_in(json.at("input")),
             {hex_in(json.at("output")), kTraceKindNames.parse(json.value("kind", "code"))}}};
  if (!json.contains("steps")) return ramp;
  ramp.steps = count_in(json.at("steps"));
  ramp.lengths = {hex_in(json.at("lengths").at(0)), hex_in(json.at("lengths").at(1))};
  ramp.stride = hex_in(json.at("stride"));
  return ramp;
}

// Every step must lie above the one before, and hold words of the cast's formats.
std::vector<Ramp> read_trace(const Stored& json, const Result& result) {
  const auto is_word = [](const Format& format, std::uint64_t word) {
    return word == format.word((word >> format.padding_bits) & low_bits(format.bits()));
  };
  std::vector<Ramp> trace;
  std::optional<std::uint64_t> previous;
  std::uint64_t steps = 0;
  for (const Stored& item : json) {
    const Ramp& ramp = trace.emplace_back(read_ramp(item));
    if (ramp.steps == 0 || ramp.steps > kMaxSteps - steps)
      throw Error("the trace has a bad number of steps");
    steps += ramp.steps;
    for (std::uint64_t k = 0; k < ramp.steps; ++k) {
      const auto [input, output] = ramp.at(k);
      if (previous >= input) throw Error("the trace's steps do not ascend at {:#x}", input);
      if (!is_word(result.from, input) ||
          (output.kind == Output::Kind::kCode && !is_word(result.to, output.bits))) {
        throw Error("the trace's step at {:#x} does not fit the formats", input);
      }
      previous = input;
    }
  }
  const std::uint64_t first =
      result.domain.empty() ? 0 : parse_domain(result.domain, result.from).front().first;
  if (trace.empty() || trace.front().first.input != result.from.word(first)) {
    throw Error("the trace does not start at the first input");
  }
  return trace;
}

NamedRule read_rule(const Stored& json, const Format& from, const Format& to) {
  const std::string name = json.at("rule");
  if (!json.contains("parts"))
    return resolve({name, {{"round", json.at("round")}}}, from, to).front();
  const Rule rule = with_parts({}, json.at("parts").get<Parts>(), to);
  if (const std::string_view why = obstacle(rule, from, to); !why.empty()) throw Error("{}", why);
  return {name, {}, rule, {}};
}

Result read_result(const Stored& json) {
  Result result;
  result.id = json.at("id");
  result.subject = json.at("subject");
  result.version = json.value("version", "");
  result.device_name = json.value("device_name", "");
  result.message = json.value("message", "");
  result.from = parse_format(json.at("from").get<std::string>());
  result.to = parse_format(json.at("to").get<std::string>());
  result.rule = read_rule(json, result.from, result.to);
  result.domain = json.value("domain", "");
  result.verdict = kVerdictNames.parse(json.at("verdict").get<std::string>());
  result.coverage = kCoverageNames.parse(json.at("coverage").get<std::string>());
  if (result.coverage == Coverage::kExhaustive && result.from.bits() > kF32.bits()) {
    throw Error("a source of {} bits cannot have been checked exhaustively", result.from.bits());
  }
  if (json.contains("directed_version")) result.directed_version = json.at("directed_version");
  result.tally.digest = hex_in(fmt::format("0x{}", json.at("digest").get<std::string>()));
  for (const Stored& pass : json.at("passes")) {
    result.passes.push_back({pass.at("name"), pass.at("build"), count_in(pass.at("inputs")),
                             count_in(pass.at("new_mismatches"))});
  }
  if (json.contains("trace")) result.trace = read_trace(json.at("trace"), result);
  return result;
}

// Without the library's own name for the error.
std::string_view cause_of(const std::exception& error) {
  const std::string_view text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find(' ') + 1) : text;
}

}  // namespace

std::vector<Result> read_results(std::string_view json_text) {
  std::string place = "it is not a castcheck report";
  try {
    // The library copies and prints nested values by recursion.
    const Stored report = Stored::parse(json_text, [](int depth, auto, const Stored&) {
      if (depth > kMaxDepth) throw Error("it nests over {} levels deep", kMaxDepth);
      return true;
    });
    if (report.at("schema") != kSchemaVersion) {
      throw Error("its schema is {:.20}, and this castcheck reads schema {}",
                  report.at("schema").dump(), kSchemaVersion);
    }
    if (!report.at("results").is_array()) throw Error("`results` is not a list");
    std::vector<Result> results;
    std::set<std::string> ids;
    for (const Stored& result : report.at("results")) {
      place = fmt::format("result {}", results.size() + 1);
      results.push_back(read_result(result));
      if (!ids.insert(results.back().id).second)
        throw Error("'{}' is there twice", results.back().id);
    }
    return results;
  } catch (const std::exception& error) {
    throw Error("{}: {:.300}", place, cause_of(error));
  }
}

}  // namespace castcheck
