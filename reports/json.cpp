#include "reports/json.hpp"

#include "reports/call_json.hpp"
#include "reports/odds_json.hpp"
#include "reports/reason_text.hpp"
#include "reports/regression.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

Json classes_json(const Tally& tally) {
  Json classes;
  for (std::size_t i = 0; i < tally.classes.size(); ++i) {
    classes[std::string(kClassNames.all[i])] = {{"inputs", tally.classes[i].inputs},
                                                {"mismatches", tally.classes[i].mismatches}};
  }
  return classes;
}

Json choices_json(const Result& result) {
  Json choices = Json::array();
  for (std::size_t i = 0; i < result.tally.choices.size(); ++i) {
    const Choice& choice = result.tally.choices[i];
    if (choice.inputs == 0) continue;
    choices.push_back(
        {{"freedom", kFreedomNames.all[i]},
         {"inputs", choice.inputs},
         {"outputs",
          array_of(choice.shown(), [&](const Output& got) { return output_text(result.to, got); })},
         {"other_outputs", choice.has_others()},
         {"signalling", choice.signalling}});
  }
  return choices;
}

Worded words_of(const Result& result, const Example& example) {
  const auto& [input, got, place] = example.mismatch;
  if (example.worded) return *example.worded;
  return {code_text(result.from, input),
          value_text(result.from, input),
          output_text(result.to, got),
          output_meaning(result.to, got),
          expected_text(result.to, example.want),
          expected_meaning(result.to, example.want),
          reason_text(result.from, input, result.to, result.rule.rule)};
}

Json example_json(const Result& result, const Example& example) {
  const Worded words = words_of(result, example);
  const Place& place = example.mismatch.place;
  Json json{{"input", words.input},
            {"got", words.got},
            {"want", words.want},
            {"input_value", words.input_value},
            {"got_value", words.got_value},
            {"want_value", words.want_value},
            {"reason", words.reason},
            {"class", kClassNames[example.input_class]},
            {"pass", result.passes[example.pass].name},
            {"build", result.passes[example.pass].build}};
  if (example.worded) json["case"] = example.mismatch.input;
  if (place.length != 0) json["call"] = {{"length", place.length}, {"index", place.index}};
  return json;
}

Json ranges_json(const Format& from, std::span<const CountedRange> ranges) {
  return array_of(ranges, [&](const CountedRange& range) {
    return Json{{"first", code_text(from, range.first)},
                {"last", code_text(from, range.last)},
                {"inputs", range.inputs},
                {"mismatches", range.count}};
  });
}

Json cell_json(const Format& from, const Cell& cell) {
  Json json{{"compiler", cell.compiler},
            {"variant", cell.variant},
            {"changed", cell.changed},
            {"wrong", cell.wrong}};
  if (cell.changed != 0) json["ranges"] = ranges_json(from, cell.ranges);
  if (cell.undefined != 0) json["undefined"] = cell.undefined;
  add_text(json, "unavailable", cell.unavailable);
  return json;
}

Json fuzz_json(const FuzzInfo& fuzz) {
  return {{"seed", fuzz.seed},
          {"conversions", fuzz.conversions},
          {"guided_runs", fuzz.guided_runs},
          {"corpus", fuzz.corpus},
          {"replayed", fuzz.replayed},
          {"search_seconds", std::round(fuzz.search_seconds * 1000) / 1000},
          {"accepted", fuzz.accepted}};
}

Json diagnosis_json(const Result& result, const Diagnosis& diagnosis) {
  Json json{{"cause", kCauseNames[diagnosis.cause]},
            {"inputs", diagnosis.inputs},
            {"text", diagnosis.text}};
  if (diagnosis.inputs != 0) {
    if (!diagnosis.example.worded) json["ranges"] = ranges_json(result.from, diagnosis.ranges);
    json["example"] = example_json(result, diagnosis.example);
  }
  if (!diagnosis.sites.empty()) {
    json["sites"] = array_of(diagnosis.sites, [](const Site& site) {
      return Json{{"location", site.location}, {"text", site.text}, {"source", site.source}};
    });
  }
  if (diagnosis.call) json["call"] = call_json(result.from, *diagnosis.call);
  json["replay"] = diagnosis.replay;
  if (!result.shard) return json;
  json["severity"] = fmt::format("{:#x}", diagnosis.severity);
  json["symptoms"] = array_of(diagnosis.symptoms, [](const auto& symptom) {
    return Json{{"text", symptom.first}, {"inputs", symptom.second}};
  });
  return json;
}

Json probes_json(const Result& result) {
  Json probes = Json::object();
  for (const auto& [input_class, input, got] : result.probes) {
    probes[std::string(kClassNames[input_class])] = {{"input", code_text(result.from, input)},
                                                     {"got", output_text(result.to, got)},
                                                     {"got_value", output_meaning(result.to, got)}};
  }
  return probes;
}

Json parts_json(const Result& result) {
  Json parts;
  for (const RulePart& part : rule_parts())
    parts[part.name] = part.get(result.rule.rule, result.to);
  return parts;
}

Json ramp_json(const Result& result, const Ramp& ramp) {
  Json json{{"input", word_text(result.from, ramp.first.input)},
            {"output", word_text(result.to, ramp.first.output.bits)}};
  if (ramp.first.output.kind != Output::Kind::kCode) {
    json["kind"] = kTraceKindNames[ramp.first.output.kind];
  }
  if (ramp.steps > 1) {
    const auto hex = [](std::uint64_t number) { return fmt::format("{:#x}", number); };
    json["steps"] = ramp.steps;
    json["lengths"] = array_of(ramp.lengths, hex);
    json["stride"] = hex(ramp.stride);
  }
  return json;
}

Json build_json(const BuildInfo& build) {
  Json json{{"name", build.name},
            {"compiler", build.compiler},
            {"compiler_version", build.compiler_version},
            {"flags", build.flags}};
  add_text(json, "unavailable", build.unavailable);
  return json;
}

Json host_json(const HostComparison& host) {
  return {{"outcome", HostComparison::kOutcomeNames[host.outcome]},
          {"inputs", host.inputs},
          {"differing", host.differing},
          {"open", host.open},
          {"text", host.text}};
}

Json result_json(const Result& result) {
  Json json{{"id", result.id},
            {"subject", result.subject},
            {"code", result.code},
            {"from", name_of(result.source())},
            {"to", name_of(result.target())},
            {"rule", result.rule.name},
            {"round", round_name(result.rule.rule)},
            {"parts", parts_json(result)},
            {"rule_inferred", result.rule_inferred},
            {"device", kDeviceNames[result.device]},
            {"verdict", kVerdictNames[result.verdict]},
            {"coverage", kCoverageNames[result.coverage]},
            {"inputs", result.tally.inputs()},
            {"mismatches", result.tally.mismatches()}};
  if (!follows_from_types(result.operation)) json["operation"] = kOperationNames[result.operation];
  if (is_of_blocks(result.operation)) json["block"] = result.rule.overrides;
  if (result.has_every_maximum) json["every_maximum"] = true;
  add_text(json, "type", result.type);
  if (result.is_lacking) json["lacking"] = true;
  add_text(json, "domain", result.domain);
  add_text(json, "rule_caveat", result.rule.caveat);
  add_text(json, "message", result.message);
  add_text(json, "definition", result.definition);
  add_text(json, "note", result.note);
  add_text(json, "version", result.version);
  add_text(json, "device_name", result.device_name);
  if (result.lane.count > 1)
    json["lane"] = {{"index", result.lane.index}, {"count", result.lane.count}};
  if (result.host) json["host"] = host_json(*result.host);
  if (result.directed_version) json["directed_version"] = *result.directed_version;
  if (result.layout.bytes != 0) {
    json["interface"] = {{"array", result.is_array},
                         {"returns", kLayoutNames[result.layout.kind]},
                         {"bytes", result.layout.bytes}};
  }
  json["classes"] = classes_json(result.tally);
  json["choices"] = choices_json(result);
  json["probes"] = probes_json(result);
  for (const auto& [topic, text] : result.observed)
    json["observed"].push_back({{"topic", topic}, {"text", text}});
  json["diagnosis"] =
      array_of(result.diagnosis, [&](const Diagnosis& one) { return diagnosis_json(result, one); });
  if (!result.fits.empty()) json["fits"] = result.fits;
  add_text(json, "regression_test", regression_test(result));
  json["examples"] =
      array_of(result.examples, [&](const Example& one) { return example_json(result, one); });
  json["digest"] = digest_text(result.tally.digest);
  if (result.tally.variation != 0) json["variation"] = digest_text(result.tally.variation);
  json["builds"] = array_of(result.builds, build_json);
  json["passes"] = array_of(result.passes, [](const PassInfo& pass) {
    return Json{{"name", pass.name},
                {"build", pass.build},
                {"inputs", pass.inputs},
                {"new_mismatches", pass.mismatches}};
  });
  if (!result.matrix.empty())
    json["matrix"] =
        array_of(result.matrix, [&](const Cell& cell) { return cell_json(result.from, cell); });
  if (result.fuzz) json["fuzz"] = fuzz_json(*result.fuzz);
  if (result.odds) json["stochastic"] = odds_json(*result.odds, result);
  if (result.trace) {
    json["trace"] =
        array_of(*result.trace, [&](const Ramp& one) { return ramp_json(result, one); });
  }
  if (result.shard) {
    const auto& [shard, whole, sources, by_rule] = *result.shard;
    json["shard"] = {{"index", shard.index},
                     {"count", shard.count},
                     {"of", kCoverageNames[whole]},
                     {"sources", sources},
                     {"by_rule", array_of(by_rule, result_json)}};
  }
  return json;
}

Json library_json(const LibraryInfo& library) {
  Json json{{"name", library.name}, {"title", library.title}, {"found", library.found}};
  add_text(json, "version", library.version);
  add_text(json, "path", library.path);
  if (!library.found) add_text(json, "get", library.get);
  return json;
}

}  // namespace

std::string to_json(const Report& report) {
  Json seconds = Json::object();
  for (const Result& result : report.results) {
    seconds[result.id] = std::round(result.seconds * 1000) / 1000;
  }
  const Json json{{"schema", kSchemaVersion},
                  {"castcheck", report.castcheck},
                  {"libraries", array_of(report.libraries, library_json)},
                  {"results", array_of(report.results, result_json)},
                  {"seconds", seconds}};
  return json_text(json);
}

}  // namespace castcheck
