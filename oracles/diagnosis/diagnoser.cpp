#include "oracles/diagnosis/diagnoser.hpp"

#include "oracles/diagnosis/alternatives.hpp"

namespace castcheck {

using Kind = Symptom::Kind;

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

void Attribution::widen(const Format& from, const CountedRange& range) {
  CauseTally all;
  for (const CauseTally& cause : causes) all.merge(from, cause);
  all.extent = {};
  all.extent.add(from, range);
  *this = {};
  causes[static_cast<std::size_t>(Cause::kUnexplained)] = all;
  symptoms[static_cast<std::size_t>(Kind::kIrregular)][0] = range.count;
}

Diagnoser::Diagnoser(const Claim& claim, Layout::Kind returns, const Observed& directed,
                     const Observed* all)
    : claim_(claim),
      returns_(returns),
      examiner_(make_examiner(directed, all)),
      has_other_formats_(examiner_.claim().from != claim.from || examiner_.claim().to != claim.to) {
}

// The simplest account wins: other formats by their default rule, another rule, other formats.
Examiner Diagnoser::make_examiner(const Observed& directed, const Observed* all) {
  const auto fit_rule = [&](const Claim& claim, const Sample& sample) {
    if (all == nullptr) return;
    if (const auto rule = fitting_rule(claim, sample, reread(*all, claim_, claim, returns_))) {
      exact_fit_ = {claim.from, claim.to, *rule};
    }
  };
  const Sample sample(claim_, directed);
  std::optional<Claim> other =
      all == nullptr ? std::nullopt : fitting_formats(claim_, sample, *all, returns_);
  if (!other || other->rule.overflow != Beyond::kIeee) {
    fit_rule(claim_, sample);
    if (exact_fit_) return {claim_, sample};
  }
  if (!other) other = closer_formats(claim_, sample, returns_);
  if (!other) return {claim_, sample};
  const Sample other_sample(*other, reread(directed, claim_, *other, returns_));
  fit_rule(*other, other_sample);
  return {*other, other_sample};
}

void Diagnoser::add(const Run& run, const InputView& inputs, Attribution& attribution) const {
  each_piece(run, inputs, claim_.from, claim_.to, [&](const Piece& piece, const Value& value) {
    if (claim_.accepts(value, run.output)) return true;
    if (!has_other_formats_) {
      add_wrong(piece, value, inputs, attribution);
      return true;
    }
    const Claim& other = examiner_.claim();
    return each_piece(piece.run, inputs, other.from, other.to,
                      [&](const Piece& part, const Value& read) {
                        if (other.accepts(read, reread(run.output, claim_, other, returns_))) {
                          count({Kind::kWrongFormat}, part, attribution);
                        } else {
                          add_wrong(part, read, inputs, attribution);
                        }
                        return true;
                      });
  });
}

// `value` is that of the piece's first input, as the examiner reads it.
void Diagnoser::add_wrong(const Piece& piece, const Value& value, const InputView& inputs,
                          Attribution& attribution) const {
  const auto& [begin, end, output] = piece.run;
  const Claim& read = examiner_.claim();
  if (examiner_.is_uniform(piece)) {
    count(examiner_.examine(piece.first, value, reread(output, claim_, read, returns_)), piece,
          attribution);
    return;
  }
  const std::uint64_t middle = begin + ((end - begin) / 2);
  const Piece upper{inputs.at(middle), piece.last, {middle, end, output}};
  add_wrong({piece.first, inputs.at(middle - 1), {begin, middle, output}}, value, inputs,
            attribution);
  add_wrong(upper, decode(read.from, upper.first), inputs, attribution);
}

void Diagnoser::count(const Symptom& symptom, const Piece& piece, Attribution& attribution) const {
  const std::uint64_t inputs = piece.run.end - piece.run.begin;
  attribution.symptoms[static_cast<std::size_t>(symptom.kind)][symptom.detail] += inputs;
  CauseTally& tally =
      attribution
          .causes[static_cast<std::size_t>(cause_of(symptom, examiner_.claim(), examiner_.fit()))];
  tally.extent.add(claim_.from, {piece.first, piece.last, inputs});

  // Another direction errs by one step, even where that step is the one to infinity.
  const Value value = decode(claim_.from, piece.first);
  Severity severity = symptom.kind == Kind::kWrongFormat ? kGrossSeverity : 1;
  if (symptom.kind != Kind::kDirection && symptom.kind != Kind::kWrongFormat) {
    severity = severity_of(claim_, value, piece.run.output);
  }
  if (symptom.kind == Kind::kFirstStep && claim_.is_neighbour(value, piece.run.output))
    severity = 1;
  tally.offer({piece.first, piece.run.output, {}}, value, severity);
}

Attribution Diagnoser::attribute(const Observed& observed, std::uint64_t begin,
                                 std::uint64_t end) const {
  Attribution attribution;
  observed.each_run(begin, end, [&](const Run& run) {
    add(run, observed.inputs, attribution);
    return true;
  });
  return attribution;
}

std::vector<Finding> Diagnoser::findings(const Attribution& attribution) const {
  std::vector<Finding> findings;
  for (std::size_t kind = 0; kind < Symptom::kKinds; ++kind) {
    for (std::size_t detail = 0; detail < Symptom::kDetails; ++detail) {
      const std::uint64_t inputs = attribution.symptoms[kind][detail];
      if (inputs == 0) continue;
      const Symptom symptom{static_cast<Kind>(kind), detail};
      Finding finding{cause_of(symptom, examiner_.claim(), examiner_.fit()),
                      {},
                      {{describe(symptom, examiner_.claim(), examiner_.fit()), inputs}}};
      if (std::ranges::count(findings, finding.cause, &Finding::cause) == 0) {
        finding.tally = attribution.causes[static_cast<std::size_t>(finding.cause)];
      }
      add_finding(findings, claim_.from, finding);
    }
  }
  return findings;
}

}  // namespace castcheck
