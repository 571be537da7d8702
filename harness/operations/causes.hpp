// The cause of each wrong output of a recording.
#pragma once

#include "harness/engine/recording.hpp"
#include "oracles/diagnosis/diagnoser.hpp"

namespace castcheck {

class Causes {
 public:
  Causes() = default;
  Causes(const Claim& claim, const Recording& recording) : by_position_(recording.inputs.size()) {
    const Observed observed = recording.observed(claim.to);
    const Diagnoser diagnoser(claim, recording.layout.kind, observed, &observed);
    const auto seen = std::make_unique<Attribution>();
    observed.each_run(0, observed.inputs.size, [&](const Run& run) {
      label(diagnoser, run, observed.inputs, *seen);
      return true;
    });
    for (const Finding& finding : diagnoser.findings(*seen)) {
      std::vector<std::string> phrases;
      for (const auto& [phrase, inputs] : finding.symptoms) phrases.push_back(phrase);
      std::ranges::sort(phrases);
      texts_[static_cast<std::size_t>(finding.cause)] = fmt::format("{}", fmt::join(phrases, "; "));
    }
  }

  std::size_t at(std::uint64_t position) const { return by_position_.at(position); }
  const std::string& text(std::size_t cause) const { return texts_.at(cause); }

 private:
  // Halves a run until it has one cause.
  void label(const Diagnoser& diagnoser, const Run& run, const InputView& inputs,
             Attribution& seen) {
    std::array<std::uint64_t, kCauseNames.all.size()> before{};
    for (std::size_t i = 0; i < before.size(); ++i) before[i] = seen.inputs(static_cast<Cause>(i));
    diagnoser.add(run, inputs, seen);
    std::vector<std::uint8_t> found;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (seen.inputs(static_cast<Cause>(i)) != before[i]) found.push_back(i);
    }
    if (found.size() == 1)
      std::fill_n(&by_position_[run.begin], run.end - run.begin, found.front());
    if (found.size() <= 1) return;
    const std::uint64_t middle = run.begin + ((run.end - run.begin) / 2);
    label(diagnoser, {run.begin, middle, run.output}, inputs, seen);
    label(diagnoser, {middle, run.end, run.output}, inputs, seen);
  }

  std::vector<std::uint8_t> by_position_;
  std::array<std::string, kCauseNames.all.size()> texts_;
};

}  // namespace castcheck
