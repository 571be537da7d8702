// One reading of a subject: the formats and the rule by which its outputs are judged.
#pragma once

#include "oracles/output.hpp"

namespace castcheck {

// Where a number lies. Converters tend to have separate code for each.
enum class Zone : std::uint8_t {
  kTiny,  // Zero, or below the least normal value of either format.
  kNormal,
  kBeyond,  // Above the largest value.
};

struct Claim {
  Format from;
  Format to;
  Rule rule;

  Expected expect(const Value& value) const { return castcheck::expect(value, to, rule); }
  bool accepts(const Value& value, const Output& got) const {
    return castcheck::accepts(expect(value), got, to);
  }
  // Whether rounding in some direction gives this output.
  bool is_neighbour(const Value& value, const Output& got) const {
    const auto rounds = [&](Rounding direction) {
      return Claim{from, to, with_rounding(rule, direction)}.accepts(value, got);
    };
    return rounds(Rounding::kDown) || rounds(Rounding::kUp);
  }

  // The value must be finite.
  Zone zone(const Value& value) const {
    if (value.kind == Value::Kind::kZero || value.subnormal || value.exponent < to.min_exponent()) {
      return Zone::kTiny;
    }
    const bool may_exceed = rule.clamp != kNoClamp || value.exponent >= to.max_exponent();
    return may_exceed && outer_magnitude(value, to) > rule.largest(to) ? Zone::kBeyond
                                                                       : Zone::kNormal;
  }

  // The output must be a code or a foreign value.
  Value value_of(const Output& got) const {
    if (got.kind == Output::Kind::kForeignNan) return {Value::Kind::kNan};
    return decode(got.kind == Output::Kind::kCode ? to : kF64, got.bits);
  }
};

}  // namespace castcheck
