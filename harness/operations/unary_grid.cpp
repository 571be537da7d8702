// Classification, negation and abs, code by code.
#include <cmath>
#include <map>

#include "generators/corners.hpp"
#include "harness/operations/grid.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

// What a code is. A symptom is the kind of input that goes wrong.
enum Kind : std::uint8_t { kNan, kInfinity, kZero, kSubnormal, kNormal };
constexpr std::array kKinds{"NaN", "infinity", "zero", "a subnormal number", "a normal number"};

Kind kind_of(const Format& format, std::uint64_t code) {
  const Value value = decode(format, code);
  if (value.kind == Value::Kind::kNumber) return value.subnormal ? kSubnormal : kNormal;
  if (value.kind == Value::Kind::kZero) return kZero;
  return value.kind == Value::Kind::kNan ? kNan : kInfinity;
}

std::string category_text(int category) {
  static const std::map<int, std::string> names{{FP_NAN, "FP_NAN"},
                                                {FP_INFINITE, "FP_INFINITE"},
                                                {FP_ZERO, "FP_ZERO"},
                                                {FP_SUBNORMAL, "FP_SUBNORMAL"},
                                                {FP_NORMAL, "FP_NORMAL"}};
  return names.contains(category) ? names.at(category) : std::to_string(category);
}

class UnaryGrid : public Grid {
 public:
  UnaryGrid(const Cast& cast, Coverage coverage)
      : operation_(cast.operation),
        format_(cast.from),
        words_(coverage == Coverage::kExhaustive ? all_codes(format_) : corner_codes(format_)) {
    for (std::uint64_t& word : words_) word = format_.word(word);
  }

  std::uint64_t units() const override { return (words_.size() + kUnit - 1) / kUnit; }

  void run(std::uint64_t unit, Calls& calls, Ledger& ledger) override {
    const std::size_t first = unit * kUnit;
    const std::size_t size = std::min(kUnit, words_.size() - first);
    for (std::size_t pass = 0; pass < calls.passes(); ++pass) {
      calls.run(pass, {0, 0, &words_[first], outputs_[pass].data(), nullptr, nullptr, 0, size});
      if (pass != 0) ledger.passes[pass].inputs += size;
    }
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint64_t code = words_[first + i] >> format_.padding_bits;
      const auto case_in = [&](std::size_t pass) {
        return Case{first + i,
                    {code},
                    {read(calls.entry(pass), outputs_[pass][i])},
                    class_of(format_, code),
                    kind_of(format_, code),
                    pass};
      };
      const Case main = case_in(0);
      ledger.count(main.input_class);
      bool is_counted = !is_right(main);
      if (is_counted) ledger.add_wrong(main);
      for (std::size_t pass = 1; pass < calls.passes(); ++pass) {
        const Case again = case_in(pass);
        if (again.got != main.got) ledger.add_differing(again, is_right(again), is_counted);
      }
    }
  }

  Worded word(const Case& one) const override {
    const std::uint64_t code = one.operands[0];
    Worded words{.input = code_text(format_, code), .input_value = value_text(format_, code)};
    if (is_classification(operation_)) {
      words.got = words.got_value = answer_text(static_cast<int>(one.got[0].bits));
      const auto want = expect_classification(operation_, format_, code);
      words.want = words.want_value = want ? answer_text(*want) : "any";
      words.reason = operation_ == Operation::kSignbit
                         ? "that is its sign"
                         : fmt::format("it is {}", kKinds.at(kind_of(format_, code)));
      return words;
    }
    const Expected want = expect_sign_change(operation_, format_, code);
    words.got = output_text(format_, one.got[0]);
    words.got_value = output_meaning(format_, one.got[0]);
    words.want = expected_text(format_, want);
    words.want_value = expected_meaning(format_, want);
    words.reason = format_.is_nan(code) ? "NaN stays NaN" : "only the sign changes";
    if (kind_of(format_, code) == kZero && !format_.has_negative_zero())
      words.reason = "the format has no -0";
    return words;
  }

  std::pair<Cause, std::string> symptom(const Case& first) const override {
    static constexpr std::array kCauses{Cause::kNanLost, Cause::kInfinity, Cause::kNegativeZero,
                                        Cause::kSubnormal, Cause::kUnexplained};
    return {is_classification(operation_) ? Cause::kComparison : kCauses.at(first.symptom),
            fmt::format("is wrong for {}", kKinds.at(first.symptom))};
  }

 private:
  static constexpr std::size_t kUnit = CASTCHECK_CHUNK;

  Output read(const OperationEntry& entry, std::uint64_t raw) const {
    if (is_classification(operation_)) return {raw};
    const Output output = read_output(layout_of(entry), raw, format_);
    // Negating in float rightly gives a -0, even where the format has none.
    const bool is_lost_zero = output == Output{kF64.sign_bit(), Output::Kind::kForeignValue};
    return is_lost_zero && operation_ == Operation::kNeg && format_.has_zero ? Output{0} : output;
  }

  bool is_right(const Case& one) const {
    const std::uint64_t code = one.operands[0];
    if (!is_classification(operation_))
      return accepts(expect_sign_change(operation_, format_, code), one.got[0], format_);
    const auto want = expect_classification(operation_, format_, code);
    return !want || std::cmp_equal(*want, one.got[0].bits);
  }

  std::string answer_text(int answer) const {
    return operation_ == Operation::kFpclassify ? category_text(answer) : truth_text(answer);
  }

  Operation operation_;
  Format format_;
  std::vector<std::uint64_t> words_;
  std::array<std::array<std::uint64_t, kUnit>, Ledger::kMaxPasses> outputs_{};
};

}  // namespace

std::unique_ptr<Grid> unary_grid(const Cast& cast, Coverage coverage) {
  return std::make_unique<UnaryGrid>(cast, coverage);
}

}  // namespace castcheck
