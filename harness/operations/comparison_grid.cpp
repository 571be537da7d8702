// A comparison of every pair of some codes. With x fixed, the right answer changes at a few places
// along the sorted y, so a row is judged by a vector scan of each stretch between them.
#include "generators/corners.hpp"
#include "harness/operations/grid.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

enum Trouble : std::uint8_t {
  kWithNan,
  kZeros,
  kWithInfinity,
  kWithSubnormal,
  kSigns,
  kNegatives,
  kPositives
};
constexpr std::array kTroubles{"is wrong where an operand is NaN, which is unordered",
                               "is wrong on two zeros, which are equal whatever their signs",
                               "is wrong where an operand is infinite",
                               "is wrong where an operand is subnormal",
                               "is wrong on numbers of opposite signs",
                               "is wrong on two negative numbers",
                               "is wrong on two positive numbers"};

class ComparisonGrid : public Grid {
 public:
  ComparisonGrid(const Cast& cast, Coverage coverage)
      : operation_(cast.operation), format_(cast.from), bytes_(format_.storage_bytes()) {
    const std::vector<std::uint64_t> corners = corner_codes(format_);
    for (const std::uint64_t code :
         coverage == Coverage::kExhaustive ? all_codes(format_) : corners) {
      const Operand operand{code, order_of(format_, code), class_of(format_, code),
                            std::ranges::binary_search(corners, code)};
      if (operand.is_corner) corners_.push_back(operands_.size());
      if (operands_.empty() || kind(operand) != kind(operands_.back()))
        cuts_.push_back(operands_.size());
      operands_.push_back(operand);
    }
    cuts_.push_back(operands_.size());
    words_.resize(operands_.size() + (kLine / sizeof(std::uint64_t)));
    outputs_.resize(operands_.size() + kLine);
    again_.resize(operands_.size());
    with_word(bytes_, [&]<class Word>(Word) {
      std::ranges::transform(operands_, aligned<Word>(words_), [&](const Operand& one) {
        return static_cast<Word>(format_.word(one.code));
      });
    });
  }

  std::uint64_t units() const override { return (operands_.size() + kRows - 1) / kRows; }

  void run(std::uint64_t unit, Calls& calls, Ledger& ledger) override {
    const std::size_t size = operands_.size();
    for (std::size_t x = unit * kRows; x < std::min(size, (unit + 1) * kRows); ++x) {
      const Row row{format_.word(operands_[x].code),
                    1,
                    aligned<std::byte>(words_),
                    aligned<std::uint8_t>(outputs_),
                    nullptr,
                    nullptr,
                    0,
                    size};
      calls.run(0, row, bytes_);
      judge_row(x, ledger);
      if (operands_[x].is_corner) repeat_corners(x, row, calls, ledger);
    }
  }

  Worded word(const Case& one) const override {
    const auto [x, y] = one.operands;
    const auto order_x = order_of(format_, x);
    const auto order_y = order_of(format_, y);
    const char* got = truth_text(one.got[0].bits);
    const char* want = truth_text(expect_comparison(operation_, order_x, order_y) ? 1 : 0);
    const char* reason = order_x < order_y ? "the first is less" : "the first is greater";
    if (order_x == order_y) reason = "they are equal";
    if (!order_x || !order_y) reason = "NaN is unordered";
    return {fmt::format("{},{}", code_text(format_, x), code_text(format_, y)),
            fmt::format("{} {} {}", value_text(format_, x), comparison_sign(operation_),
                        value_text(format_, y)),
            got,
            got,
            want,
            want,
            reason};
  }

  std::pair<Cause, std::string> symptom(const Case& first) const override {
    return {Cause::kComparison, kTroubles.at(first.symptom)};
  }

 private:
  static constexpr std::size_t kRows = 64;  // In a unit.
  static constexpr std::size_t kLine = 64;  // Bytes in a line of the cache.

  struct Operand {
    std::uint64_t code;
    std::optional<std::int64_t> order;
    InputClass input_class;
    bool is_corner;
  };

  template <class T, class Buffer>
  static T* aligned(Buffer& buffer) {
    auto* bytes = reinterpret_cast<std::byte*>(buffer.data());
    return reinterpret_cast<T*>(bytes + (-reinterpret_cast<std::uintptr_t>(bytes) % kLine));
  }

  bool is_negative(const Operand& one) const { return (one.code & format_.sign_bit()) != 0; }
  std::tuple<InputClass, bool, bool> kind(const Operand& one) const {
    return {one.input_class, is_negative(one), one.order == 0};
  }

  Trouble trouble(const Operand& x, const Operand& y) const {
    const auto either = [&](InputClass one) {
      return x.input_class == one || y.input_class == one;
    };
    if (either(InputClass::kNan)) return kWithNan;
    if (x.order == 0 && y.order == 0) return kZeros;
    if (either(InputClass::kInfinity)) return kWithInfinity;
    if (either(InputClass::kSubnormal)) return kWithSubnormal;
    if (is_negative(x) != is_negative(y)) return kSigns;
    return is_negative(x) ? kNegatives : kPositives;
  }

  std::uint8_t want(std::size_t x, std::size_t y) const {
    return expect_comparison(operation_, operands_[x].order, operands_[y].order) ? 1 : 0;
  }
  InputClass class_of_pair(std::size_t x, std::size_t y) const {
    return std::min(operands_[x].input_class, operands_[y].input_class);
  }
  Case case_of(std::size_t x, std::size_t y, std::uint8_t got, std::size_t pass) const {
    return {(x * operands_.size()) + y, {operands_[x].code, operands_[y].code}, {Output{got}},
            class_of_pair(x, y),        trouble(operands_[x], operands_[y]),    pass};
  }

  void judge_row(std::size_t x, Ledger& ledger) {
    const std::size_t half = operands_.size() / (format_.is_signed ? 2 : 1);
    const std::size_t plus = x % half;  // Where |x| is; -|x| is half the codes further on.
    const std::array own_cuts{plus, plus + 1, plus + half, plus + half + 1, ~std::size_t{0}};
    const std::size_t* own = own_cuts.data();
    std::size_t begin = 0;
    for (const std::size_t cut : cuts_) {
      while (begin < cut) {
        while (*own <= begin) ++own;
        const std::size_t end = std::min(cut, *own);
        judge_stretch(x, std::exchange(begin, end), end, ledger);
      }
    }
  }

  void judge_stretch(std::size_t x, std::size_t begin, std::size_t end, Ledger& ledger) {
    const std::uint8_t* outputs = aligned<std::uint8_t>(outputs_);
    const std::uint8_t right = want(x, begin);
    ledger.count(class_of_pair(x, begin), end - begin);
    while (begin < end) {
      const std::uint8_t got = outputs[begin];
      const std::size_t length = count_leading<std::uint8_t>({outputs + begin, end - begin}, got);
      if (got != right) ledger.add_wrong(case_of(x, begin, got, 0), length);
      begin += length;
    }
  }

  void repeat_corners(std::size_t x, Row row, Calls& calls, Ledger& ledger) {
    const std::uint8_t* outputs = aligned<std::uint8_t>(outputs_);
    row.outputs = again_.data();
    for (const std::size_t y : corners_) {
      row.begin = y;
      row.end = y + 1;
      bool is_counted = outputs[y] != want(x, y);
      for (std::size_t pass = 1; pass < calls.passes(); ++pass) {
        calls.run(pass, row, bytes_);
        if (again_[y] != outputs[y])
          ledger.add_differing(case_of(x, y, again_[y], pass), again_[y] == want(x, y), is_counted);
      }
    }
    for (std::size_t pass = 1; pass < calls.passes(); ++pass)
      ledger.passes[pass].inputs += corners_.size();
  }

  Operation operation_;
  Format format_;
  int bytes_;
  std::vector<Operand> operands_;
  std::vector<std::size_t> corners_;  // Indexes of operands.
  std::vector<std::size_t> cuts_;     // Where their kind changes, and their end.
  std::vector<std::uint64_t> words_;
  std::vector<std::uint8_t> outputs_;
  std::vector<std::uint8_t> again_;
};

}  // namespace

std::unique_ptr<Grid> comparison_grid(const Cast& cast, Coverage coverage) {
  return std::make_unique<ComparisonGrid>(cast, coverage);
}

}  // namespace castcheck
