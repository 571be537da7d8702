#include "oracles/diagnosis/diagnoser.hpp"

#include <numeric>

#include "oracles/diagnosis/alternatives.hpp"

namespace castcheck {

using Kind = Symptom::Kind;

namespace {

// Scattered inputs each come here. Inlined, the oracle passes no results through memory.
[[gnu::flatten, gnu::noinline]] bool is_accepted(const Claim& claim, const Value& value,
                                                 const Output& got) {
  return claim.accepts(value, got);
}

}  // namespace

std::uint64_t Attribution::inputs() const {
  std::uint64_t total = 0;
  for (const CauseTally& cause : causes) total += cause.extent.count();
  return total;
}

std::uint64_t Attribution::inputs(Cause cause) const {
  return causes[static_cast<std::size_t>(cause)].extent.count();
}

void Attribution::merge(const Format& from, const Attribution& other) {
  for (std::size_t i = 0; i < causes.size(); ++i) causes[i].merge(from, other.causes[i]);
  for (std::size_t kind = 0; kind < symptoms.size(); ++kind) {
    std::ranges::transform(symptoms[kind], other.symptoms[kind], symptoms[kind].begin(),
                           std::plus{});
  }
}

bool Attribution::is_modelled() const {
  const auto total = [&](Kind kind) {
    const auto& counts = symptoms[static_cast<std::size_t>(kind)];
    return std::reduce(counts.begin(), counts.end());
  };
  return total(Kind::kDirection) + total(Kind::kFirstStep) == inputs();
}

void Attribution::shift(std::uint64_t codes) {
  for (CauseTally& cause : causes) cause.extent.shift(codes);
}

void Attribution::widen(const Format& from, const CountedRange& range, Cause cause,
                        const Symptom& symptom) {
  CauseTally all;
  for (const CauseTally& one : causes) all.merge(from, one);
  all.extent = {};
  all.extent.add(from, range);
  *this = {};
  causes[static_cast<std::size_t>(cause)] = all;
  symptoms[static_cast<std::size_t>(symptom.kind)][symptom.detail] = range.count;
}

Diagnoser::Diagnoser(const Claim& claim, Layout::Kind returns, const Observed& directed,
                     const Observed* all)
    : claim_(claim.unscaled()),
      returns_(returns),
      examiner_(make_examiner(directed, all, claim.rule.scale != 0)),
      has_other_formats_(examiner_.claim().from != claim_.from ||
                         examiner_.claim().to != claim_.to) {
  if (exact_fit_ && exact_fit_->from == claim_.from) {
    exact_fit_->from = claim.from;
    exact_fit_->rule.scale = claim.rule.scale;
  }
}

// The simplest account wins: other formats by their default rule, another rule, other formats.
Examiner Diagnoser::make_examiner(const Observed& directed, const Observed* all, bool is_scaled) {
  const auto fit_rule = [&](const Claim& claim, const Sample& sample) {
    if (all == nullptr) return;
    if (const auto rule = fitting_rule(claim, sample, reread(*all, claim_, claim, returns_))) {
      exact_fit_ = {claim.from, claim.to, *rule};
    }
  };
  const Sample sample(claim_, directed);
  if (claim_.rule.keep == Keep::kBits) return {claim_, sample};
  // A scale makes the source look like its sibling with another bias; they differ only in the
  // special codes, which are then the fault.
  std::optional<Claim> other =
      all == nullptr || is_scaled ? std::nullopt : fitting_formats(claim_, sample, *all, returns_);
  if (!other || other->rule.overflow != Beyond::kIeee) {
    fit_rule(claim_, sample);
    if (exact_fit_) return {claim_, sample};
  }
  if (!other) other = closer_formats(claim_, sample, returns_);
  if (!other) return {claim_, sample, find_mixup(claim_, directed, returns_)};
  const Sample other_sample(*other, reread(directed, claim_, *other, returns_));
  fit_rule(*other, other_sample);
  return {*other, other_sample};
}

void Diagnoser::add(const Run& run, const InputView& inputs, Attribution& attribution) const {
  thread_local std::vector<Case> cases;  // A noisy subject has a run for each input.
  examine(run, inputs, cases);
  for (const Case& one : cases) count_and_offer(one, attribution);
}

Symptom Diagnoser::examine(std::uint64_t input, const Output& got) const {
  const Claim& read = examiner_.claim();
  const Value value = decode(read.from, input);
  const Output as_read = reread(got, claim_, read, returns_);
  if (has_other_formats_ && read.accepts(value, as_read)) return {Kind::kWrongFormat};
  return examiner_.examine(input, value, as_read);
}

// Most runs of a subject that rounds in another direction repeat the one before last.
Attribution Diagnoser::attribute(const Observed& observed, std::uint64_t begin,
                                 std::uint64_t end) const {
  Attribution attribution;
  std::array<Piece, 2> recent;
  std::array<std::vector<Case>, 2> cases;
  std::size_t slot = 0;
  observed.each_run(begin, end, [&](const Run& run) {
    slot ^= 1;
    const Piece now{observed.inputs.at(run.begin), observed.inputs.at(run.end - 1), run};
    if (repeats(recent[slot], cases[slot], now)) {
      for (Case& one : cases[slot]) {
        one.piece.first += now.first - recent[slot].first;
        one.piece.last += now.first - recent[slot].first;
        count(one, attribution);
      }
    } else {
      examine(run, observed.inputs, cases[slot]);
      for (const Case& one : cases[slot]) count_and_offer(one, attribution);
    }
    recent[slot] = now;
    return true;
  });
  return attribution;
}

std::optional<Symptom> Diagnoser::symptom_throughout(std::uint64_t first,
                                                     std::uint64_t last) const {
  const auto symptom_at = [&](std::uint64_t input) -> std::optional<Symptom> {
    const Value value = decode(claim_.from, input);
    const Expected want = claim_.expect(value);
    if (want.reason == Reason::kBits) {
      return Symptom{Kind::kOtherBits,
                     static_cast<std::size_t>(classify(value, claim_.to, claim_.rule, want))};
    }
    const bool is_outside = want.reason == Reason::kOverflow || want.reason == Reason::kWrap;
    if (!claim_.to.is_integer() || !is_outside || claim_.rule.refuse != Refuse::kNone)
      return std::nullopt;
    return Symptom{Kind::kOutOfRange};
  };
  const std::optional<Symptom> symptom = symptom_at(first);
  const bool is_alike =
      region_of(claim_.from, first) == region_of(claim_.from, last) && symptom == symptom_at(last);
  return is_alike && !has_other_formats_ ? symptom : std::nullopt;
}

std::optional<Attribution> Diagnoser::attribute_whole(const Observed& directed,
                                                      const CountedRange& range) const {
  const std::optional<Symptom> symptom = symptom_throughout(range.first, range.last);
  if (!symptom) return std::nullopt;
  Attribution seen = attribute(directed, directed.inputs.count_below(range.first),
                               directed.inputs.count_through(range.last));
  const std::uint64_t alike =
      seen.symptoms[static_cast<std::size_t>(symptom->kind)][symptom->detail];
  if (alike == 0 || alike != seen.inputs()) return std::nullopt;
  seen.widen(claim_.from, range, cause(*symptom), *symptom);
  return seen;
}

// Inside a binade that is normal and below the top in both formats, rounding in any direction is
// the same two target values further on.
bool Diagnoser::rounds_plainly(std::uint64_t input) const {
  const auto& [from, to, rule] = claim_;
  const Value value = decode(from, input);
  return !has_other_formats_ && rule.clamp == kNoClamp && rule.keep != Keep::kBits &&
         rule.refuse == Refuse::kNone && rule.negative == Negative::kSigned &&
         (to.is_signed || !value.negative) && value.kind == Value::Kind::kNumber &&
         claim_.zone(value) == Zone::kNormal && value.exponent < to.max_exponent();
}

std::optional<std::uint64_t> Diagnoser::rise(std::uint64_t first, std::uint64_t last,
                                             std::uint64_t stride) const {
  const auto& [from, to, rule] = claim_;
  const Value value = decode(from, first);
  // Two values of a format span four cells of sticky bits.
  const auto repeats_in = [&](const Format& format) {
    return stride % (std::uint64_t{4} << sticky_bits(from, value, format)) == 0 &&
           !is_tiny(value, format) && value.exponent < format.max_exponent();
  };
  if (!rounds_plainly(first) || !repeats_in(to) || binade_of(from, first).last() < last ||
      decode(from, last).exponent != value.exponent ||
      std::cmp_less_equal(binade_of(from, first).bits, std::bit_width(stride))) {
    return std::nullopt;
  }
  const ModelFit::Entry& entry = examiner_.fit().entry_for(first);
  if (!entry.model || &entry != &examiner_.fit().entry_for(last)) return std::nullopt;
  const Model& model = examiner_.fit().model(*entry.model);
  if (stride % std::bit_ceil(model.ignored_bits + 1) != 0 ||
      (model.through && !repeats_in(*model.through))) {
    return std::nullopt;
  }
  const std::uint64_t step =
      claim_.expect(decode(from, first + stride)).code - claim_.expect(value).code;
  return step << to.padding_bits;
}

bool Diagnoser::repeats(const Piece& earlier, std::span<const Case> cases, const Piece& now) const {
  const auto& [from, to, rule] = claim_;
  const int dropped_bits = from.fraction_bits - to.fraction_bits;
  if (from.is_integer() || to.is_integer() || dropped_bits < 0) return false;
  const std::uint64_t shift = std::uint64_t{2} << dropped_bits;
  const auto is_whole = [](const Piece& one) {
    return one.run.end - one.run.begin == one.last - one.first + 1;
  };
  const Output& before = earlier.run.output;
  if (now.first != earlier.first + shift || now.last != earlier.last + shift ||
      !is_whole(earlier) || !is_whole(now) || before.kind != Output::Kind::kCode ||
      now.run.output != Output{before.bits + 2} ||
      earlier.first >> from.fraction_bits != now.last >> from.fraction_bits) {
    return false;
  }
  return rounds_plainly(now.first) && std::ranges::all_of(cases, [](const Case& one) {
           return one.symptom.kind == Kind::kDirection;
         });
}

void Diagnoser::examine(const Run& run, const InputView& inputs, std::vector<Case>& cases) const {
  cases.clear();
  const Claim& other = examiner_.claim();
  const auto examine_as_other = [&](const Piece& part, const Value& read) {
    if (other.accepts(read, reread(run.output, claim_, other, returns_))) {
      cases.push_back({{Kind::kWrongFormat}, part});
    } else {
      examine_wrong(part, read, inputs, cases);
    }
    return true;
  };
  each_piece(run, inputs, claim_.from, claim_.to, claim_.rule,
             [&](const Piece& piece, const Value& value) {
               if (is_accepted(claim_, value, run.output)) return true;
               if (has_other_formats_)
                 return each_piece(piece.run, inputs, other.from, other.to, other.rule,
                                   examine_as_other);
               examine_wrong(piece, value, inputs, cases);
               return true;
             });
}

// `value` is that of the piece's first input, as the examiner reads it.
void Diagnoser::examine_wrong(const Piece& piece, const Value& value, const InputView& inputs,
                              std::vector<Case>& cases) const {
  const auto& [begin, end, output] = piece.run;
  const Claim& read = examiner_.claim();
  if (examiner_.is_uniform(piece)) {
    cases.push_back(
        {examiner_.examine(piece.first, value, reread(output, claim_, read, returns_)), piece});
    return;
  }
  const std::uint64_t middle = begin + ((end - begin) / 2);
  const Piece upper{inputs.at(middle), piece.last, {middle, end, output}};
  examine_wrong({piece.first, inputs.at(middle - 1), {begin, middle, output}}, value, inputs,
                cases);
  examine_wrong(upper, decode(read.from, upper.first), inputs, cases);
}

CauseTally& Diagnoser::count(const Case& one, Attribution& attribution) const {
  const auto& [symptom, piece] = one;
  const std::uint64_t inputs = piece.run.end - piece.run.begin;
  attribution.symptoms[static_cast<std::size_t>(symptom.kind)][symptom.detail] += inputs;
  CauseTally& tally = attribution.causes[static_cast<std::size_t>(cause(symptom))];
  tally.extent.add(claim_.from, {piece.first, piece.last, inputs});
  return tally;
}

void Diagnoser::count_and_offer(const Case& one, Attribution& attribution) const {
  const auto& [symptom, piece] = one;
  const Value value = decode(claim_.from, piece.first);
  const Output& got = piece.run.output;
  // A rounding fault errs by one step, even where that step is the one to infinity.
  const bool is_one_step = symptom.kind == Kind::kDirection ||
                           (symptom.kind == Kind::kFirstStep && claim_.is_neighbour(value, got));
  Severity severity = symptom.kind == Kind::kWrongFormat ? kGrossSeverity : 1;
  if (!is_one_step && symptom.kind != Kind::kWrongFormat)
    severity = severity_of(claim_, value, got);
  count(one, attribution).offer({piece.first, got, {}}, value, severity);
}

std::vector<Finding> Diagnoser::findings(const Attribution& attribution) const {
  std::vector<Finding> findings;
  for (std::size_t kind = 0; kind < Symptom::kKinds; ++kind) {
    for (std::size_t detail = 0; detail < Symptom::kDetails; ++detail) {
      const std::uint64_t inputs = attribution.symptoms[kind][detail];
      if (inputs == 0) continue;
      const Symptom symptom{static_cast<Kind>(kind), detail};
      Finding finding{cause(symptom), {}, {{describe(symptom), inputs}}};
      if (std::ranges::count(findings, finding.cause, &Finding::cause) == 0) {
        finding.tally = attribution.causes[static_cast<std::size_t>(finding.cause)];
      }
      add_finding(findings, claim_.from, finding);
    }
  }
  return findings;
}

}  // namespace castcheck
