#include "harness/blocks/cases.hpp"

#include "reports/reason_text.hpp"
#include "reports/text.hpp"

namespace castcheck {
namespace {

static_assert(static_cast<std::size_t>(BlockSymptom::kFar) < Ledger::kGridSymptoms);

// A case's second operand.
struct Setting {
  std::uint16_t index;
  std::uint16_t length;
  std::uint32_t tensor_scale;
};

std::string scale_meaning(const BlockClaim& claim, std::uint64_t scale) {
  if (scale > claim.scale().magnitude_mask()) return "a scale with its top bit set";
  if (claim.blocking == Blocking::kNv || claim.scale().is_nan(scale))
    return "the scale " + value_text(claim.scale(), scale);
  return fmt::format("the scale 2^{}", decode(claim.scale(), scale).exponent);
}

std::string scale_reason(const BlockClaim& claim) {
  const std::string largest = value_text(claim.element, claim.element.max_finite());
  const int top = claim.element.max_exponent();
  switch (claim.scale_rule) {
    case ScaleRule::kFloor:
      return fmt::format("floor takes the maximum down to a power of two, over 2^{}", top);
    case ScaleRule::kCeil:
      return fmt::format("ceil takes the maximum up to a power of two, over 2^{}", top);
    case ScaleRule::kRceil:
      return fmt::format("rceil takes the maximum over {} up to a power of two", largest);
    case ScaleRule::kEven:
      return fmt::format(
          "even rounds the maximum as an element, and takes it down to a power of two, over 2^{}",
          top);
    default: return "that is nearest to the maximum over 6 and the tensor scale, within the range";
  }
}

void word_scale(const BlockClaim& claim, const Case& one, Worded& words) {
  const std::uint64_t magnitude = one.operands[0] & claim.wide.magnitude_mask();
  const bool is_finite = magnitude <= claim.wide.max_finite();
  const std::uint64_t got = scale_in(one.got[0].bits);
  const std::uint64_t want = expect_scale(claim, is_finite ? magnitude : 0).low;
  words.got = fmt::format("{:#04x}", got);
  words.got_value = scale_meaning(claim, got);
  words.want = fmt::format("{:#04x}", want);
  words.want_value = scale_meaning(claim, want);
  words.reason = scale_reason(claim);
  if (one.input_class == InputClass::kNan || one.input_class == InputClass::kInfinity) {
    words.want_value += ", or above";
    words.reason = "beside a NaN or an infinity, the finite values must still fit";
  } else if (magnitude == 0) {
    words.want = words.want_value = "any";
    words.reason = "zeros may have any scale but NaN";
  }
  if ((one.got[0].bits & kUnwrittenScaleMark) != 0)
    std::tie(words.got, words.got_value) = std::pair("unwritten", "no scale");
}

void word_element(const BlockClaim& claim, const Case& one, Worded& words) {
  const Format& to = claim.result();
  const std::uint64_t input = one.operands[0];
  const std::uint64_t output = one.got[0].bits;
  const std::uint64_t scale = scale_in(claim.quantises ? output : input);
  const Value unit = unit_of(claim, scale);
  Output got = read_output({Layout::Kind::kCode, 8},
                           claim.quantises ? element_in(output) : output % kUnwrittenMark, to);
  if ((output & kUnwrittenMark) != 0) got = {0, Output::Kind::kUnwritten};
  if ((output & kOverrunMark) != 0) got = {0, Output::Kind::kOverrun};
  BlockClaim strict = claim;
  strict.has_slack = false;
  const Allowed allowed = expect_result(strict, unit, input);
  const Expected& want = claim.quantises ? allowed.low : allowed.high;
  words.input_value += fmt::format(", under {} = {:#04x}", scale_meaning(claim, scale), scale);
  words.got = output_text(to, got);
  words.got_value = output_meaning(to, got);
  words.want = expected_text(to, want);
  words.want_value = expected_meaning(to, want);
  if (unit.kind == Value::Kind::kNan || (claim.quantises && unit.kind == Value::Kind::kZero)) {
    words.reason =
        claim.quantises ? "the scale leaves it open" : "a NaN scale makes all values NaN";
    return;
  }
  const Value exact = claim.quantises ? quotient(decode(claim.wide, input), unit)
                                      : product(decode(claim.element, element_in(input)), unit);
  const std::uint64_t scaled = expect(exact, kF64, with_rounding({}, Rounding::kOdd)).code;
  words.reason = reason_text(kF64, scaled, to, claim.rule);
  if (exact.kind == Value::Kind::kNumber)
    words.reason.insert(0, fmt::format("once scaled it is {:.9g}; ", to_double(kF64, scaled)));
}

std::string missed_text(std::uint32_t missed) {
  std::vector<int> indexes;
  for (; missed != 0; missed &= missed - 1) indexes.push_back(std::countr_zero(missed));
  return fmt::format("misses a maximum at index {} of its block", fmt::join(indexes, ", "));
}

std::string packing_text(const BlockClaim& claim, Packing found) {
  if (found == Packing::kHalves)
    return "a byte holds an element from each half of its block, as with --packing halves";
  return fmt::format("{}, as with --packing {}-first",
                     claim.packing == Packing::kHalves ? "a byte holds two neighbours"
                                                       : "the nibbles of each byte are swapped",
                     found == Packing::kLowFirst ? "low" : "high");
}

std::pair<Cause, std::string> direction_symptom(Rounding direction) {
  Cause cause = direction == Rounding::kTowardZero ? Cause::kTruncation : Cause::kRoundingMode;
  if (direction == Rounding::kNearestAway) cause = Cause::kTiesAway;
  return {cause, fmt::format("rounds as with --round {}", kRoundingNames[direction])};
}

}  // namespace

std::vector<Case> cases_of(const BlockClaim& claim, const BlockVerdict& verdict, WordSpan inputs,
                           WordSpan outputs) {
  std::vector<Case> cases;
  const auto add = [&](BlockSymptom symptom, std::size_t index, std::uint64_t got,
                       std::uint64_t hash) {
    const Setting setting{static_cast<std::uint16_t>(index),
                          static_cast<std::uint16_t>(inputs.size()), claim.tensor_scale};
    if (symptom == BlockSymptom::kNone) return;
    cases.push_back({.operands = {inputs[index], std::bit_cast<std::uint64_t>(setting)},
                     .got = {Output{got}, Output{hash}},
                     .input_class = verdict.input_class,
                     .symptom = static_cast<std::size_t>(symptom)});
  };
  // The digest must not take in an element that is right.
  add(verdict.scale, verdict.largest, outputs.front() & (kUnwrittenScaleMark | coded_word(0xff, 0)),
      verdict.wrong_hash);
  add(verdict.element, verdict.first_wrong, outputs[verdict.first_wrong], verdict.wrong_hash);
  return cases;
}

void record_blocks(Ledger& ledger, const BlockClaim& claim, const BlockVerdict& verdict,
                   WordSpan inputs, WordSpan outputs, const BlockRun& run) {
  ledger.count(verdict.input_class, run.count);
  if (verdict.is_right()) return;
  const std::vector<Case> cases = cases_of(claim, verdict, inputs, outputs);
  Case one = run.tries_elements ? cases.back() : cases.front();
  one.number = run.number;
  ledger.add_wrong(one, run.count);
}

Operands call_operands(const BlockClaim& claim, WordSpan inputs) {
  const std::uint64_t mask = claim.quantises ? claim.wide.magnitude_mask() : low_bits(16);
  return {std::ranges::max(inputs, {}, [&](std::uint64_t one) { return one & mask; }),
          inputs.size()};
}

Worded word_block(BlockClaim claim, const Case& one) {
  const std::uint64_t input = one.operands[0];
  const auto symptom = static_cast<BlockSymptom>(one.symptom);
  const Format& from = claim.quantises ? claim.wide : claim.element;
  const std::uint64_t code = claim.quantises ? input : element_in(input);
  if (symptom == BlockSymptom::kNone) {
    const std::uint64_t length = one.operands[1];
    const std::string call = fmt::format(
        "a call of length {}, up to {}", length,
        claim.quantises ? show_code(from, code) : scale_meaning(claim, scale_in(input)));
    return {
        .input = call,
        .input_value = call,
        .want = "any",
        .want_value = "any",
        .reason = length % claim.size() == 0
                      ? "a call must return"
                      : "ragged calls must return, or all throw, unless --ragged no is declared"};
  }
  const auto [index, length, tensor_scale] = std::bit_cast<Setting>(one.operands[1]);
  const bool is_of_scale = symptom < BlockSymptom::kUnpacked;
  claim.tensor_scale = tensor_scale;
  Worded words{.input = code_text(from, code),
               .input_value = fmt::format("{:.9g}, {}at index {} of {}", to_double(from, code),
                                          is_of_scale ? "the maximum, " : "", index, length)};
  (is_of_scale ? word_scale : word_element)(claim, one, words);
  if (tensor_scale != kUnitTensorScale)
    words.input_value +=
        fmt::format(", with the tensor scale {}", std::bit_cast<float>(tensor_scale));
  return words;
}

std::pair<Cause, std::string> describe_symptom(const BlockClaim& claim, const Habits& habits,
                                               BlockSymptom symptom) {
  using enum BlockSymptom;
  const std::string one = claim.quantises ? "an element" : "a value";
  const std::string ragged = " of a ragged block is wrong; taking whole blocks only is --ragged no";
  switch (symptom) {
    case kUnwrittenScale:
      return {Cause::kPosition, "leaves a scale unwritten, or gives two calls two results"};
    case kOverflowToNan: return {Cause::kOverflow, "the scale of a finite block overflows to NaN"};
    case kNanForZeros: return {Cause::kBlockScale, "a block of zeros gets a NaN scale"};
    case kNanScale: return {Cause::kBlockScale, "a finite block gets a NaN scale"};
    case kMissedMaximum: return {Cause::kPosition, missed_text(habits.missed)};
    case kMissedNegative: return {Cause::kBlockScale, "misses a negative maximum"};
    case kLowBesideSpecial: return {Cause::kBlockScale, "a NaN or an infinity hides the maximum"};
    case kHighBelowPower:
      return {Cause::kBlockScale, "the scale is one too high just below a power of two"};
    case kOneHigh: return {Cause::kBlockScale, "the scale is one too high"};
    case kOneLow: return {Cause::kBlockScale, "the scale is one too low"};
    case kFarScale: return {Cause::kBlockScale, "the scale is off by more than one"};
    case kRaggedScale: return {Cause::kPosition, "the scale" + ragged};
    case kUnpacked:
      return {Cause::kPosition,
              "writes beyond its packed elements; one to a byte is --packing none"};
    case kOverrun: return {Cause::kPosition, "writes outside its arrays"};
    case kUnwritten:
      return {Cause::kPosition, "leaves " + one + " unwritten, or gives two calls two results"};
    case kSwapped: return {Cause::kNibbleOrder, packing_text(claim, habits.packing.value())};
    case kRaggedElement: return {Cause::kPosition, one + ragged};
    case kStrayBits: return {Cause::kUnexplained, "sets bits above an element's code"};
    case kNanLost: return {Cause::kNanLost, "NaN becomes a number"};
    case kInfinity: return {Cause::kInfinity, "an infinity neither saturates nor stays"};
    case kNotClamped: return {Cause::kOverflow, one + " beyond the largest is not clamped"};
    case kZeroSign: return {Cause::kNegativeZero, "a zero has the wrong sign"};
    case kDirection: return direction_symptom(habits.direction.value());
    case kLeastScale: return {Cause::kSubnormal, one + " is wrong under the least scale"};
    case kFlushed: return {Cause::kSubnormalFlush, "a subnormal input or result becomes zero"};
    case kNear: return {Cause::kUnexplained, one + " is one step off"};
    default: return {Cause::kUnexplained, one + " is more than one step off"};
  }
}

}  // namespace castcheck
