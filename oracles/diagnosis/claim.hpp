// One reading of a subject: the formats and the rule by which its outputs are judged.
#pragma once

#include "oracles/output.hpp"
#include "oracles/stretch.hpp"

namespace castcheck {

// Where a number lies. Converters tend to have separate code for each.
enum class Zone : std::uint8_t {
  kTiny,  // Zero, or below the least normal value of either format.
  kNormal,
  kBeyond,  // Outside the range.
};

struct Claim {
  Format from;
  Format to;
  Rule rule;

  // The same, with the rule's scale moved into the source.
  Claim unscaled() const {
    Claim claim{scaled(from, rule), to, rule};
    claim.rule.scale = 0;
    return claim;
  }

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

  // The value must be finite, and the claim unscaled.
  Zone zone(const Value& value) const {
    if (value.kind == Value::Kind::kZero || is_tiny(value, to)) return Zone::kTiny;
    return is_beyond(value, to, rule) ? Zone::kBeyond : Zone::kNormal;
  }

  // The output must be a code or a foreign value.
  Value value_of(const Output& got) const {
    if (got.kind == Output::Kind::kForeignNan) return {Value::Kind::kNan};
    return decode(got.kind == Output::Kind::kCode ? to : kF64, got.bits);
  }
};

}  // namespace castcheck
