// A libFuzzer target for castcheck's own parsers; scripts/fuzz-parsers builds and runs it. A parser
// may refuse its input with an Error. What it accepts must read back the same once it is printed.
//
// An input with a brace first is a report or a baseline. Any other is these lines: the source
// format, the target format, a value, a domain, a rule, and any number of `part=value`.
#include <cstdlib>
#include <random>

#include "generators/hard_cases.hpp"
#include "reports/baseline.hpp"
#include "reports/json.hpp"
#include "reports/read_report.hpp"
#include "reports/stored_json.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace castcheck::parsers_fuzz {
namespace {

enum Line : std::uint8_t { kFrom, kTo, kValue, kDomain, kRule, kFirstPart };

void require(bool holds, std::string_view property) {
  if (holds) return;
  fmt::print(stderr, "It is not so that {}.\n", property);
  std::abort();
}

// Only here may anything be thrown.
template <class Parse, class... Args>
auto unless_refused(Parse parse, const Args&... args) -> std::optional<decltype(parse(args...))> {
  try {
    return parse(args...);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void check_value(std::uint64_t code, const Format& format) {
  require(parse_input(code_text(format, code), format).code == code, "a code reads back");
  const std::uint64_t again = parse_input(value_text(format, code), format).code;
  require(is_alike({again}, {code}, format), "a value reads back");
}

void check_domain(const Domain& domain, const Format& format) {
  require(!domain.empty(), "a domain has inputs");
  std::optional<std::uint64_t> previous;
  for (const CodeRange& range : domain) {
    require(previous < range.first && range.first <= range.last, "a domain's ranges ascend");
    previous = range.last;
    for (const std::uint64_t end : {range.first, range.last}) {
      check_value(end, format);
      if (format.is_nan(end)) continue;
      // The shortest decimal is not exact.
      const std::string bound = format.is_integer() ? value_text(format, end)
                                                    : fmt::format("{:a}", to_double(format, end));
      const Domain alone = parse_domain(fmt::format("{0}..{0}", bound), format);
      require(!intersection(alone, {{end, end}}).empty(), "a range holds its own bounds");
    }
  }
}

void check_rule(const NamedRule& rule, const Format& from, const Format& to, std::uint64_t input) {
  require(resolve({rule.name, rule.overrides}, from, to).front().rule == rule.rule,
          "a rule's options declare it");
  Parts parts;
  for (const RulePart& part : rule_parts()) parts[part.name] = part.get(rule.rule, to);
  require(with_parts({}, parts, to) == rule.rule, "a rule's parts read back");
  const Expected want = expect(from, input, to, rule.rule);
  require(want.refused || (want.code <= low_bits(to.bits()) && accepts(want, {want.code}, to)),
          "a rule has a right output");
}

void check_words(std::string_view text) {
  const std::vector<std::string> lines = split(text, '\n');
  if (lines.size() < kFirstPart) return;
  const auto from = unless_refused(parse_format, lines[kFrom]);
  const auto to = unless_refused(parse_format, lines[kTo]);
  for (const auto& format : {from, to}) {
    if (format) require(parse_format(name_of(*format)) == *format, "a format's name reads back");
  }
  if (!from || !to) return;

  const auto input = unless_refused(parse_input, lines[kValue], *from);
  if (input) check_value(input->code, *from);
  if (const auto domain = unless_refused(parse_domain, lines[kDomain], *from))
    check_domain(*domain, *from);

  Declaration declaration;
  if (lines[kRule] != "-") declaration.rule = lines[kRule];
  for (const std::string& line : std::span(lines).subspan(kFirstPart)) {
    declaration.parts[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  if (const auto rules = unless_refused(resolve, declaration, *from, *to)) {
    for (const NamedRule& rule : *rules) check_rule(rule, *from, *to, input ? input->code : 0);
  }
}

void check_baseline(const Baseline& baseline) {
  const std::string text = to_json(baseline);
  require(to_json(read_baseline(text, "file")) == text, "a baseline reads back");
}

void check_report(const Report& report) {
  const std::string text = to_json(report);
  require(to_json(read_report(text)) == text, "a report reads back");
  for (const Result& result : report.results) {
    require(!describe_result(result).empty(), "a result can be shown");
    if (result.was_checked() && result.coverage <= Coverage::kDirected) {
      check_baseline({{result.id, accept(result)}});
    }
  }
}

void check(std::string_view text) {
  if (!text.starts_with('{')) {
    check_words(text);
    return;
  }
  if (const auto report = unless_refused(read_report, text)) check_report(*report);
  if (const auto baseline = unless_refused(read_baseline, text, "file")) check_baseline(*baseline);
}

void list_nodes(Stored& node, std::vector<Stored*>& nodes) {
  nodes.push_back(&node);
  if (!node.is_structured()) return;
  for (Stored& child : node) list_nodes(child, nodes);
}

std::string mutated(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 16);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

// A changed byte seldom gets past the JSON library or a format's name. So this changes one node of
// JSON, or one line of words.
class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::string mutate(const std::string& text) {
    if (one_in(16)) return mutated(text);
    Stored json = Stored::parse(text, nullptr, /*allow_exceptions=*/false);
    if (json.is_object()) {
      mutate_node(json);
      return json.dump(-1, ' ', false, Stored::error_handler_t::replace);
    }
    std::vector<std::string> lines = split(text, '\n');
    const std::size_t at = below(lines.size() + 1);
    lines.resize(std::max(lines.size(), at + 1), "-");
    lines[at] = one_in(2) ? mutated(lines[at]) : likely_line(at);
    if (lines.size() > kFirstPart && one_in(4)) lines.erase(lines.begin() + kFirstPart);
    return fmt::format("{}", fmt::join(lines, "\n"));
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  auto any_of(const auto& choices) { return choices[below(std::size(choices))]; }

  void mutate_node(Stored& json) {
    std::vector<Stored*> nodes;
    list_nodes(json, nodes);
    Stored& node = *any_of(nodes);
    const bool keeps_type = !one_in(4);
    if (keeps_type && node.is_structured() && !node.empty()) {
      node.erase(std::next(node.begin(), below(node.size())));
    } else if (keeps_type && node.is_string()) {
      node = mutated(node);
    } else if (keeps_type && node.is_number()) {
      const std::uint64_t edge = low_bits(below(65));
      node = any_of(Stored{edge, edge + 1, 0, -1, 0.5, 1e308});
    } else {
      node = Stored(*any_of(nodes));
    }
  }

  std::string likely_format() {
    if (one_in(2)) return std::string(any_of(named_formats()).name);
    if (one_in(3)) return fmt::format("binary{}p{}{}", below(20), below(12), any_of(kP3109Kinds));
    return fmt::format("custom:e{}m{},bias={},specials={}{}{}", below(12), below(any_of(kWidths)),
                       static_cast<int>(below(any_of(kWidths) * 20)) - 40,
                       any_of(kSpecialsNames.all), one_in(4) ? ",unsigned" : "",
                       one_in(4) ? ",nozero" : "");
  }

  std::string likely_number() {
    const Format format = any_of(named_formats()).format;
    const std::uint64_t code = hard_input(format, format, random_);
    return one_in(4) ? code_text(format, code) : value_text(format, code);
  }

  std::string likely_line(std::size_t at) {
    if (at < kValue) return likely_format();
    if (at == kValue) return likely_number();
    if (at == kDomain) return fmt::format("{}..{}", likely_number(), likely_number());
    if (at == kRule) return any_of(rules_covering(kF32, any_of(named_formats()).format)).name;
    const RulePart part = any_of(rule_parts());
    return part.name + '=' +
           (part.other.empty() || one_in(2) ? any_of(part.choices) : likely_number());
  }

  static constexpr std::array kP3109Kinds{"se", "sf", "ue", "uf"};
  static constexpr std::array kWidths{4, 54};
  std::mt19937_64 random_;
};

}  // namespace
}  // namespace castcheck::parsers_fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  castcheck::parsers_fuzz::check({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  char* bytes = reinterpret_cast<char*>(data);
  return castcheck::parsers_fuzz::Mutator(seed).mutate({bytes, size}).copy(bytes, room);
}
