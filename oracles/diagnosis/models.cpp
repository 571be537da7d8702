#include "oracles/diagnosis/models.hpp"

#include <algorithm>
#include <set>

#include "oracles/rule_parts.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kProbesPerZone = 10;
constexpr std::size_t kModelsPerProbe = 4;

// The rule's own comes first.
std::vector<Rounding> directions_for(const Rule& rule) {
  std::vector<Rounding> directions{rule.rounding};
  const auto add = [&](Rounding direction) {
    if (std::ranges::count(directions, direction) == 0) directions.push_back(direction);
  };
  add(Rounding::kTowardZero);
  for (std::size_t i = 0; i < kRoundingNames.all.size(); ++i) add(static_cast<Rounding>(i));
  return directions;
}

// Unless ties go by parity, a first step only moves the threshold in each gap, and the directed
// inputs cannot tell that from any other cause. Then only a real and much finer format is believed.
bool is_believable(const Claim& claim, const Format& through, Rounding second) {
  const int finer = through.fraction_bits - claim.to.fraction_bits;
  return through.fraction_bits < claim.from.fraction_bits &&
         (finer <= 0 || second == Rounding::kNearestEven || claim.to.is_integer() ||
          (finer >= 4 && through.bias != kF64.bias));
}

// The simplest first, since the first wins a tie.
std::vector<Model> candidates(const Claim& claim) {
  const auto& [from, to, rule] = claim;
  const std::vector<Rounding> directions = directions_for(rule);
  const auto others = std::span(directions).subspan(1);
  std::vector<Model> models;
  for (const Rounding direction : others) models.push_back({direction});
  const auto add_two_steps = [&](const Format& through, Rounding first, Rounding second) {
    if (is_believable(claim, through, second)) models.push_back({second, 0, through, first});
  };
  if (to.is_integer()) {
    for (const Format& through : {kF64, kF32, kF16, kBf16})
      add_two_steps(through, Rounding::kNearestEven, rule.rounding);
    return models;
  }
  constexpr std::array kUsual{kF32, kF16, kBf16, kTf32, kE4m3fn, kE5m2};
  for (const Format& through : kUsual) {
    if (through.fraction_bits != to.fraction_bits)
      add_two_steps(through, Rounding::kNearestEven, rule.rounding);
  }
  add_two_steps(kF64, Rounding::kNearestEven, rule.rounding);
  for (int low = 0; low < from.fraction_bits - to.fraction_bits; ++low) {
    for (int high = low + 1; high <= from.fraction_bits - to.fraction_bits; ++high) {
      models.push_back({rule.rounding, low_bits(high) - low_bits(low)});
    }
  }
  for (int bits = std::max(to.fraction_bits, 1);
       bits < std::min(from.fraction_bits, kF64.fraction_bits); ++bits) {
    const Format precision{kF64.exponent_bits, bits, kF64.bias};
    add_two_steps(precision, Rounding::kNearestEven, rule.rounding);
    add_two_steps(precision, Rounding::kNearestAway, rule.rounding);
  }
  for (const Format& through : kUsual) {
    for (const Rounding direction : others) {
      if (through.fraction_bits > to.fraction_bits)
        add_two_steps(through, Rounding::kNearestEven, direction);
    }
  }
  return models;
}

// A first step that is coarser than the target skips neighbours, so every normal gap speaks for or
// against it. To an integer, every floating format is coarse somewhere.
bool is_coarse(const Claim& claim, const Model& model) {
  return model.through &&
         (claim.to.is_integer() || model.through->fraction_bits < claim.to.fraction_bits);
}

bool agrees(const Claim& claim, const Model& model, const Gap& gap) {
  return std::ranges::all_of(gap.pieces, [&](const Piece& piece) {
    const auto predicts = [&](std::uint64_t input) {
      const Expected predicted = model.predict(claim, input);
      // A first step that overflows leaves an integer open, which would agree with anything.
      const bool is_vacuous = claim.to.is_integer() && accepts_any_code(predicted) &&
                              !accepts_any_code(claim.expect(decode(claim.from, input)));
      return !is_vacuous && accepts(predicted, piece.run.output, claim.to);
    };
    return predicts(piece.first) &&
           (piece.last == piece.first || !model.has_first_step() || predicts(piece.last));
  });
}

// A few of the gaps that are rounded wrongly, from all over each zone.
std::vector<const Gap*> probe_gaps(const Sample& sample) {
  std::vector<const Gap*> probes;
  for (const Zone zone : {Zone::kNormal, Zone::kTiny}) {
    std::vector<const Gap*> wrong;
    for (const Binade& binade : sample.binades) {
      for (const Gap& gap : binade.gaps) {
        if (binade.zone == zone && gap.has_mismatch && gap.only_neighbours) wrong.push_back(&gap);
      }
    }
    const std::size_t count = std::min(wrong.size(), kProbesPerZone);
    for (std::size_t i = 0; i < count; ++i)
      probes.push_back(wrong[((2 * i) + 1) * wrong.size() / (2 * count)]);
  }
  return probes;
}

// The models that explain any probe, in the order of the candidates.
std::vector<Model> shortlist(const Claim& claim, const Sample& sample) {
  if (claim.to.is_bool() || claim.rule.keep == Keep::kBits) return {};
  const std::vector<Model> all = candidates(claim);
  std::set<std::size_t> chosen;
  const auto choose = [&](std::size_t index) {
    if (chosen.size() < ModelFit::kMaxModels) chosen.insert(index);
  };
  const bool is_garbled =
      claim.to.is_integer() || std::ranges::any_of(sample.sides, &Side::garbled);
  for (std::size_t i = 0; is_garbled && i < all.size(); ++i) {
    if (is_coarse(claim, all[i])) choose(i);
  }
  for (const Gap* gap : probe_gaps(sample)) {
    for (std::size_t i = 0, found = 0; i < all.size() && found < kModelsPerProbe; ++i) {
      if (!agrees(claim, all[i], *gap)) continue;
      ++found;
      choose(i);
    }
  }
  std::vector<Model> models;
  std::ranges::transform(chosen, std::back_inserter(models), [&](std::size_t i) { return all[i]; });
  return models;
}

struct Evidence {
  int witnesses = 0;
  int against = 0;
  int neutral = 0;

  void operator+=(const Evidence& more) {
    witnesses += more.witnesses;
    against += more.against;
    neutral += more.neutral;
  }
  int score() const { return witnesses - against; }
  bool holds_in_zone() const { return witnesses >= 2 && 4 * against <= witnesses; }
  bool holds_in_binade() const { return witnesses >= 4 && against == 0 && neutral <= 1; }
};

// By model.
using Evidences = std::array<Evidence, ModelFit::kMaxModels>;

Evidences weigh(const Claim& claim, std::span<const Model> models, const Binade& binade) {
  Evidences evidence;
  for (const Gap& gap : binade.gaps) {
    for (std::size_t i = 0; i < models.size(); ++i) {
      if (binade.zone == Zone::kBeyond) continue;
      const bool coarse = is_coarse(claim, models[i]);
      evidence[i].neutral += gap.only_neighbours ? 0 : 1;
      if (coarse ? binade.zone == Zone::kTiny : !gap.only_neighbours) continue;
      if (!agrees(claim, models[i], gap)) {
        ++evidence[i].against;
      } else if (gap.has_mismatch) {
        ++evidence[i].witnesses;
      }
    }
  }
  return evidence;
}

// Rounding up is truncation on one side of zero, so a tie goes to what holds best overall.
std::optional<std::size_t> best(const Evidences& here, const Evidences& overall,
                                bool (Evidence::*holds)() const) {
  const auto rank = [&](std::size_t i) { return std::pair(here[i].score(), overall[i].score()); };
  std::optional<std::size_t> chosen;
  for (std::size_t i = 0; i < here.size(); ++i) {
    if ((here[i].*holds)() && (!chosen || rank(i) > rank(*chosen))) chosen = i;
  }
  return chosen;
}

}  // namespace

Expected Model::predict(const Claim& claim, std::uint64_t input) const {
  const Format& from = claim.from;
  const bool is_complement = from.is_integer() && (input & from.sign_bit()) != 0;
  Value value = decode(from, is_complement ? integer_code(true, (0 - input) & ~ignored_bits, from)
                                           : input & ~ignored_bits);
  if (through) {
    const bool subnormal = value.subnormal;
    value = decode(*through, expect(value, *through, {.rounding = first_rounding}).code);
    value.subnormal = subnormal;
  }
  return expect(value, claim.to, with_rounding(claim.rule, rounding));
}

ModelFit::ModelFit(const Claim& claim, const Sample& sample) : models_(shortlist(claim, sample)) {
  if (models_.empty()) return;
  const bool has_normals = std::ranges::count(sample.binades, Zone::kNormal, &Binade::zone) != 0;
  std::vector<Evidences> by_binade;
  std::map<std::pair<bool, Zone>, Evidences> by_zone;
  Evidences overall;
  for (const Binade& binade : sample.binades) {
    by_binade.push_back(weigh(claim, models_, binade));
    for (std::size_t i = 0; i < models_.size(); ++i) {
      by_zone[{binade.negative, binade.zone}][i] += by_binade.back()[i];
      if (binade.zone == Zone::kNormal) overall[i] += by_binade.back()[i];
    }
  }

  for (std::size_t i = 0; i < sample.binades.size(); ++i) {
    const Binade& binade = sample.binades[i];
    const auto normal =
        best(by_zone[{binade.negative, Zone::kNormal}], overall, &Evidence::holds_in_zone);
    Entry entry{binade.first, normal};
    if (binade.zone == Zone::kTiny) {
      const Evidences& tiny = by_zone[{binade.negative, Zone::kTiny}];
      const auto own = best(tiny, overall, &Evidence::holds_in_zone);
      if (own && (!normal || tiny[*own].score() > tiny[*normal].score()))
        entry = {binade.first, own, has_normals};
    } else if (!normal || by_binade[i][*normal].against != 0) {
      if (const auto own = best(by_binade[i], overall, &Evidence::holds_in_binade))
        entry.model = own;
    }
    const Entry& previous = entries_.back();
    if (entry.model != previous.model || entry.only_subnormals != previous.only_subnormals) {
      entries_.push_back(entry);
    }
  }
}

const ModelFit::Entry& ModelFit::entry_for(std::uint64_t input) const {
  return std::ranges::upper_bound(entries_, input, {}, &Entry::first)[-1];
}

}  // namespace castcheck
