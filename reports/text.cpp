#include "reports/text.hpp"

#include <algorithm>
#include <cctype>

namespace castcheck {
namespace {

std::string with_meaning(const std::string& text, const std::string& meaning) {
  return text == meaning ? text : fmt::format("{} ({})", text, meaning);
}

// A value that a float holds needs only the digits that tell floats apart.
std::string short_value(const Format& format, std::uint64_t code) {
  if (format.is_integer()) return value_text(format, code);
  const double value = to_double(format, code);
  const auto narrow = static_cast<float>(value);
  return format != kF64 && narrow == value ? fmt::format("{}", narrow) : fmt::format("{}", value);
}

std::string rounding_reason(const Value& value, const Format& to, Rounding rounding) {
  const auto rounded = [&](Rounding direction) {
    return to.is_integer() ? round_to_integer(value, direction)
                           : round_magnitude(value, to, direction);
  };
  if (rounded(Rounding::kUp) == rounded(Rounding::kDown)) return "the value is exact";
  const bool is_tie = rounded(Rounding::kNearestAway) != rounded(Rounding::kNearestZero);
  const auto nearest = [&](const char* way) {
    return is_tie ? fmt::format("it lies halfway, and ties go {}", way)
                  : "that is the nearer neighbour";
  };
  switch (rounding) {
    case Rounding::kNearestEven: return nearest("to the even code");
    case Rounding::kNearestOdd: return nearest("to the odd code");
    case Rounding::kNearestAway: return nearest("away from zero");
    case Rounding::kNearestZero: return nearest("toward zero");
    case Rounding::kTowardZero: return "that is the neighbour toward zero";
    case Rounding::kUp: return "that is the neighbour above";
    case Rounding::kDown: return "that is the neighbour below";
    case Rounding::kOdd: break;
  }
  return "that is the neighbour with the odd code";
}

std::string zero_sign_reason(const Format& to, const Rule& rule) {
  if (!to.has_negative_zero()) return "the target has no -0";
  if (rule.zero == ZeroSign::kSigned) return "zero keeps its sign";
  return rule.zero == ZeroSign::kPositive ? "the rule has only +0" : "either zero will do";
}

std::string beyond_reason(const Expected& expected, const Format& to, const Rule& rule,
                          Beyond part) {
  if (to.is_integer()) {
    if (part == Beyond::kAsNan) return "gives what NaN does";
    return part == Beyond::kSaturate ? "saturates" : "is left open";
  }
  if (to.is_nan(expected.code)) {
    return to.has_infinity() || part != Beyond::kIeee ? "gives NaN"
                                                      : "gives NaN, for want of an infinity";
  }
  const std::uint64_t magnitude = expected.code & to.magnitude_mask();
  if (magnitude > to.max_finite()) return "gives infinity";
  if (part == Beyond::kAsNan || magnitude != rule.largest(to)) return "gives what NaN does";
  if (part == Beyond::kSaturate) return "saturates";
  return to.has_nan() ? "stops there in this direction" : "saturates, for want of infinity and NaN";
}

std::string nan_reason(const Format& to, const Rule& rule) {
  switch (rule.nan) {
    case NanResult::kNan: return to.has_nan() ? "NaN stays NaN" : "the target has no NaN";
    case NanResult::kSign: return "NaN stays NaN, with its sign";
    case NanResult::kPayload: return "NaN is quieted, and keeps its sign and top payload bits";
    case NanResult::kAny: return "the rule leaves NaN open";
    default: return "the rule gives this for NaN";
  }
}

// "it lies beyond 448".
std::string beyond_text(const Value& value, const Format& to, const Rule& rule) {
  const bool is_low = value.negative && to.is_integer();
  return fmt::format("it {} {} {}", rule.threshold == Threshold::kExact ? "lies" : "rounds",
                     is_low ? "below" : "beyond", short_value(to, saturated(is_low, to, rule)));
}

std::string refusal_reason(const Value& value, Reason reason, const Format& to, const Rule& rule) {
  switch (reason) {
    case Reason::kNan: return "the target has no NaN";
    case Reason::kInfinity: return "the target has no infinity";
    case Reason::kOverflow: return beyond_text(value, to, rule);
    case Reason::kNegative: return "the target has no sign";
    case Reason::kUnderflow: return "it lies below the target's least value";
    default: return "the target does not hold it exactly";
  }
}

std::string unscaled_reason(Value value, const Format& to, const Rule& rule) {
  const Expected expected = expect(value, to, rule);
  if (expected.refused) return refusal_reason(value, expected.reason, to, rule);
  if (to.is_bool() && expected.reason != Reason::kFlushedInput)
    return "zero is false, and all else is true";
  switch (expected.reason) {
    case Reason::kNan: return nan_reason(to, rule);
    case Reason::kInfinity:
      return fmt::format("infinity {}", beyond_reason(expected, to, rule, rule.infinity));
    case Reason::kOverflow:
      return fmt::format("{}, and overflow {}", beyond_text(value, to, rule),
                         beyond_reason(expected, to, rule, rule.overflow));
    case Reason::kWrap:
      return fmt::format("{}, and wraps modulo 2^{}", beyond_text(value, to, rule), to.bits());
    case Reason::kBits: return "every bit pattern survives";
    case Reason::kFlushedInput: return "the rule reads a subnormal input as zero";
    case Reason::kFlushedOutput: return "the rule flushes a subnormal result";
    case Reason::kNegative:
      return rule.negative == Negative::kSigned ? "the target has no sign"
                                                : "the rule gives this for a negative input";
    case Reason::kUnderflow: return "the target has no zero, and nothing below its least value";
    case Reason::kRounding: break;
  }
  const bool drops_sign = value.negative && rule.negative == Negative::kMagnitude;
  if (drops_sign) value.negative = false;
  const bool is_zero = decode(to, expected.code).kind == Value::Kind::kZero && !to.is_integer();
  std::string text =
      value.kind == Value::Kind::kZero ? "it is zero" : rounding_reason(value, to, rule.rounding);
  if (drops_sign) return text + "; the rule drops the sign";
  return is_zero && value.negative ? fmt::format("{}; {}", text, zero_sign_reason(to, rule)) : text;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  // Only $'...' can spell a control character. It is POSIX since 2024.
  const bool escapes =
      std::ranges::any_of(word, [](unsigned char c) { return std::iscntrl(c) != 0; });
  std::string quoted = escapes ? "$'" : "'";
  for (const char c : word) {
    if (escapes && (c == '\'' || c == '\\' || std::iscntrl(static_cast<unsigned char>(c)) != 0)) {
      quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    }
  }
  return quoted + '\'';
}

std::string classes_text(const Tally& tally) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < tally.classes.size(); ++i) {
    const std::uint64_t mismatches = tally.classes[i].mismatches;
    if (mismatches != 0)
      parts.push_back(fmt::format("{} {}", count_text(mismatches), kClassNames.all[i]));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string choice_text(const Format& to, std::size_t freedom, const Choice& choice) {
  static constexpr std::array<const char*, kFreedomNames.all.size()> kCases{
      "where any NaN is right",
      "for NaN",
      "for negative inputs",
      "for zero",
      "above the range",
      "below the range",
      "for NaN",
      "where any payload is right",
      "where either zero is right",
      "just below the least normal value"};
  const char* foreign = to.is_integer() ? "values that the target lacks" : "NaN";
  std::vector<std::string> outputs;
  for (const Output& output : choice.shown()) {
    outputs.push_back(output.kind == Output::Kind::kCode ? output_text(to, output) : foreign);
  }
  return fmt::format(
      "{}{} {}{}", fmt::join(outputs, ", "), choice.has_others() ? ", ..." : "", kCases.at(freedom),
      choice.signalling == 0 ? "" : fmt::format("; {} signalling", count_text(choice.signalling)));
}

Rows fuzz_rows(const FuzzInfo& fuzz) {
  Rows rows;
  if (fuzz.guided_runs != 0 || fuzz.search_seconds != 0) {
    rows.push_back(
        {"search", fmt::format("{:.1f} s with --seed {}; {} guided runs; {} files in the corpus",
                               fuzz.search_seconds, fuzz.seed, count_text(fuzz.guided_runs),
                               count_text(fuzz.corpus))});
  }
  if (!fuzz.accepted.empty())
    rows.push_back(
        {"accepted", fmt::format("{}, as the baseline says", fmt::join(fuzz.accepted, ", "))});
  return rows;
}

}  // namespace

std::string output_text(const Format& to, const Output& output) {
  switch (output.kind) {
    case Output::Kind::kCode: return code_text(to, output.bits);
    case Output::Kind::kStrayBits: return word_text(to, output.bits);
    case Output::Kind::kForeignValue:
    case Output::Kind::kForeignNan: return "not-in-format";
    case Output::Kind::kUnwritten: return "unwritten";
    case Output::Kind::kOverrun: return "overrun";
    case Output::Kind::kRefused: return "refused";
    case Output::Kind::kCrash: return "crash";
    case Output::Kind::kHang: break;
  }
  return "hang";
}

std::string output_meaning(const Format& to, const Output& output) {
  switch (output.kind) {
    case Output::Kind::kCode: return value_text(to, output.bits);
    case Output::Kind::kStrayBits: return "stray high bits";
    case Output::Kind::kForeignValue: return value_text(kF64, output.bits);
    case Output::Kind::kForeignNan: return "nan";
    case Output::Kind::kOverrun: return "wrote outside the array";
    case Output::Kind::kRefused: return "threw";
    default: return "no result";
  }
}

Output parse_output(const std::string& text, const std::string& meaning, const Format& to) {
  static constexpr Names<int, 5> kFaults{"output",
                                         {"unwritten", "overrun", "refused", "crash", "hang"}};
  if (text == "not-in-format") {
    const std::uint64_t value = parse_input(meaning, kF64).code;
    return kF64.is_nan(value) ? Output{0, Output::Kind::kForeignNan}
                              : Output{value, Output::Kind::kForeignValue};
  }
  if (pattern_width(text) && to.is_integer()) return {parse_pattern(text, to)};
  if (pattern_width(text))
    return read_output({Layout::Kind::kCode, 8}, parse_pattern(text, kF64), to);
  return {0, static_cast<Output::Kind>(static_cast<int>(Output::Kind::kUnwritten) +
                                       kFaults.parse(text))};
}

std::string expected_text(const Format& to, const Expected& expected) {
  if (expected.refused) return "refused";
  switch (expected.freedom) {
    case Freedom::kNone:
    case Freedom::kZeroSign:
    case Freedom::kTininess: return code_text(to, expected.code);
    case Freedom::kWhichNan:
    case Freedom::kNanPayload: return "nan";
    default: return "any";
  }
}

std::string expected_meaning(const Format& to, const Expected& expected) {
  if (expected.refused) return "threw";
  return accepts_any_code(expected) ? "any" : value_text(to, expected.code);
}

std::string show_code(const Format& format, std::uint64_t code) {
  return with_meaning(code_text(format, code), short_value(format, code));
}

std::string show_output(const Format& to, const Output& output) {
  if (output.kind == Output::Kind::kCode) return show_code(to, output.bits);
  return with_meaning(output_text(to, output), output_meaning(to, output));
}

std::string show_expected(const Format& to, const Expected& expected) {
  if (expected.refused) return "a throw";
  switch (expected.freedom) {
    case Freedom::kNone: return show_code(to, expected.code);
    case Freedom::kZeroSign:
    case Freedom::kTininess:
      return fmt::format("{} or {}", show_code(to, expected.code),
                         show_code(to, expected.alternative));
    case Freedom::kWhichNan: return "a NaN";
    case Freedom::kNanPayload:
      return (expected.code & to.sign_bit()) == 0 ? "a positive NaN" : "a negative NaN";
    default: return to.is_integer() ? "any value" : "any code";
  }
}

std::string span_text(const Format& format, std::uint64_t first, std::uint64_t last) {
  const auto brief = [&](std::uint64_t code) {
    return format.is_integer() ? value_text(format, code)
                               : fmt::format("{:.6g}", to_double(format, code));
  };
  if ((first & format.sign_bit()) != 0 && !format.is_integer()) std::swap(first, last);
  return brief(first) == brief(last) ? brief(first)
                                     : fmt::format("{} to {}", brief(first), brief(last));
}

std::string show_range(const Format& format, const CountedRange& range) {
  if (range.first == range.last) return show_code(format, range.first);
  std::string values = span_text(format, range.first, range.last);
  if (values.find(' ') != std::string::npos) return values;
  return fmt::format("{}..{} ({})", code_text(format, range.first), code_text(format, range.last),
                     values);
}

std::string show_ranges(const Format& format, std::span<const CountedRange> ranges) {
  constexpr std::size_t kShown = 4;
  std::vector<std::string> parts;
  for (const CountedRange& range : ranges.first(std::min(ranges.size(), kShown))) {
    parts.push_back(show_range(format, range));
  }
  if (ranges.size() > kShown) parts.push_back(fmt::format("and {} more", ranges.size() - kShown));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string share_text(const CountedRange& range) {
  if (range.count >= range.inputs) {
    return range.count == 1 ? "1 input" : fmt::format("all {}", count_text(range.count));
  }
  return fmt::format("{} of {}", count_text(range.count), count_text(range.inputs));
}

std::string show_rule(const NamedRule& rule) {
  if (rule.name == "bits") return rule.name;
  std::string text = fmt::format("{}, {}", rule.name, round_name(rule.rule));
  for (const auto& [part, value] : rule.overrides) {
    if (part != "round") text += fmt::format(", {} {}", part, value);
  }
  return text;
}

std::string reason_text(const Format& from, std::uint64_t input, const Format& to,
                        const Rule& rule) {
  const Claim claim = Claim{from, to, rule}.unscaled();
  const Value value = decode(claim.from, input);
  const std::string reason = unscaled_reason(value, to, claim.rule);
  return rule.scale == 0 || value.kind != Value::Kind::kNumber ? reason : "once scaled, " + reason;
}

std::string short_version(const std::string& version) {
  for (const std::string& word : split(version, ' ')) {
    if (word.find('.') != std::string::npos &&
        word.find_first_not_of("0123456789.") == std::string::npos)
      return word;
  }
  return version.substr(0, 24);
}

std::string digest_text(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

std::string word_type(const Format& format) {
  return fmt::format("uint{}_t", 8 * format.storage_bytes());
}

std::string element_type(const Format& format) {
  if (format.is_bool()) return "bool";
  if (format.is_integer())
    return fmt::format("{}int{}_t", format.is_signed ? "" : "u", format.bits());
  if (format == kF32) return "float";
  return format == kF64 ? "double" : word_type(format);
}

std::string shell_text(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  std::ranges::transform(words, std::back_inserter(quoted), shell_word);
  return fmt::format("{}", fmt::join(quoted, " "));
}

const char* input_noun(const Result& result) {
  return is_of_blocks(result.operation) ? "block" : "input";
}

std::string coverage_text(const Result& result) {
  const std::string which =
      result.shard ? fmt::format(" {}/{}", result.shard->shard.index, result.shard->shard.count)
                   : "";
  if (result.has_every_maximum && !result.shard) return "directed, with every block maximum";
  return fmt::format("{}{}{}{}", kCoverageNames[result.coverage], which,
                     result.domain.empty() ? "" : ", in the domain ", result.domain);
}

std::string failure_text(const Result& result) {
  if (result.was_cut_short()) return "the subject did not return";
  if (result.tally.mismatches() == 0)
    return fmt::format("it has undefined behaviour, though no result is wrong ({})",
                       coverage_text(result));
  if (result.fuzz) return fmt::format("found {} ({})", causes_text(result), coverage_text(result));
  return fmt::format("{} of {} {}s differ ({})", count_text(result.tally.mismatches()),
                     count_text(result.tally.inputs()), input_noun(result), coverage_text(result));
}

std::string causes_text(const Result& result) {
  std::vector<std::string_view> causes;
  causes.reserve(result.diagnosis.size());
  for (const Diagnosis& one : result.diagnosis) causes.push_back(kCauseNames[one.cause]);
  return fmt::format("{}", fmt::join(causes, ", "));
}

bool is_worse(const Result& a, const Result& b) {
  const auto key = [](const Result& result) {
    return std::tuple(result.was_cut_short(), result.tally.mismatches(), result.id);
  };
  return key(a) > key(b);
}

Rows example_rows(const Result& result, const Example& example) {
  const auto& [input, got, place] = example.mismatch;
  const PassInfo& pass = result.passes[example.pass];
  std::string where;
  if (place.length != 0) where = fmt::format(" at index {} of {}", place.index, place.length);
  if (result.fuzz ? pass.build != result.builds.at(0).name : example.pass != 0)
    where += fmt::format(" in the {} build", pass.build);
  return {{"input", fmt::format("{} gives {}{}", show_code(result.from, input),
                                show_output(result.to, got), where)},
          {"want", fmt::format("{}: {}", show_expected(result.to, example.want),
                               reason_text(result.from, input, result.to, result.rule.rule))}};
}

Rows evidence_rows(const Result& result, const Diagnosis& diagnosis) {
  Rows rows = diagnosis.inputs == 0 ? Rows{} : example_rows(result, diagnosis.example);
  std::ranges::copy(site_rows(diagnosis), std::back_inserter(rows));
  return rows;
}

Rows site_rows(const Diagnosis& diagnosis) {
  Rows rows;
  for (const auto& [location, text, source] : diagnosis.sites)
    rows.push_back({"at", fmt::format("{}{}{}", location,
                                      location.empty() || text.empty() ? "" : ": ", text)});
  return rows;
}

std::string size_text(const Result& result, const Diagnosis& diagnosis) {
  const std::uint64_t count = diagnosis.inputs == 0 ? diagnosis.sites.size() : diagnosis.inputs;
  return fmt::format("{} {}{}", count_text(count),
                     diagnosis.inputs == 0 ? "place" : input_noun(result), count == 1 ? "" : "s");
}

Rows fact_rows(const Result& result) {
  Rows rows;
  if (result.fuzz) rows = fuzz_rows(*result.fuzz);
  if (!result.fits.empty())
    rows.push_back({"fits", "every result is right by " + shell_text(result.fits)});
  if (result.tally.mismatches() > 1) rows.push_back({"classes", classes_text(result.tally)});
  rows.push_back(
      {"rule", show_rule(result.rule) +
                   (result.rule_inferred ? " (the best fit, as no rule was given)" : "")});
  if (result.is_recorded() && !result.message.empty()) rows.push_back({"beware", result.message});
  if (!result.rule.caveat.empty()) rows.push_back({"caveat", result.rule.caveat});
  for (const auto& [topic, text] : result.observed) rows.push_back({topic, text});
  if (!result.note.empty()) rows.push_back({"note", result.note});
  for (std::size_t i = 0; i < result.tally.choices.size(); ++i) {
    const Choice& choice = result.tally.choices[i];
    if (choice.inputs != 0) rows.push_back({"chose", choice_text(result.to, i, choice)});
  }
  for (const BuildInfo& build : result.builds) {
    rows.push_back({build.name, build.unavailable.empty() ? fmt::format("{} {}", build.compiler,
                                                                        fmt::join(build.flags, " "))
                                                          : "not run: " + build.unavailable});
  }
  if (result.device == Device::kGpu) rows.push_back({"gpu", result.device_name});
  return rows;
}

}  // namespace castcheck
