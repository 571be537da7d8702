// The members of numeric_limits. Each is a case, and a symptom of its own.
#include "harness/operations/grid.hpp"
#include "oracles/limits.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

class LimitsGrid : public Grid {
 public:
  LimitsGrid(const Format& format, std::uint64_t members, Result& result)
      : format_(format), limits_(limits_of(format)) {
    std::vector<std::string_view> lacking;
    for (std::size_t i = 0; i < limits_.size(); ++i) {
      if (limits_[i].right.empty()) continue;
      if ((members >> i & 1) != 0) {
        indexes_.push_back(i);
      } else {
        lacking.push_back(limits_[i].member);
      }
    }
    if (indexes_.empty()) throw Error("{} has no member of numeric_limits", result.code);
    if (!lacking.empty()) result.message = fmt::format("it lacks {}", fmt::join(lacking, ", "));
  }

  std::uint64_t units() const override { return 1; }

  void run(std::uint64_t /*unit*/, Calls& calls, Ledger& ledger) override {
    for (const std::uint64_t index : indexes_) {
      const Limit& limit = limits_[index];
      const auto case_in = [&](std::size_t pass) {
        std::uint64_t got = ~std::uint64_t{0};  // Wrong, for a build that lacks the member.
        calls.run(pass, {0, 0, &index, &got, nullptr, nullptr, 0, 1});
        if (limit.kind == Limit::Kind::kCode) got >>= format_.padding_bits;
        return Case{index, {index}, {Output{got}}, InputClass::kNormal, index, pass};
      };
      const Case main = case_in(0);
      ledger.count(main.input_class);
      ledger.tally.digest += mix(index);  // Which members there are is part of the behaviour.
      bool is_counted = !limit.accepts(format_, main.got[0].bits);
      if (is_counted) ledger.add_wrong(main);
      for (std::size_t pass = 1; pass < calls.passes(); ++pass) {
        const Case again = case_in(pass);
        ++ledger.passes[pass].inputs;
        if (again.got != main.got)
          ledger.add_differing(again, limit.accepts(format_, again.got[0].bits), is_counted);
      }
    }
  }

  Worded word(const Case& one) const override {
    const Limit& limit = limits_.at(one.operands[0]);
    const auto [got, got_value] = texts(limit, one.got[0].bits);
    const auto [want, want_value] = texts(limit, limit.right.front());
    const std::string member(limit.member);
    return {member, member, got, got_value, want, want_value, std::string(limit.meaning)};
  }

  std::pair<Cause, std::string> symptom(const Case& first) const override {
    return {Cause::kLimits, fmt::format("{} is wrong", limits_.at(first.symptom).member)};
  }

 private:
  std::pair<std::string, std::string> texts(const Limit& limit, std::uint64_t bits) const {
    if (limit.kind == Limit::Kind::kCode) {
      const Output output = read_output({Layout::Kind::kCode, 8}, format_.word(bits), format_);
      return {output_text(format_, output), output_meaning(format_, output)};
    }
    const std::string text = limit.kind == Limit::Kind::kFlag && bits <= 1
                                 ? truth_text(bits)
                                 : std::to_string(static_cast<std::int64_t>(bits));
    return {text, text};
  }

  Format format_;
  std::vector<Limit> limits_;
  std::vector<std::uint64_t> indexes_;  // Of those that are checked.
};

}  // namespace

std::unique_ptr<Grid> limits_grid(const Cast& cast, std::uint64_t members, Result& result) {
  return std::make_unique<LimitsGrid>(cast.from, members, result);
}

}  // namespace castcheck
