// A cast from or to a complex type. Each part takes the directed inputs while the other takes each
// special value: that is a lane. A preview records the first lane, in which the cast is one between
// reals. It picks the rule, and the diagnoser names its faults; a part that goes wrong in any lane
// just as it does there has that cause.
#include "generators/directed.hpp"
#include "harness/engine/recording.hpp"
#include "harness/operations/causes.hpp"
#include "harness/operations/grid.hpp"
#include "oracles/complex.hpp"
#include "reports/reason_text.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// The symptoms before these are the causes.
enum PartTrouble : std::uint8_t {
  kRefuses = kCauseNames.all.size(),
  kAccepts,
  kAcceptsImaginary,
  kIgnoresImaginary,
  kReal,
  kImaginary,
  kNone,
};
static_assert(kNone <= Ledger::kGridSymptoms);
constexpr std::array kPartTroubles{
    "refuses a value that it should convert",
    "converts a value that it should refuse",
    "drops an imaginary part that is not zero, where it should refuse",
    "ignores the imaginary part",
    "the real part is wrong, and not as it is when the imaginary part is +0",
    "the imaginary part is wrong, and not as a real part with its value is"};

bool is_by_value(const OperationEntry& entry) {
  return entry.value_bytes != 0 || entry.integer != OperationEntry::Integer::kNone;
}

std::vector<std::uint64_t> special_values(const Format& format) {
  const std::uint64_t sign = format.sign_bit();
  const std::uint64_t one = static_cast<std::uint64_t>(format.bias) << format.fraction_bits;
  return {0,
          sign,
          1,
          sign | one,
          format.max_finite(),
          format.infinity(),
          sign | format.infinity(),
          format.nan()};
}

class ComplexGrid : public Grid {
 public:
  ComplexGrid(const Cast& cast, const OperationEntry& entry)
      : cast_(cast),
        from_(cast.from),
        to_(cast.to),
        operation_(cast.operation),
        rule_(cast.rules.front().rule),
        inputs_(scaled(from_, rule_), to_, cast.domain),
        specials_(takes_complex(operation_) ? special_values(from_)
                                            : std::vector<std::uint64_t>{0}),
        recording_(inputs_, is_by_value(entry) ? layout_of(entry) : own_layout()) {}

  std::uint64_t units() const override { return (inputs_.size() + kUnit - 1) / kUnit; }
  bool has_preview() const override { return true; }

  void preview(std::uint64_t unit, Calls& calls) override {
    load(unit);
    select(lane(0, 0));
    call(calls, 0, lane(0, 0));
    const Results& results = results_[0];
    with_word(recording_.layout.bytes, [&]<class Raw>(Raw) {
      for (std::size_t i = 0; i < size_; ++i) {
        const bool is_refused = !is_selected_[i] || results.refused[i] != 0;
        recording_.raws_as<Raw>()[first_ + i] = is_refused
                                                    ? static_cast<Raw>(Output::Kind::kRefused)
                                                    : static_cast<Raw>(results.parts[0][i]);
        if (is_refused) recording_.marks[first_ + i] = Recording::kMisplaced;
      }
    });
  }

  void learn(Result& result) override {
    const Tallies tallies = judge_all(cast_.conversion(), inputs_, recording_.observed(to_));
    const std::size_t best = best_rule(tallies, cast_.rules.size());
    result.rule = cast_.rules[best];
    rule_ = result.rule.rule;
    if (tallies[best].mismatches() != 0) causes_ = Causes({from_, to_, rule_}, recording_);
  }

  void run(std::uint64_t unit, Calls& calls, Ledger& ledger) override {
    load(unit);
    for (int swept = 0; swept < (takes_complex(operation_) ? 2 : 1); ++swept) {
      for (std::size_t special = 0; special < specials_.size(); ++special) {
        const Lane one = lane(swept, special);
        const std::size_t passes = special == 0 ? calls.passes() : 1;
        select(one);
        for (std::size_t pass = 0; pass < passes; ++pass) call(calls, pass, one);
        judge(one, calls, passes, ledger);
      }
    }
  }

  Worded word(const Case& one) const override;

  std::pair<Cause, std::string> symptom(const Case& first) const override {
    if (first.symptom < kRefuses)
      return {static_cast<Cause>(first.symptom), causes_.text(first.symptom)};
    return {first.symptom <= kAccepts ? Cause::kOverflow : Cause::kUnexplained,
            kPartTroubles.at(first.symptom - kRefuses)};
  }

 private:
  static constexpr std::size_t kUnit = CASTCHECK_CHUNK / 4;
  using Words = std::array<std::uint64_t, kUnit>;

  struct Lane {
    int swept;
    std::size_t index;
    std::uint64_t fixed;
    std::uint64_t position;  // Of that among the inputs.
    ExpectedPart want;
  };
  struct Results {
    std::array<Words, 2> parts;
    std::array<std::uint8_t, kUnit> refused;
  };

  Layout own_layout() const {
    const bool is_signed = to_.is_integer() && to_.is_signed;
    return {is_signed ? Layout::Kind::kSigned : Layout::Kind::kCode, to_.storage_bytes()};
  }

  ExpectedPart want_of(std::uint64_t code) const { return expect_part(from_, code, to_, rule_); }
  ExpectedPart want_imaginary(std::uint64_t code) const {
    return takes_complex(operation_) ? want_of(code) : ExpectedPart{};
  }

  Lane lane(int swept, std::size_t special) const {
    const std::uint64_t fixed = specials_[special];
    return {swept, (swept * specials_.size()) + special, fixed, inputs_.count_through(fixed) - 1,
            want_imaginary(fixed)};
  }

  void load(std::uint64_t unit) {
    first_ = unit * kUnit;
    size_ = std::min<std::uint64_t>(kUnit, inputs_.size() - first_);
    inputs_.fill(first_, std::span(words_).first(size_));
    std::uint64_t last = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      const std::uint64_t code = code_at(i);
      if (i != 0 && code <= last) {
        wants_[i] = wants_[i - 1];
        continue;
      }
      wants_[i] = want_of(code);
      last = stretch_last(from_, code, decode(from_, code), to_, rule_);
    }
  }

  std::uint64_t code_at(std::size_t i) const { return words_[i] >> from_.padding_bits; }

  const ExpectedPart& want(const Lane& lane, int part, std::size_t i) const {
    return lane.swept == part ? wants_[i] : lane.want;
  }

  // A throw costs microseconds. Of the inputs to be refused, only these run: the ends of each
  // binade, and the neighbours of those that are to be converted.
  bool is_worth_a_throw(const Lane& lane, std::size_t i) const {
    const auto is_refused = [&](const ExpectedPart& swept) {
      const auto& [real, imaginary] =
          lane.swept == 0 ? std::tie(swept, lane.want) : std::tie(lane.want, swept);
      return real.alone.refused || is_refused_for(operation_, imaginary, to_, rule_);
    };
    const auto converts = [&](std::size_t neighbour) {
      if (neighbour < size_) return !is_refused(wants_[neighbour]);
      const std::uint64_t position = first_ + neighbour;
      return position < inputs_.size() && !is_refused(want_of(inputs_.at(position)));
    };
    const std::uint64_t code = code_at(i);
    const CodeBinade binade = binade_of(from_, code);
    return code == binade.first || code == binade.last() || converts(i) || converts(i - 1) ||
           converts(i + 1);
  }

  void select(const Lane& lane) {
    is_selected_.fill(true);
    for (std::size_t i = 0; rule_.refuse != Refuse::kNone && i < size_; ++i)
      is_selected_[i] = is_worth_a_throw(lane, i);
    // Two special values have met while the real part was swept.
    for (std::size_t special = 0; lane.swept == 1 && special < specials_.size(); ++special) {
      const std::uint64_t word = from_.word(specials_[special]);
      const auto* found = std::lower_bound(words_.data(), words_.data() + size_, word);
      if (found != words_.data() + size_ && *found == word)
        is_selected_[found - words_.data()] = false;
    }
  }

  void call(Calls& calls, std::size_t pass, const Lane& lane) {
    Results& results = results_[pass];
    Row row{from_.word(lane.fixed),
            lane.swept,
            words_.data(),
            results.parts[0].data(),
            results.parts[1].data(),
            rule_.refuse == Refuse::kNone ? nullptr : results.refused.data(),
            0,
            0};
    const auto find = [&](std::size_t from, bool selected) -> std::size_t {
      return std::find(is_selected_.begin() + from, is_selected_.begin() + size_, selected) -
             is_selected_.begin();
    };
    while ((row.begin = find(row.end, true)) < size_) {
      row.end = find(row.begin, false);
      calls.run(pass, row);
    }
  }

  std::array<Output, 2> read(const Results& results, const OperationEntry& entry,
                             std::size_t i) const {
    if (results.refused[i] != 0) return {Output{0, Output::Kind::kRefused}, Output{}};
    const std::uint64_t raw = results.parts[0][i];
    if (is_by_value(entry)) return {read_output(layout_of(entry), raw, to_), Output{}};
    const std::uint64_t code = raw >> to_.padding_bits;
    return {code <= code_mask_ ? Output{code} : Output{raw, Output::Kind::kStrayBits},
            Output{results.parts[1][i]}};
  }

  // 0 or 1, or 2 if neither.
  int wrong_part(const ExpectedPart& real, const ExpectedPart& imaginary,
                 const std::array<Output, 2>& got) const {
    const Expected expected = expect_real(operation_, real, imaginary, to_, rule_);
    if (!accepts(expected, got[0], to_)) return 0;
    return !gives_complex(operation_) || expected.refused || accepts(imaginary.alone, got[1], to_)
               ? 2
               : 1;
  }

  std::size_t trouble(const Lane& lane, std::size_t i, int part,
                      const std::array<Output, 2>& got) const {
    const ExpectedPart& imaginary = want(lane, 1, i);
    if (got[0].kind == Output::Kind::kRefused) return kRefuses;
    if (!imaginary.is_zero && refuses_imaginary_parts(operation_, to_, rule_))
      return kAcceptsImaginary;
    if (expect_real(operation_, want(lane, 0, i), imaginary, to_, rule_).refused) return kAccepts;
    const std::uint64_t position = lane.swept == part ? first_ + i : lane.position;
    const bool is_as_recorded =
        (part == 0 || takes_complex(operation_)) && recording_.marks[position] == 0 &&
        results_[0].parts[part][i] ==
            load_word(recording_.raws.data(), position, recording_.layout.bytes);
    if (is_as_recorded) {
      return accepts(want(lane, part, i).alone, got[part], to_) ? std::size_t{kIgnoresImaginary}
                                                                : causes_.at(position);
    }
    if (part == 0) return kReal;
    return got[1] == Output{} && !imaginary.is_zero ? kIgnoresImaginary : kImaginary;
  }

  Case case_of(const Lane& lane, std::size_t i, const std::array<Output, 2>& got,
               std::size_t pass) const {
    Case one{.number = (lane.index * inputs_.size()) + first_ + i,
             .got = got,
             .input_class = std::min(wants_[i].input_class, lane.want.input_class),
             .pass = pass};
    one.operands[lane.swept] = code_at(i);
    one.operands[1 - lane.swept] = lane.fixed;
    return one;
  }

  void judge(const Lane& lane, const Calls& calls, std::size_t passes, Ledger& ledger) const {
    const OperationEntry& entry = calls.entry(0);
    for (std::size_t i = 0; i < size_; ++i) {
      if (!is_selected_[i]) continue;
      const ExpectedPart& real = want(lane, 0, i);
      const ExpectedPart& imaginary = want(lane, 1, i);
      const std::array<Output, 2> got = read(results_[0], entry, i);
      ledger.count(std::min(real.input_class, imaginary.input_class));
      const int part = wrong_part(real, imaginary, got);
      bool is_counted = part != 2;
      if (is_counted) {
        Case wrong = case_of(lane, i, got, 0);
        wrong.symptom = trouble(lane, i, part, got);
        ledger.add_wrong(wrong);
      }
      for (std::size_t pass = 1; pass < passes; ++pass) {
        ++ledger.passes[pass].inputs;
        const std::array<Output, 2> again = read(results_[pass], calls.entry(pass), i);
        if (again != got)
          ledger.add_differing(case_of(lane, i, again, pass),
                               wrong_part(real, imaginary, again) == 2, is_counted);
      }
    }
  }

  const Cast& cast_;
  Format from_;
  Format to_;
  std::uint64_t code_mask_ = low_bits(to_.bits());
  Operation operation_;
  Rule rule_;
  DirectedInputs inputs_;
  std::vector<std::uint64_t> specials_;
  Recording recording_;
  Causes causes_;

  // The unit in hand.
  std::uint64_t first_ = 0;
  std::size_t size_ = 0;
  Words words_{};
  std::array<ExpectedPart, kUnit> wants_;
  std::array<bool, kUnit> is_selected_{};
  std::array<Results, Ledger::kMaxPasses> results_{};
};

Worded ComplexGrid::word(const Case& one) const {
  const auto [real, imaginary] = one.operands;
  const ExpectedPart real_part = want_of(real);
  const ExpectedPart imaginary_part = want_imaginary(imaginary);
  const Expected want = expect_real(operation_, real_part, imaginary_part, to_, rule_);
  Worded words{code_text(from_, real),
               value_text(from_, real),
               output_text(to_, one.got[0]),
               output_meaning(to_, one.got[0]),
               expected_text(to_, want),
               expected_meaning(to_, want),
               reason_text(from_, real, to_, rule_)};
  const auto add = [](std::string& text, std::string& value, const std::string& second,
                      const std::string& second_value) {
    text += ',' + second;
    value = fmt::format("re {}, im {}", value, second_value);
  };
  if (takes_complex(operation_))
    add(words.input, words.input_value, code_text(from_, imaginary), value_text(from_, imaginary));
  if (gives_complex(operation_) && one.got[0].kind != Output::Kind::kRefused)
    add(words.got, words.got_value, output_text(to_, one.got[1]), output_meaning(to_, one.got[1]));
  if (gives_complex(operation_) && !want.refused) {
    add(words.want, words.want_value, expected_text(to_, imaginary_part.alone),
        expected_meaning(to_, imaginary_part.alone));
  }
  const bool is_of_imaginary =
      wrong_part(real_part, imaginary_part, one.got) == 1 || !(want == real_part.alone);
  if (!is_of_imaginary) {
    if (takes_complex(operation_)) words.reason.insert(0, "for the real part, ");
  } else if (operation_ == Operation::kComplexToComplex) {
    words.reason = "for the imaginary part, " + reason_text(from_, imaginary, to_, rule_);
  } else {
    words.reason = takes_complex(operation_) ? "the imaginary part is not zero"
                                             : "a real number has the imaginary part +0";
  }
  return words;
}

}  // namespace

std::unique_ptr<Grid> complex_grid(const Cast& cast, const OperationEntry& entry) {
  return std::make_unique<ComplexGrid>(cast, entry);
}

}  // namespace castcheck
