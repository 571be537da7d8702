#include "harness/vectors/write_vectors.hpp"

#include <cstring>

#include "generators/all_inputs.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/system/process.hpp"
#include "harness/vectors/verify.hpp"
#include "oracles/numbers.hpp"

namespace castcheck {
namespace {

// A line is these pieces, with the input, the expected output and what is accepted between them.
struct LineStyle {
  std::string_view start;
  std::string_view before_expected;
  std::string_view before_accept;  // Empty where that is left out.
  std::string_view end;
  bool is_upper_case = false;  // As TestFloat writes.
};
constexpr std::array<LineStyle, 3> kLineStyles{
    {{"", " ", "", "\n", true},
     {"0x", ",0x", ",", "\n"},
     {",\n{\"input\": \"0x", R"(", "expected": "0x)", R"(", "accept": ")", "\"}"}}};

// The stored words of a format, two digits at a time.
class HexWriter {
 public:
  HexWriter(const Format& format, bool is_upper_case)
      : digits_((format.bits() + format.padding_bits + 3) / 4), padding_(format.padding_bits) {
    const char* digit = is_upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
    for (std::size_t byte = 0; byte < pairs_.size(); ++byte)
      pairs_[byte] = {digit[byte / 16], digit[byte % 16]};
  }

  char* write(char* text, std::uint64_t code) const {
    const std::uint64_t word = code << padding_;
    int left = digits_;
    if (left % 2 != 0) *text++ = pairs_[(word >> (4 * --left)) & 0xf][1];
    for (; left != 0; left -= 2, text += 2)
      std::memcpy(text, pairs_[(word >> (4 * (left - 2))) & 0xff].data(), 2);
    return text;
  }

 private:
  int digits_;
  int padding_;
  std::array<std::array<char, 2>, 256> pairs_{};
};

// Short text that is copied at a fixed length, so the room after it must be free.
struct Snippet {
  static constexpr std::size_t kRoom = 96;

  void add(std::string_view more) { size += more.copy(text.data() + size, more.size()); }
  void add(const HexWriter& hex, std::uint64_t code) {
    size = hex.write(text.data() + size, code) - text.data();
  }
  char* write(char* to) const {
    std::memcpy(to, text.data(), kRoom);
    return to + size;
  }

  std::array<char, kRoom> text{};
  std::size_t size = 0;
};

class VectorWriter {
 public:
  VectorWriter(const Cast& cast, VectorForm form)
      : cast_(cast),
        style_(kLineStyles[static_cast<std::size_t>(form)]),
        inputs_(cast.from, style_.is_upper_case),
        outputs_(cast.to, style_.is_upper_case) {
    start_.add(style_.start);
  }

  template <InputSet Inputs>
  VectorCounts write_all(const Inputs& inputs, const Writer& write) {
    constexpr std::uint64_t kLines = 4096;
    std::vector<char> text(kLines * 2 * Snippet::kRoom);
    std::vector<std::uint64_t> words(kLines);
    const auto [index, count] = cast_.shard;
    const std::uint64_t begin = inputs.size() * (index - 1) / count;
    const std::uint64_t end = inputs.size() * index / count;
    for (std::uint64_t at = begin; at < end; at += kLines) {
      throw_if_interrupted();
      words.resize(std::min(kLines, end - at));
      inputs.fill(at, std::span(words));
      char* next = text.data();
      for (const std::uint64_t word : words)
        next = write_line(next, word >> cast_.from.padding_bits);
      // No comma comes before JSON's first element.
      write({text.data() + (at == begin && text.front() == ',' ? 1 : 0), next});
    }
    return {end - begin, open_};
  }

 private:
  char* write_line(char* text, std::uint64_t input) {
    if (rest_.size == 0 || input > stretch_last_) enter_stretch(input);
    open_ += is_open_ ? 1 : 0;
    return rest_.write(inputs_.write(start_.write(text), input));
  }

  void enter_stretch(std::uint64_t input) {
    const Rule& rule = cast_.rules.front().rule;
    const Value value = decode(cast_.from, input);
    const Expected expected = expect(value, cast_.to, rule);
    stretch_last_ = stretch_last(cast_.from, input, value, cast_.to, rule);
    is_open_ = expected.freedom != Freedom::kNone;
    rest_.size = 0;
    rest_.add(style_.before_expected);
    rest_.add(outputs_, expected.code);
    if (!style_.before_accept.empty()) {
      rest_.add(style_.before_accept);
      add_accepted(expected);
    }
    rest_.add(style_.end);
  }

  void add_accepted(const Expected& expected) {
    switch (expected.freedom) {
      case Freedom::kNone: rest_.add("exact"); break;
      case Freedom::kWhichNan: rest_.add("any-nan"); break;
      case Freedom::kNanPayload: rest_.add("nan-of-that-sign"); break;
      case Freedom::kZeroSign: rest_.add("either-zero"); break;
      case Freedom::kTininess: rest_.add("or-zero"); break;
      default: rest_.add("any"); break;
    }
  }

  const Cast& cast_;
  LineStyle style_;
  HexWriter inputs_;
  HexWriter outputs_;
  Snippet start_;
  Snippet rest_;  // What follows the input, up to the end of its stretch.
  std::uint64_t stretch_last_ = 0;
  bool is_open_ = false;
  std::uint64_t open_ = 0;
};

// The general rules differ only beyond the target's range, if at all.
void require_one_rule(const Cast& cast) {
  const Format& from = cast.from;
  for (const std::uint64_t input : {from.max_finite(), from.extreme(from.is_signed),
                                    from.has_infinity() ? from.infinity() : 0}) {
    const auto right = [&](const NamedRule& rule) {
      return expect(from, input, cast.to, rule.rule);
    };
    const auto other = std::ranges::adjacent_find(cast.rules, std::not_equal_to{}, right);
    if (other == cast.rules.end()) continue;
    throw Error(
        "converters to {} differ on {}; say which is meant, with --rule ieee, saturate or "
        "saturate-finite",
        name_of(cast.to), value_text(from, input));
  }
}

// Only names and numbers are in it, so nothing needs escaping.
std::string json_head(const Cast& cast, Coverage coverage) {
  return fmt::format(
      "{{\"schema\": 1, \"from\": \"{}\", \"to\": \"{}\", \"rule\": \"{}\", \"options\": \"{}\", "
      "\"coverage\": \"{}\", \"vectors\": [",
      name_of(cast.from), name_of(cast.to), cast.rules.front().name,
      fmt::join(options_for(cast.rules.front()), " "),
      kCoverageNames[cast.shard.count > 1 ? Coverage::kShard : coverage]);
}

}  // namespace

VectorCounts write_vectors(const Cast& cast, Coverage coverage, VectorForm form,
                           const Writer& write) {
  require_plain(cast);
  require_one_rule(cast);
  if (form == VectorForm::kCsv) write("input,expected,accept\n");
  if (form == VectorForm::kJson) write(json_head(cast, coverage));
  VectorWriter writer(cast, form);
  const VectorCounts counts = coverage == Coverage::kExhaustive
                                  ? writer.write_all(AllInputs(cast.from, cast.domain), write)
                                  : writer.write_all(directed_inputs(cast), write);
  if (form == VectorForm::kJson) write("\n]}\n");
  return counts;
}

}  // namespace castcheck
