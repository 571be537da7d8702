#include "oracles/diagnosis/sample.hpp"

#include <ranges>

namespace castcheck {
namespace {

constexpr std::uint64_t kGapsPerBinade = 8;
constexpr std::size_t kMaxPieces = 256;  // More than a gap has directed inputs.

std::vector<Piece> pieces_of(const Claim& claim, const Observed& observed, std::uint64_t first,
                             std::uint64_t last) {
  const InputView& inputs = observed.inputs;
  std::vector<Piece> pieces;
  observed.each_run(inputs.count_below(first), inputs.count_through(last), [&](const Run& run) {
    return each_piece(run, inputs, claim.from, claim.to, claim.rule,
                      [&](const Piece& piece, const Value&) {
                        pieces.push_back(piece);
                        return pieces.size() < kMaxPieces;
                      });
  });
  return pieces;
}

Gap make_gap(const Claim& claim, Zone zone, std::vector<Piece> pieces) {
  Gap gap;
  std::erase_if(pieces, [&](const Piece& piece) {
    const Value value = decode(claim.from, piece.first);
    if (zone != Zone::kBeyond && claim.zone(value) == Zone::kBeyond) return true;
    if (claim.accepts(value, piece.run.output)) return false;
    gap.has_mismatch = true;
    gap.only_neighbours = gap.only_neighbours && claim.is_neighbour(value, piece.run.output);
    return false;
  });
  gap.pieces = std::move(pieces);
  return gap;
}

Binade sample_binade(const Claim& claim, const Observed& observed, const CodeBinade& codes) {
  const auto& [from, to, rule] = claim;
  const auto [first, bits] = codes;
  const Value value = decode(from, codes.innermost(from));
  Binade binade{first, value.negative, value.exponent, claim.zone(value), {}};
  const std::uint64_t last = std::min(codes.last(), (first & from.sign_bit()) | from.max_finite());
  const std::uint64_t within_gap = low_bits(std::min(sticky_bits(from, value, to) + 1, bits));
  const std::uint64_t begin = observed.inputs.count_below(first);
  const std::uint64_t end = observed.inputs.count_through(last);
  const std::uint64_t stride = std::max<std::uint64_t>((end - begin) / kGapsPerBinade, 1);
  // Neighbouring pairs, so that even and odd codes both show, at seeded places.
  for (std::uint64_t next = begin, at = begin; at < end; at += stride) {
    const bool is_second = (at - begin) / stride % 2 == 1;
    const std::uint64_t position = is_second ? next : std::max(next, at + (mix(at) % stride));
    if (position >= end) break;
    const std::uint64_t code = observed.inputs.at(position);
    std::vector<Piece> pieces =
        pieces_of(claim, observed, code & ~within_gap, std::min(code | within_gap, last));
    next = pieces.back().run.end;
    Gap gap = make_gap(claim, binade.zone, std::move(pieces));
    if (!gap.pieces.empty()) binade.gaps.push_back(std::move(gap));
  }
  return binade;
}

using Binades = std::vector<const Binade*>;

void find_plateau(const Claim& claim, const Observed& observed, const Binades& binades,
                  Side& side) {
  const bool negative = binades.back()->negative;
  const std::uint64_t top = claim.from.extreme(negative);
  side.limit = observed.output_at(negative && claim.from.is_integer()
                                      ? observed.inputs.count_below(top)
                                      : observed.inputs.count_through(top) - 1);
  if (side.limit.kind > Output::Kind::kForeignNan || side.limit.kind == Output::Kind::kStrayBits)
    return;
  const auto downward = std::views::reverse(binades);
  const auto edge = std::ranges::find_if(downward, [&](const Binade* binade) {
    return std::ranges::any_of(binade->gaps, [&](const Gap& gap) {
      return !is_alike(gap.pieces.front().run.output, side.limit, claim.to);
    });
  });
  if (edge == downward.end() || (*edge)->zone == Zone::kTiny) return;
  // A clamp is the greatest result so far, not just any number.
  const Value limit = claim.value_of(side.limit);
  const auto passes_limit = [&](const Gap& gap) {
    const Output& got = gap.pieces.front().run.output;
    return got.kind != Output::Kind::kCode ||
           decode(claim.to, got.bits).exceeds_in_magnitude(limit);
  };
  if (limit.kind > Value::Kind::kNumber ||
      (limit.kind == Value::Kind::kNumber && limit.exponent >= (*edge)->exponent &&
       std::ranges::none_of((*edge)->gaps, passes_limit))) {
    side.plateau = (*edge)->exponent;
  }
}

void describe_tiny(const Claim& claim, const Binade& binade, Side& side) {
  for (const Gap& gap : binade.gaps) {
    if (!gap.has_mismatch) continue;
    const auto gives = [&](Value::Kind kind) {
      return [&claim, kind](const Piece& piece) {
        return piece.run.output.kind == Output::Kind::kCode &&
               claim.value_of(piece.run.output).kind == kind;
      };
    };
    side.wrong_subnormals = true;
    side.tiny_nans = side.tiny_nans || std::ranges::any_of(gap.pieces, gives(Value::Kind::kNan));
    side.flushes =
        side.flushes || ((!gap.only_neighbours || decode(claim.from, binade.first).subnormal) &&
                         std::ranges::all_of(gap.pieces, gives(Value::Kind::kZero)));
  }
}

Side describe_side(const Claim& claim, const Observed& observed, Binades binades) {
  Side side;
  if (binades.empty()) return side;
  std::ranges::sort(binades, {}, &Binade::exponent);
  find_plateau(claim, observed, binades, side);
  for (const Binade* binade : binades) {
    if (binade->zone == Zone::kTiny) describe_tiny(claim, *binade, side);
    if (claim.to.is_bool() && binade->exponent == -1) {
      side.fractions_are_false =
          std::ranges::all_of(binade->gaps.front().pieces,
                              [](const Piece& piece) { return piece.run.output == Output{0}; });
    }
  }
  std::erase_if(binades, [&](const Binade* binade) {
    return binade->zone != Zone::kNormal ||
           binade->exponent > side.plateau.value_or(binade->exponent);
  });
  if (binades.empty()) return side;

  std::size_t gaps = 0;
  std::size_t far = 0;
  std::size_t near = 0;
  for (const Binade* binade : binades) {
    gaps += binade->gaps.size();
    for (const Gap& gap : binade->gaps)
      (gap.only_neighbours ? near : far) += gap.has_mismatch ? 1 : 0;
  }
  side.garbled = 2 * far > gaps;
  side.misrounds = near > 1 && 4 * near > gaps;
  side.garbled_bottom = std::ranges::none_of(binades.front()->gaps, &Gap::only_neighbours);
  side.garbled_top = std::ranges::none_of(binades.back()->gaps, &Gap::only_neighbours);
  return side;
}

}  // namespace

Sample::Sample(const Claim& claim, const Observed& observed) {
  const Format& from = claim.from;
  const auto add_specials = [&](std::uint64_t first, std::uint64_t last) {
    std::ranges::copy(pieces_of(claim, observed, first, last), std::back_inserter(pieces));
  };
  for (const CodeBinade& codes : binades_of(from)) {
    const std::uint64_t sign = codes.first & from.sign_bit();
    const std::uint64_t magnitude = codes.first & from.magnitude_mask();
    if (magnitude == 0 && from.has_zero && codes.bits == 0) {
      add_specials(sign, sign);
    } else if (magnitude <= from.max_finite()) {
      Binade binade = sample_binade(claim, observed, codes);
      if (!binade.gaps.empty()) binades.push_back(std::move(binade));
    }
    if (codes.last() == (sign | from.magnitude_mask()) &&
        from.max_finite() < from.magnitude_mask()) {
      add_specials(sign | (from.max_finite() + 1), codes.last());
    }
  }

  std::array<Binades, 2> by_sign;
  for (const Binade& binade : binades) {
    by_sign[binade.negative ? 1 : 0].push_back(&binade);
    for (const Gap& gap : binade.gaps) std::ranges::copy(gap.pieces, std::back_inserter(pieces));
  }
  sides = {describe_side(claim, observed, by_sign[0]), describe_side(claim, observed, by_sign[1])};
}

}  // namespace castcheck
