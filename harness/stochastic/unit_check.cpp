#include "harness/stochastic/unit_check.hpp"

#include <ranges>

namespace castcheck::stochastic {
namespace {

// How many of 0, 1, ... size - 1 come before the first for which `holds` does.
template <class Predicate>
std::size_t count_until(std::size_t size, Predicate holds) {
  const auto all = std::views::iota(std::size_t{0}, size);
  return std::ranges::partition_point(all, std::not_fn(holds)) - all.begin();
}

class UnitCheck {
 public:
  UnitCheck(const Setting& setting, const std::vector<std::uint64_t>& listed, Ledger& ledger)
      : setting_(setting),
        plan_(setting.plan),
        from_(setting.claim.from),
        to_(setting.claim.to),
        rule_(setting.claim.rule),
        listed_(listed),
        is_wrong_(listed.size()),
        ledger_(ledger) {}

  const Odds& odds() const { return odds_; }

  // Runs each input with every value of r, or with many draws.
  void repeat(std::span<const std::uint64_t> inputs, std::size_t pass) {
    const std::size_t each = std::min<std::uint64_t>(plan_.draws, kBatch);
    while (!inputs.empty()) {
      const auto some = inputs.first(std::min(inputs.size(), kBatch / each));
      inputs = inputs.subspan(some.size());
      std::vector<Census> censuses(some.size());
      std::optional<Results> results;
      for (std::uint64_t base = 0; base < plan_.draws; base += each) {
        const Batch batch{some, each, some.size() * each, ordered_from(base)};
        results = round(pass, batch);
        for (std::size_t i = 0; i < some.size(); ++i) {
          const Stretch& stretch = stretch_at(some[i]);
          const auto split = split_of(
              stretch, each,
              [&, least = least_away(some[i])](std::size_t k) { return batch.random[k] >= least; });
          censuses[i].append(take_census(*results, i * each, each, stretch.neighbours, to_, split));
        }
      }
      for (std::size_t i = 0; i < some.size(); ++i)
        judge_repeated(some[i], censuses[i], results.value(), pass);
    }
  }

  // Runs the listed inputs among others of every kind, with r at its ends and at random. Inputs
  // that are sorted or alike hide lane swaps and bad tails.
  void mingle(std::size_t pass) {
    const std::vector<std::uint64_t>& few = plan_.few();
    for (std::size_t next = 0; next < listed_.size();) {
      std::vector<std::uint64_t> codes;
      std::vector<std::uint32_t> places;  // Of the listed ones.
      const std::size_t first = next;
      for (; next < listed_.size() && codes.size() + 3 <= kBatch; ++next) {
        const std::uint64_t hash = mix(listed_[next]);
        if (hash % 2 == 0) codes.push_back(few[(hash >> 32) * few.size() >> 32]);
        places.push_back(codes.size());
        codes.push_back(listed_[next]);
      }
      if (codes.size() % 2 == 0) {
        places.back() = codes.size();
        codes.push_back(codes.back());
      }
      for (const auto fixed : std::array<std::optional<std::uint32_t>, 3>{{{}, 0, noise().mask}}) {
        if (fixed && (pass != 0 || rule_.random_bits == 0)) break;
        const Batch batch{codes, 1, codes.size(), fixed ? all_equal(*fixed) : seeded(codes[0])};
        judge_mingled(batch, round(pass, batch), first, places, pass);
      }
    }
  }

  // Runs each code once. A variant fixes every result, and a run of inputs with one r then has two
  // runs of outputs. Else r is random, and the results of each stretch are counted together.
  void sweep(const CodeRange& codes) {
    constexpr std::uint64_t kCodesPerValue = 1 << 20;
    for (std::uint64_t first = codes.first; first <= codes.last; first += kBatch) {
      const std::uint32_t* random = rule_.chance == Chance::kAny
                                        ? seeded(first)
                                        : all_equal(mix(first / kCodesPerValue) & noise().mask);
      const Batch batch{{&first, 1}, 0, std::min(kBatch, codes.last - first + 1), random};
      const Results results = round(0, batch);
      for (std::size_t at = 0, size = 0; at < batch.size; at += size) {
        size = std::min(stretch_at(first + at).codes.last - first + 1, batch.size) - at;
        judge_swept(batch, results, at, size);
      }
    }
  }

  void count_listed() {
    for (const std::uint64_t code : listed_) ledger_.count(stretch_at(code).input_class);
  }

 private:
  struct Stretch {
    CodeRange codes{1, 0};
    Neighbours neighbours;
    InputClass input_class = InputClass::kNormal;
  };

  const Noise& noise() const { return setting_.noise; }
  Results round(std::size_t pass, const Batch& batch) {
    return setting_.rounder.round(setting_.calls, pass, batch);
  }

  const std::uint32_t* ordered_from(std::uint64_t base) {
    if (base == 0) return noise().ordered.data();
    scratch_.resize(kBatch);
    equal_to_.reset();
    fill_consecutive(base, scratch_);
    return scratch_.data();
  }
  const std::uint32_t* all_equal(std::uint32_t value) {
    if (std::exchange(equal_to_, value) != value) scratch_.assign(kBatch, value);
    return scratch_.data();
  }
  // From an aligned place, for the subject's vectors.
  const std::uint32_t* seeded(std::uint64_t seed) const {
    return &noise().seeded[(mix(seed) % kBatch) & ~low_bits(4)];
  }

  const Stretch& stretch_at(std::uint64_t code) {
    if (code >= stretch_.codes.first && code <= stretch_.codes.last) return stretch_;
    const Value value = decode(from_, code);
    const Rule inward = with_rounding(rule_, Rounding::kTowardZero);
    const Neighbours neighbours = neighbours_of(value, to_, rule_);
    return stretch_ = {{code, stretch_last(from_, code, value, to_, inward)},
                       neighbours,
                       classify(value, to_, rule_, neighbours.outer)};
  }

  // The least r with which the declared variant rounds away, where that means anything.
  std::uint64_t least_away(std::uint64_t code) {
    if (rule_.chance == Chance::kAny || !stretch_at(code).neighbours.is_by_chance) return 0;
    return stochastic::least_away(decode(from_, code), to_, rule_);
  }

  // How many of `size` elements must give the inner neighbour, if the rule says.
  template <class RoundsAway>
  std::optional<std::size_t> split_of(const Stretch& stretch, std::size_t size,
                                      RoundsAway rounds_away) const {
    if (rule_.chance == Chance::kAny || !stretch.neighbours.is_by_chance) return {};
    return count_until(size, rounds_away);
  }

  double discarded(std::uint64_t code) const {
    return discarded_part(decode(from_, code), to_, rule_);
  }

  // Examples are listed from 1 upwards, as those are the easiest to read.
  Case case_at(std::uint64_t code, Complaint complaint, std::size_t pass) {
    const std::uint64_t one = static_cast<std::uint64_t>(from_.bias) << from_.fraction_bits;
    return {.number = (code & from_.sign_bit()) | ((code - one) & from_.magnitude_mask()),
            .operands = {code},
            .input_class = stretch_at(code).input_class,
            .symptom = complaint.symptom(),
            .pass = pass};
  }

  Case result_case(std::uint64_t code, std::uint64_t random, std::uint64_t raw,
                   const Results& results, Stage stage, std::size_t pass) {
    const Output got = read_output(results.layout, raw, to_);
    const Fault fault = fault_of(setting_.claim, code, got, raw == results.junk);
    Case one = case_at(code, {fault, stage}, pass);
    one.operands[1] = random;
    one.got[0] = fault == Fault::kUnwritten ? Output{0, Output::Kind::kUnwritten} : got;
    return one;
  }

  Case odds_case(const CodeRange& codes, const Census& census, int direction, std::size_t pass) {
    Case one = case_at(codes.first,
                       {direction < 0 ? Fault::kTooRarely : Fault::kTooOften,
                        codes.first == codes.last ? Stage::kRepeat : Stage::kOther},
                       pass);
    one.operands[1] = codes.last - codes.first;
    one.got = {Output{census.outer}, Output{census.size}};
    return one;
  }

  std::size_t index_of(std::uint64_t code) const {
    return std::ranges::lower_bound(listed_, code) - listed_.begin();
  }

  void add_listed(const Case& one) {
    const std::size_t index = index_of(one.operands[0]);
    if (!is_wrong_[index]) ledger_.add_wrong(one);
    is_wrong_[index] = true;
  }

  // -1 if too few rounded away, and 1 if too many.
  int excess(std::uint64_t code, const Census& census) const {
    if (!plan_.enumerates)
      return implausibility(census.outer, census.size, discarded(code), tolerance_of(rule_));
    const auto [least, most] = share_of(decode(from_, code), to_, rule_, Chance::kAny);
    if (census.outer < least) return -1;
    return census.outer > most ? 1 : 0;
  }

  void judge_repeated(std::uint64_t code, const Census& census, const Results& results,
                      std::size_t pass) {
    const bool is_by_chance = stretch_at(code).neighbours.is_by_chance;
    if (pass == 0) measure(code, census, is_by_chance);
    if (census.wrong != 0) {
      const std::uint64_t at = census.first_wrong;
      add_listed(result_case(code, plan_.enumerates ? at : noise().ordered[at], census.wrong_raw,
                             results, Stage::kRepeat, pass));
    } else if (const int direction = is_by_chance ? excess(code, census) : 0; direction != 0) {
      add_listed(odds_case({code, code}, census, direction, pass));
    }
  }

  void measure(std::uint64_t code, const Census& census, bool is_by_chance) {
    ++odds_.repeated;
    if (rule_.random_bits != 0 && is_by_chance)
      ledger_.tally.digest += mix(mix(mix(code) + census.outer) + census.first_outer);
    if (!plan_.enumerates) return;
    const auto& gap = plan_.gap();
    if (gap && contains({&*gap, 1}, code) && census.has_only_neighbours()) {
      ++odds_.gap_inputs;
      odds_.gap_away += census.outer;
    }
    if (!is_by_chance) return;
    ++odds_.by_chance;
    odds_.is_out_of_order |= !census.is_in_order();
    const Value value = decode(from_, code);
    for (std::size_t i = 0; i < kVariants.size(); ++i) {
      const unsigned bit = 1U << i;
      if ((odds_.misfits & bit) == 0 &&
          (!census.has_only_neighbours() ||
           share_of(value, to_, rule_, kVariants[i]).least != census.outer))
        odds_.misfits |= bit;
    }
    const double seen = static_cast<double>(census.outer) / static_cast<double>(census.size);
    if (census.has_only_neighbours()) odds_.offer({seen - discarded(code), code});
  }

  bool is_right(std::uint64_t code, std::uint32_t random, std::uint64_t raw, const Layout& layout) {
    const Neighbours& neighbours = stretch_at(code).neighbours;
    const Pick pick = neighbours.pick_of(read_output(layout, raw, to_), to_);
    if (rule_.chance == Chance::kAny || !neighbours.is_by_chance) return pick != Pick::kNeither;
    return pick == (random >= least_away(code) ? Pick::kOuter : Pick::kInner);
  }

  void judge_mingled(const Batch& batch, const Results& results, std::size_t first,
                     std::span<const std::uint32_t> places, std::size_t pass) {
    for (std::size_t index = first; const std::uint32_t place : places) {
      const std::uint64_t code = listed_[index];
      const std::uint64_t raw = load_word(results.raws, place, results.layout.bytes);
      if (!is_wrong_[index++] && !is_right(code, batch.random[place], raw, results.layout))
        add_listed(result_case(code, batch.random[place], raw, results, Stage::kOther, pass));
    }
    if (!results.overran) return;
    Case last = case_at(batch.codes.back(), {Fault::kOverrun, Stage::kOther}, pass);
    last.operands[1] = batch.random[batch.size - 1];
    last.got[0] = {0, Output::Kind::kOverrun};
    add_listed(last);
  }

  void judge_swept(const Batch& batch, const Results& results, std::size_t at, std::size_t size) {
    const CodeRange codes{batch.code(at), batch.code(at + size - 1)};
    const Stretch stretch = stretch_at(codes.first);
    ledger_.count(stretch.input_class, size);
    const auto split = split_of(stretch, size, [&](std::size_t i) {
      return batch.random[at] >= least_away(codes.first + i);
    });
    const Census census = take_census(results, at, size, stretch.neighbours, to_, split);
    if (census.wrong != 0) {
      add_swept(batch, results, at, census);
      return;
    }
    if (split || !stretch.neighbours.is_by_chance) return;
    const double mean = (discarded(codes.first) + discarded(codes.last)) / 2;
    const int direction = implausibility(census.outer, size, mean, tolerance_of(rule_));
    if (direction == 0) return;
    const std::size_t counted = std::count(is_wrong_.begin() + index_of(codes.first),
                                           is_wrong_.begin() + index_of(codes.last + 1), true);
    if (counted < size) ledger_.add_wrong(odds_case(codes, census, direction, 0), size - counted);
  }

  // The wrong results of a stretch go under the fault of the first.
  void add_swept(const Batch& batch, const Results& results, std::size_t at, const Census& census) {
    const std::uint64_t first = batch.code(at);
    const int bytes = results.layout.bytes;
    std::uint64_t count = census.wrong;
    for (std::size_t i = index_of(first), end = index_of(first + census.size); i < end; ++i) {
      const std::size_t place = at + (listed_[i] - first);
      if (is_wrong_[i] && !is_right(listed_[i], batch.random[place],
                                    load_word(results.raws, place, bytes), results.layout))
        --count;
    }
    const std::size_t place = at + census.first_wrong;
    if (count != 0) {
      ledger_.add_wrong(result_case(batch.code(place), batch.random[place], census.wrong_raw,
                                    results, Stage::kOther, 0),
                        count);
    }
  }

  const Setting& setting_;
  const Plan& plan_;
  Format from_;
  Format to_;
  Rule rule_;
  const std::vector<std::uint64_t>& listed_;
  std::vector<bool> is_wrong_;  // Of those.
  Ledger& ledger_;
  Odds odds_;
  Stretch stretch_;  // The last one asked for.
  std::vector<std::uint32_t> scratch_;
  std::optional<std::uint32_t> equal_to_;  // What all of that holds, if anything.
};

}  // namespace

Noise::Noise(const Plan& plan, int bits)
    : mask(low_bits(bits)), ordered(kBatch), seeded(2 * kBatch) {
  for (std::size_t i = 0; i < seeded.size(); ++i) seeded[i] = mix(i) & mask;
  const std::uint64_t part =
      plan.enumerates ? 1 : std::max<std::uint64_t>((low_bits(bits) + 1) / kBatch, 1);
  for (std::size_t i = 0; i < ordered.size(); ++i)
    ordered[i] = ((i * part) + (seeded[i] & (part - 1))) & mask;
}

Odds check_unit(const Setting& setting, const Unit& unit, const Domain& domain, Ledger& ledger) {
  UnitCheck check(setting, unit.listed, ledger);
  const std::uint64_t wrong_before = ledger.tally.mismatches();
  check.repeat(unit.repeated, 0);
  check.mingle(0);
  // With a generator of its own, a later pass would take the first one's faults for its own.
  const bool is_steady =
      setting.claim.rule.random_bits != 0 || ledger.tally.mismatches() == wrong_before;
  std::vector<std::uint64_t> few;
  std::ranges::set_intersection(setting.plan.few(), unit.repeated, std::back_inserter(few));
  for (std::size_t pass = 1; is_steady && pass < setting.calls.passes(); ++pass) {
    check.repeat(few, pass);
    check.mingle(pass);
    ledger.passes[pass].inputs += unit.listed.size();
  }
  if (setting.plan.sweeps) {
    for (const CodeRange& codes : intersection(domain, {unit.codes})) check.sweep(codes);
  } else {
    check.count_listed();
  }
  return check.odds();
}

WrongInputs count_wrong(const Setting& setting, const std::vector<std::uint64_t>& inputs) {
  Ledger ledger;
  UnitCheck(setting, inputs, ledger).repeat(inputs, 0);
  std::uint64_t astray = ledger.tally.mismatches();
  for (const Fault fault : {Fault::kOtherPick, Fault::kTooRarely, Fault::kTooOften})
    astray -= ledger.symptoms[Complaint{fault, Stage::kRepeat}.symptom()].count;
  return {astray, ledger.tally.mismatches()};
}

}  // namespace castcheck::stochastic
