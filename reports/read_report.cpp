#include "reports/read_report.hpp"

#include <set>
#include <utility>

#include "oracles/blocks/names.hpp"
#include "oracles/numbers.hpp"
#include "reports/call_json.hpp"
#include "reports/odds_json.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// Far more than a report holds, and few enough to compare at once.
constexpr std::uint64_t kMaxSteps = 1 << 22;

template <class Read>
auto each_in(const Stored& list, Read read) {
  std::vector<decltype(read(list))> items;
  for (const Stored& item : list_in(list)) items.push_back(read(item));
  return items;
}

// The library would cast any number, which is undefined for 1e308.
int int_in(const Stored& field) {
  const std::uint64_t count = count_in(field);
  if (!std::in_range<int>(count)) throw Error("{} is too large", count);
  return static_cast<int>(count);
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
  for (const Stored& item : list_in(json)) {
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
  if (result.shard) return trace;
  const std::uint64_t first = parse_domain_or_whole(result.domain, result.from).front().first;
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
  return name_as(name, rule, from, to);
}

Example read_case(const Stored& json, const Result& result) {
  if (result.operation != Operation::kCast) {
    return {.mismatch = {count_in(json.at("case"))},
            .worded = Worded{json.at("input"), json.at("input_value"), json.at("got"),
                             json.at("got_value"), json.at("want"), json.at("want_value"),
                             json.at("reason")}};
  }
  Example example{{parse_pattern(text_in(json.at("input")), result.from),
                   parse_output(json.at("got"), json.at("got_value"), result.to),
                   {}}};
  if (json.contains("call")) {
    example.mismatch.place.length = int_in(json["call"].at("length"));
    example.mismatch.place.index = int_in(json["call"].at("index"));
  }
  example.want = expect(result.from, example.mismatch.input, result.to, result.rule.rule);
  return example;
}

Example read_example(const Stored& json, const Result& result) {
  Example example = read_case(json, result);
  example.input_class = kClassNames.parse(text_in(json.at("class")));
  const auto pass = std::ranges::find_if(result.passes, [&](const PassInfo& one) {
    return json.at("pass") == one.name && json.at("build") == one.build;
  });
  if (pass == result.passes.end()) throw Error("an example is from a pass that is not listed");
  example.pass = pass - result.passes.begin();
  return example;
}

std::vector<CountedRange> read_ranges(const Stored& owner, const Format& from) {
  return each_in(owner.value("ranges", Stored::array()), [&](const Stored& range) {
    return CountedRange{parse_pattern(text_in(range.at("first")), from),
                        parse_pattern(text_in(range.at("last")), from),
                        count_in(range.at("mismatches")), count_in(range.at("inputs"))};
  });
}

Cell read_cell(const Stored& json, const Format& from) {
  return {json.at("compiler"),
          json.at("variant"),
          json.value("unavailable", ""),
          count_in(json.at("changed")),
          count_in(json.at("wrong")),
          read_ranges(json, from),
          count_in(json.value("undefined", Stored(0U)))};
}

FuzzInfo read_fuzz(const Stored& json) {
  return {count_in(json.at("seed")),
          count_in(json.at("conversions")),
          count_in(json.at("guided_runs")),
          count_in(json.at("corpus")),
          count_in(json.at("replayed")),
          json.at("search_seconds"),
          each_in(json.at("accepted"), text_in)};
}

// The first release gave a cause no ranges and no example of its own.
Diagnosis read_diagnosis(const Stored& json, const Result& result) {
  Example example;
  if (json.at("inputs") != 0)
    example =
        json.contains("example") ? read_example(json["example"], result) : result.examples.at(0);
  const auto read_site = [](const Stored& site) {
    return Site{site.at("location"), site.at("text"), site.at("source")};
  };
  const auto read_symptom = [](const Stored& symptom) {
    return std::pair(text_in(symptom.at("text")), count_in(symptom.at("inputs")));
  };
  return {
      kCauseNames.parse(text_in(json.at("cause"))),
      count_in(json.at("inputs")),
      json.at("text"),
      read_ranges(json, result.from),
      example,
      json.value("replay", ""),
      each_in(json.value("symptoms", Stored::array()), read_symptom),
      hex_in(json.value("severity", "0x0")),
      each_in(json.value("sites", Stored::array()), read_site),
      json.contains("call") ? std::optional(read_call(json["call"], result.from)) : std::nullopt};
}

Tally read_tally(const Stored& json, const Format& to) {
  Tally tally;
  for (std::size_t i = 0; i < tally.classes.size(); ++i) {
    const Stored& counts = json.at("classes").at(std::string(kClassNames.all[i]));
    tally.classes[i] = {count_in(counts.at("inputs")), count_in(counts.at("mismatches")), {}};
  }
  for (const Stored& stored : list_in(json.at("choices"))) {
    Choice& choice =
        tally.choices[static_cast<std::size_t>(kFreedomNames.parse(text_in(stored.at("freedom"))))];
    choice.inputs = count_in(stored.at("inputs"));
    choice.signalling = count_in(stored.at("signalling"));
    for (const Stored& output : list_in(stored.at("outputs")))
      choice.outputs.offer(parse_output(output, "nan", to));
    // It sorts after any output, and so stands for those that are not shown.
    if (stored.at("other_outputs")) choice.outputs.offer({0, Output::Kind::kHang});
  }
  tally.digest = digest_in(json.at("digest"));
  if (json.contains("variation")) tally.variation = digest_in(json["variation"]);
  return tally;
}

// A report that contradicts itself could pass a gate that its counts would fail.
void require_consistent(const Result& result, const Stored& json) {
  const std::uint64_t mismatches = result.tally.mismatches();
  if (json.at("inputs") != result.tally.inputs() || json.at("mismatches") != mismatches) {
    throw Error("its classes do not add up to its counts");
  }
  const bool fails = result.verdict == Verdict::kFail;
  if (fails == result.diagnosis.empty() || (mismatches == 0) != result.examples.empty() ||
      (mismatches != 0 && !fails)) {
    throw Error("its verdict does not agree with its mismatches");
  }
  if (result.was_checked() && result.passes.empty()) throw Error("it has a verdict, but no pass");
  const bool is_stochastic = result.operation == Operation::kStochastic;
  if (is_stochastic != (result.rule.rule.chance != Chance::kNone) ||
      result.odds.has_value() != (is_stochastic && result.was_checked() && !result.was_cut_short()))
    throw Error("its fields disagree on whether it is stochastic");
  if (result.coverage == Coverage::kShard && !result.shard)
    throw Error("it does not say which shard it is");
  const Coverage whole = result.shard ? result.shard->whole : result.coverage;
  if (result.is_lacking && (result.verdict != Verdict::kSkipped || result.type.empty()))
    throw Error("only a skipped part of a type can be lacking");
  if (whole == Coverage::kExhaustive && result.from.bits() > kF32.bits() &&
      result.operation != Operation::kLimits) {
    throw Error("a source of {} bits cannot have been checked exhaustively", result.from.bits());
  }
}

HostComparison read_host(const Stored& json) {
  return {HostComparison::kOutcomeNames.parse(text_in(json.at("outcome"))),
          count_in(json.at("inputs")), count_in(json.at("differing")), count_in(json.at("open")),
          json.at("text")};
}

Result read_result(const Stored& json);

ShardInfo read_shard(const Stored& json) {
  const Shard shard{count_in(json.at("index")), count_in(json.at("count"))};
  if (shard.index < 1 || shard.index > shard.count || shard.count > kMaxShards) {
    throw Error("there is no shard {}/{}", shard.index, shard.count);
  }
  return {shard, kCoverageNames.parse(text_in(json.at("of"))), json.at("sources"),
          each_in(json.at("by_rule"), read_result)};
}

Result read_result(const Stored& json) {
  Result result;
  result.id = json.at("id");
  result.subject = json.at("subject");
  result.version = json.value("version", "");
  result.code = json.at("code");
  result.definition = json.value("definition", "");
  result.note = json.value("note", "");
  const Scalar source = parse_scalar(text_in(json.at("from")));
  const Scalar target = parse_scalar(text_in(json.at("to")));
  result.from = source.format;
  result.to = target.format;
  result.operation = json.contains("operation") ? kOperationNames.parse(text_in(json["operation"]))
                                                : cast_between(source, target);
  result.type = json.value("type", "");
  result.is_lacking = json.value("lacking", false);
  result.blocking = std::max(source.blocking, target.blocking);
  if ((is_of_blocks(result.operation) || result.blocking != Blocking::kNone) &&
      result.operation != cast_between(source, target))
    throw Error("its operation does not suit its formats");
  result.has_every_maximum = json.value("every_maximum", false);
  result.rule = is_of_blocks(result.operation)
                    ? resolve_blocks({text_in(json.at("rule")), json.at("block").get<Parts>()},
                                     source, target)
                          .front()
                    : read_rule(json, result.from, result.to);
  result.rule_inferred = json.at("rule_inferred");
  result.domain = json.value("domain", "");
  parse_domain_or_whole(result.domain, result.from);
  result.device = kDeviceNames.parse(text_in(json.at("device")));
  result.device_name = json.value("device_name", "");
  if (json.contains("lane"))
    result.lane = {int_in(json["lane"].at("index")), int_in(json["lane"].at("count"))};
  if (json.contains("host")) result.host = read_host(json["host"]);
  result.verdict = kVerdictNames.parse(text_in(json.at("verdict")));
  result.coverage = kCoverageNames.parse(text_in(json.at("coverage")));
  result.message = json.value("message", "");
  if (json.contains("directed_version")) result.directed_version = int_in(json["directed_version"]);
  if (json.contains("interface")) {
    const Stored& interface = json["interface"];
    result.is_array = interface.at("array");
    result.layout = {kLayoutNames.parse(text_in(interface.at("returns"))),
                     std::clamp(int_in(interface.at("bytes")), 1, 8)};
  }
  if (json.contains("shard")) result.shard = read_shard(json["shard"]);
  result.builds = each_in(json.at("builds"), [](const Stored& build) {
    return BuildInfo{build.at("name"), build.at("compiler"), build.at("compiler_version"),
                     build.at("flags"), build.value("unavailable", "")};
  });
  result.passes = each_in(json.at("passes"), [](const Stored& pass) {
    return PassInfo{pass.at("name"), pass.at("build"), count_in(pass.at("inputs")),
                    count_in(pass.at("new_mismatches"))};
  });
  result.tally = read_tally(json, result.to);
  result.knows_variation = json.contains("parts");
  result.examples =
      each_in(json.at("examples"), [&](const Stored& one) { return read_example(one, result); });
  result.diagnosis =
      each_in(json.at("diagnosis"), [&](const Stored& one) { return read_diagnosis(one, result); });
  result.matrix = each_in(json.value("matrix", Stored::array()),
                          [&](const Stored& one) { return read_cell(one, result.from); });
  if (json.contains("fuzz")) result.fuzz = read_fuzz(json["fuzz"]);
  if (json.contains("stochastic")) result.odds = read_odds(json["stochastic"], result.from);
  result.fits = each_in(json.value("fits", Stored::array()), text_in);
  result.observed = each_in(json.value("observed", Stored::array()), [](const Stored& one) {
    return std::pair(text_in(one.at("topic")), text_in(one.at("text")));
  });
  const Stored probes = json.value("probes", Stored::object());
  for (const auto& [name, probe] : probes.items()) {
    result.probes.push_back({kClassNames.parse(name),
                             parse_pattern(text_in(probe.at("input")), result.from),
                             parse_output(probe.at("got"), probe.at("got_value"), result.to)});
  }
  std::ranges::sort(result.probes, {}, &Probe::input_class);
  require_consistent(result, json);
  if (json.contains("trace")) result.trace = read_trace(json["trace"], result);
  return result;
}

LibraryInfo read_library(const Stored& json) {
  return {json.at("name"),           json.at("title"),       json.at("found"),
          json.value("version", ""), json.value("path", ""), json.value("get", "")};
}

}  // namespace

Report read_report(std::string_view json_text) {
  std::string place = "it is not a castcheck report";
  try {
    const Stored json = parse_stored(json_text);
    require_schema(json, kSchemaVersion);
    Report report{json.at("castcheck"), each_in(json.at("libraries"), read_library), {}};
    std::set<std::string> ids;
    for (const Stored& stored : list_in(json.at("results"))) {
      place = fmt::format("result {}", report.results.size() + 1);
      Result& result = report.results.emplace_back(read_result(stored));
      if (!ids.insert(result.id).second) throw Error("'{}' is there twice", result.id);
      result.seconds = json.at("seconds").value(result.id, 0.0);
      if (result.seconds < 0 || result.seconds > 1e9) throw Error("its seconds are not a duration");
    }
    return report;
  } catch (const std::exception& error) {
    throw Error("{}: {:.300}", place, cause_of(error));
  }
}

}  // namespace castcheck
