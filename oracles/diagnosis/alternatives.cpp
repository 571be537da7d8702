#include "oracles/diagnosis/alternatives.hpp"

#include <bit>

#include "oracles/numbers.hpp"
#include "oracles/rule_parts.hpp"

namespace castcheck {
namespace {

constexpr int kMaxRounds = 16;
constexpr std::size_t kLeastEvidence =
    16;  // Fewer inputs can be right for another format by chance.
constexpr std::size_t kProbesPerRound = 12;
constexpr std::size_t kFormatProbes = 2048;

bool is_wrong(const Claim& claim, const Piece& piece) {
  return !claim.accepts(decode(claim.from, piece.first), piece.run.output);
}

std::vector<Piece> spread(std::span<const Piece> pieces, std::size_t most) {
  std::vector<Piece> few;
  const std::size_t count = std::min(pieces.size(), most);
  few.reserve(count);
  for (std::size_t i = 0; i < count; ++i) few.push_back(pieces[i * pieces.size() / count]);
  return few;
}

// Among the numbers of one sign, results only grow, so ends that agree settle all between them.
// That is not so where they wrap, or where only the exact ones are let through.
bool is_plainly_right(const Claim& claim, const Run& run, const InputView& inputs) {
  const Value first = decode(claim.from, inputs.at(run.begin));
  const Value last = decode(claim.from, inputs.at(run.end - 1));
  if (first.kind != Value::Kind::kNumber || last.kind != first.kind ||
      last.negative != first.negative)
    return false;
  const Expected low = claim.expect(first);
  const Expected high = claim.expect(last);
  if (low.reason == Reason::kWrap || claim.rule.refuse == Refuse::kInexact) return false;
  return low == high && low.reason == high.reason && accepts(low, run.output, claim.to);
}

// A long run can have billions of pieces, and most halves of it are plainly right.
std::optional<Piece> first_wrong(const Claim& claim, const Run& run, const InputView& inputs) {
  constexpr std::uint64_t kLongRun = 1 << 20;
  if (is_plainly_right(claim, run, inputs)) return std::nullopt;
  std::optional<Piece> wrong;
  if (run.end - run.begin > kLongRun) {
    const std::uint64_t middle = run.begin + ((run.end - run.begin) / 2);
    wrong = first_wrong(claim, {run.begin, middle, run.output}, inputs);
    return wrong ? wrong : first_wrong(claim, {middle, run.end, run.output}, inputs);
  }
  each_piece(run, inputs, claim.from, claim.to, claim.rule,
             [&](const Piece& piece, const Value& value) {
               if (!claim.accepts(value, piece.run.output)) wrong = piece;
               return !wrong;
             });
  return wrong;
}

std::optional<Piece> first_wrong(const Claim& claim, const Observed& all) {
  std::optional<Piece> wrong;
  all.each_run(0, all.inputs.size, [&](const Run& run) {
    wrong = first_wrong(claim, run, all.inputs);
    return !wrong;
  });
  return wrong;
}

// A search neither opens the rule up nor makes another kind of cast.
bool is_worth_a_try(const Claim& claim, const std::string& part, const std::string& choice) {
  if (part == "keep" || part == "scale") return false;
  if (part == "refuse") return claim.rule.refuse != Refuse::kNone;
  return choice != "any" && choice != "signed-or-positive" &&
         (choice != "as-nan" || claim.to.is_integer());
}

// Each change of one part that is worth a try.
std::vector<Parts> changes(const Claim& claim, const Sample& sample) {
  std::vector<Parts> all;
  if (claim.to.is_integer()) all.push_back({{"overflow", "saturate"}, {"infinity", "saturate"}});
  for (const RulePart& part : rule_parts()) {
    for (const std::string& choice : part.choices) {
      if (is_worth_a_try(claim, part.name, choice)) all.push_back({{part.name, choice}});
    }
  }
  const Format& to = claim.to;
  std::uint64_t largest = 0;
  const auto meet = [&](const Output& got) {
    if (to.is_integer() && (got.bits & to.sign_bit()) != 0) return;
    const std::uint64_t magnitude = got.bits & to.magnitude_mask();
    if (got.kind == Output::Kind::kCode && magnitude <= to.max_finite())
      largest = std::max(largest, magnitude);
  };
  for (const Side& side : sample.sides) meet(side.limit);
  for (const Piece& piece : sample.pieces) meet(piece.run.output);
  if (largest != 0 && largest < to.max_finite())
    all.push_back({{"clamp", value_text(to, largest)}});
  const auto nan = std::ranges::find_if(sample.pieces, [&](const Piece& piece) {
    const Output& got = piece.run.output;
    return claim.from.is_nan(piece.first) && got.kind == Output::Kind::kCode;
  });
  if (nan != sample.pieces.end())
    all.push_back({{"nan", code_text(claim.to, nan->run.output.bits)}});
  return all;
}

// Whether a rule would pass an input only by accepting any code for it.
bool loosens(const Claim& claim, const Rule& rule, const Piece& piece) {
  const Value value = decode(claim.from, piece.first);
  return accepts_any_code(expect(value, claim.to, rule)) && !accepts_any_code(claim.expect(value));
}

bool refutes(const Claim& claim, const Rule& rule, const Piece& piece) {
  return is_wrong({claim.from, claim.to, rule}, piece) || loosens(claim, rule, piece);
}

// Takes the change that helps most, or where none does the best two, until the probes are right.
std::optional<Rule> descend(const Claim& claim, std::span<const Parts> steps,
                            std::span<const Piece> probes) {
  Rule best = claim.rule;
  std::size_t fewest = probes.size() + 1;
  const auto consider = [&](const Rule& rule) {
    if (!obstacle(rule, claim.from, claim.to).empty()) return;
    std::size_t errors = 0;
    for (const Piece& piece : probes) {
      if (refutes(claim, rule, piece) && ++errors == fewest) return;
    }
    std::tie(fewest, best) = std::tie(errors, rule);
  };
  const auto consider_changes = [&](const Rule& start) {
    for (const Parts& step : steps) {
      if (fewest != 0) consider(with_parts(start, step, claim.to));
    }
  };
  for (consider(best); fewest != 0;) {
    const Rule start = best;
    consider_changes(start);
    if (best != start) continue;
    for (const Parts& step : steps) consider_changes(with_parts(start, step, claim.to));
    if (best == start) return std::nullopt;
  }
  return best;
}

// The claim with other formats, by each of the three general rules. One that has an integer target
// or refuses inputs keeps its target and its rule.
std::vector<Claim> with_formats(const Claim& claim, const Format& from, const Format& to) {
  // A target without sign or zero would accept any code for half the inputs.
  if ((from == claim.from && to == claim.to) || to.is_signed != claim.to.is_signed ||
      to.has_zero != claim.to.has_zero || from.is_integer() != claim.from.is_integer() ||
      to.is_integer() != claim.to.is_integer())
    return {};
  std::vector<Claim> all;
  if (to.is_integer() || claim.rule.refuse != Refuse::kNone) {
    if (to == claim.to) all.push_back({from, to, claim.rule});
    return all;
  }
  for (const Rule& rule : {Rule{}, kSaturate, kSaturateFinite}) {
    all.push_back({from, to, with_rounding(rule, claim.rule.rounding)});
  }
  return all;
}

// `with_biases` adds the claim's formats with their bias changed.
std::vector<Claim> siblings(const Claim& claim, Layout::Kind returns, bool with_biases) {
  std::vector<Claim> all;
  const auto add = [&](const Format& from, const Format& to) {
    std::ranges::copy(with_formats(claim, from, to), std::back_inserter(all));
  };
  const auto is_as_wide = [](const Format& a, const Format& b) {
    return a.bits() == b.bits() && a.padding_bits == b.padding_bits;
  };
  for (const NamedFormat& named : named_formats()) {
    if (is_as_wide(named.format, claim.to) || returns == Layout::Kind::kValue)
      add(claim.from, named.format);
    if (is_as_wide(named.format, claim.from)) add(named.format, claim.to);
  }
  for (const int offset : {1, -1, 2, -2}) {
    const auto rebiased = [&](Format format) {
      format.bias += offset;
      return format;
    };
    if (!with_biases) break;
    if (claim.to.bits() <= 16 && !claim.to.is_integer() && returns == Layout::Kind::kCode)
      add(claim.from, rebiased(claim.to));
    if (claim.from.bits() <= 16 && !claim.from.is_integer()) add(rebiased(claim.from), claim.to);
  }
  return all;
}

// Whether 1, 2, 3, 4, 6, 8, 12 and so on each come out as themselves, with a code on one side and a
// value on the other. Even a subject that rounds on the way leaves those alone.
bool shows(Mixup mixup, const Claim& claim, const Observed& directed) {
  const bool reads = mixup == Mixup::kCodeAsNumber;
  const Format& coded = reads ? claim.from : claim.to;
  if (coded.is_integer() || coded.bits() > 16) return false;
  std::size_t witnesses = 0;
  for (std::uint64_t n = 1; n <= coded.max_finite(); n += std::bit_floor((n / 2) | 1)) {
    const Value number = whole_number(false, n);
    const std::uint64_t source = expect(number, claim.from, {}).code;
    const std::uint64_t target = expect(number, claim.to, {}).code;
    if (!decode(claim.from, source).is_same(number) || !decode(claim.to, target).is_same(number))
      continue;
    const std::uint64_t input = reads ? n : source;
    const std::uint64_t position = directed.inputs.count_below(input);
    if (position == directed.inputs.count_through(input)) continue;
    const Output got = directed.output_at(position);
    if (got != Output{reads ? target : n}) return false;
    witnesses += claim.accepts(decode(claim.from, input), got) ? 0 : 1;
  }
  return witnesses >= 4;
}

}  // namespace

Mixup find_mixup(const Claim& claim, const Observed& directed, Layout::Kind returns) {
  if (shows(Mixup::kCodeAsNumber, claim, directed)) return Mixup::kCodeAsNumber;
  const bool gives_codes = returns != Layout::Kind::kValue;
  return gives_codes && shows(Mixup::kNumberAsCode, claim, directed) ? Mixup::kNumberAsCode
                                                                     : Mixup::kNone;
}

Output reread(const Output& got, const Claim& declared, const Claim& other, Layout::Kind returns) {
  if (returns != Layout::Kind::kValue || declared.to == other.to) return got;
  switch (got.kind) {
    case Output::Kind::kCode: return read_value(declared.to, got.bits, other.to);
    case Output::Kind::kForeignValue: return read_value(kF64, got.bits, other.to);
    case Output::Kind::kForeignNan: return read_value(kF64, kF64.nan(), other.to);
    default: return got;
  }
}

Observed reread(const Observed& observed, const Claim& declared, const Claim& other,
                Layout::Kind returns) {
  return {observed.inputs, [=](std::uint64_t begin, std::uint64_t limit) {
            Run run = observed.run_from(begin, limit);
            run.output = reread(run.output, declared, other, returns);
            return run;
          }};
}

// The rule is fitted to a few probes, and each input that refutes it becomes one.
std::optional<Rule> fitting_rule(const Claim& claim, const Sample& sample, const Observed& all) {
  const std::vector<Parts> steps = changes(claim, sample);
  std::vector<Piece> probes;
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::optional<Rule> rule = descend(claim, steps, probes);
    if (!rule) break;

    std::vector<Piece> wrong;
    std::ranges::copy_if(sample.pieces, std::back_inserter(wrong),
                         [&](const Piece& piece) { return refutes(claim, *rule, piece); });
    if (wrong.empty()) {
      const std::optional<Piece> piece = first_wrong({claim.from, claim.to, *rule}, all);
      if (!piece) return rule;
      wrong.push_back(*piece);
    }
    std::ranges::copy(spread(wrong, kProbesPerRound), std::back_inserter(probes));
  }
  return std::nullopt;
}

std::optional<Claim> closer_formats(const Claim& claim, const Sample& sample,
                                    Layout::Kind returns) {
  if (!sample.sides[0].garbled && !sample.sides[1].garbled) return std::nullopt;
  const std::vector<Piece> probes = spread(sample.pieces, kFormatProbes);
  std::optional<Claim> closest;
  // An integer's siblings share half its codes, so they must do better than the claim does.
  std::size_t most_right =
      claim.from.is_integer()
          ? probes.size() - std::ranges::count_if(
                                probes, [&](const Piece& piece) { return is_wrong(claim, piece); })
          : 0;
  for (const Claim& other : siblings(claim, returns, /*with_biases=*/true)) {
    std::size_t right = 0;
    std::size_t normal = 0;
    std::size_t near = 0;
    for (const Piece& piece : probes) {
      const Value value = decode(other.from, piece.first);
      const Output got = reread(piece.run.output, claim, other, returns);
      right += other.accepts(value, got) ? 1 : 0;
      if (value.kind != Value::Kind::kNumber || other.zone(value) != Zone::kNormal ||
          (value.negative && !other.to.is_signed)) {
        continue;
      }
      ++normal;
      near += other.is_neighbour(value, got) ? 1 : 0;
    }
    if (near >= 4 && 10 * near >= 9 * normal && right > most_right) {
      std::tie(closest, most_right) = std::tie(other, right);
    }
  }
  return closest;
}

std::optional<Claim> fitting_formats(const Claim& claim, const Sample& sample, const Observed& all,
                                     Layout::Kind returns) {
  if (sample.pieces.size() < kLeastEvidence) return std::nullopt;
  for (const Claim& other : siblings(claim, returns, /*with_biases=*/false)) {
    const auto misfits = [&](Piece piece) {
      piece.run.output = reread(piece.run.output, claim, other, returns);
      return is_wrong(other, piece);
    };
    if (std::ranges::none_of(sample.pieces, misfits) &&
        !first_wrong(other, reread(all, claim, other, returns))) {
      return other;
    }
  }
  return std::nullopt;
}

}  // namespace castcheck
