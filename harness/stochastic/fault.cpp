#include "harness/stochastic/fault.hpp"

#include "reports/reason_text.hpp"
#include "reports/text.hpp"

namespace castcheck::stochastic {
namespace {

bool is_exact(const Claim& claim, const Value& value) {
  return value.kind == Value::Kind::kZero || discarded_part(value, claim.to, claim.rule) == 0;
}

std::string percent(double share) { return fmt::format("{:.4g}%", 100 * share); }

void word_odds(const Claim& claim, const Case& one, const Neighbours& neighbours, Worded& words) {
  const auto& [from, to, rule] = claim;
  const auto [first, more] = one.operands;
  const std::uint64_t away = one.got[0].bits;
  const std::uint64_t draws = one.got[1].bits;
  const double mean = (discarded_part(decode(from, first), to, rule) +
                       discarded_part(decode(from, first + more), to, rule)) /
                      2;
  if (more != 0) {
    words.input += ".." + code_text(from, first + more);
    words.input_value = span_text(from, first, first + more);
  }
  words.got = fmt::format("{}/{}", away, draws);
  words.got_value =
      percent(static_cast<double>(away) / static_cast<double>(draws)) + " away from zero";
  words.want = fmt::format("{:.10g}/{}", mean * static_cast<double>(draws), draws);
  words.want_value = percent(mean);
  words.reason =
      fmt::format("{} that far from {} to {}", more == 0 ? "it lies" : "their mean lies",
                  show_expected(to, neighbours.inner), show_expected(to, neighbours.outer));
}

}  // namespace

Fault fault_of(const Claim& claim, std::uint64_t input, const Output& got, bool is_junk) {
  const auto& [from, to, rule] = claim;
  const Value value = decode(from, input);
  const Neighbours neighbours = neighbours_of(value, to, rule);
  if (neighbours.pick_of(got, to) != Pick::kNeither) return Fault::kOtherPick;
  // A subject may also compute that word, but then mostly for an input that is near it.
  constexpr std::uint64_t kNear = 3;
  if (is_junk && got.bits - neighbours.inner.code + kNear > 2 * kNear) return Fault::kUnwritten;
  if (value.kind == Value::Kind::kNan) return Fault::kNanLost;
  if (value.kind == Value::Kind::kInfinity) return Fault::kInfinity;
  if (neighbours.outer.reason == Reason::kOverflow) return Fault::kOverflow;
  const bool is_code = got.kind == Output::Kind::kCode;
  const bool is_signed_zero =
      is_code ? !to.is_integer() && to.has_zero && (got.bits & to.magnitude_mask()) == 0
              : got == Output{kF64.sign_bit(), Output::Kind::kForeignValue};
  if (is_signed_zero && is_zero(neighbours.inner, to)) return Fault::kZeroSign;
  if (is_signed_zero && is_tiny(scaled(value, rule), to)) return Fault::kFlush;
  if (!is_code) return Fault::kNoCode;
  return is_exact(claim, value) ? Fault::kMoves : Fault::kNoNeighbour;
}

std::pair<Cause, std::string> describe(Fault fault) {
  static constexpr std::array<std::pair<Cause, const char*>, Complaint::kFaults> kWords{{
      {Cause::kStochasticBias, "gives a result that is neither neighbour"},
      {Cause::kStochasticBias, "moves a value that the target holds"},
      {Cause::kStochasticBias, "picks another neighbour than the variant does"},
      {Cause::kNanLost, "is wrong for NaN"},
      {Cause::kInfinity, "is wrong for infinity"},
      {Cause::kOverflow, "is wrong beyond the largest value"},
      {Cause::kSubnormalFlush, "flushes subnormals to zero"},
      {Cause::kNegativeZero, "gives zero the wrong sign"},
      {Cause::kUnexplained, "gives a result that the target cannot hold"},
      {Cause::kPosition, "leaves an output unwritten"},
      {Cause::kPosition, "writes past the end of the array"},
      {Cause::kStochasticBias, "rounds away from zero too rarely, as noise in too low bits does"},
      {Cause::kStochasticBias, "rounds away from zero too often, as noise in too high bits does"},
  }};
  return kWords.at(static_cast<std::size_t>(fault));
}

Worded word(const Claim& claim, const Case& one) {
  const auto& [from, to, rule] = claim;
  const auto [input, random] = one.operands;
  const Value value = decode(from, input);
  const Neighbours neighbours = neighbours_of(value, to, rule);
  Worded words{code_text(from, input), value_text(from, input)};
  if (Complaint::of(one).fault >= Fault::kTooRarely) {
    word_odds(claim, one, neighbours, words);
    return words;
  }
  if (rule.random_bits != 0) words.input += fmt::format(", r={:#x}", random);
  words.got = output_text(to, one.got[0]);
  words.got_value = output_meaning(to, one.got[0]);

  Expected want = neighbours.inner;
  words.reason = reason_text(from, input, to, rule);
  if (neighbours.is_by_chance && rule.chance != Chance::kAny) {
    const std::uint64_t least = least_away(value, to, rule);
    if (random >= least) want = neighbours.outer;
    words.reason = least > low_bits(rule.random_bits)
                       ? "the variant never rounds it away from zero"
                       : fmt::format("the variant rounds it away from zero from r={:#x} on", least);
  }
  words.want = expected_text(to, want);
  words.want_value = expected_meaning(to, want);
  if (rule.chance == Chance::kAny && neighbours.is_by_chance) {
    words.want += " or " + expected_text(to, neighbours.outer);
    words.want_value += " or " + expected_meaning(to, neighbours.outer);
    words.reason = "those are its neighbours";
  }
  return words;
}

}  // namespace castcheck::stochastic
