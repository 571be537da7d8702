// Gives every mismatch one cause. Explanations are formed from the directed inputs, and an input
// counts for one only if it predicts the very output that the subject gave.
#pragma once

#include <optional>

#include "oracles/diagnosis/examiner.hpp"
#include "oracles/diagnosis/finding.hpp"

namespace castcheck {

// It has a fixed size, so that workers can share it.
struct Attribution {
  std::array<CauseTally, kCauseNames.all.size()> causes;
  std::array<std::array<std::uint64_t, Symptom::kDetails>, Symptom::kKinds> symptoms{};

  std::uint64_t inputs() const;
  std::uint64_t inputs(Cause cause) const;
  void merge(const Format& from, const Attribution& other);
  // Whether a model of rounding predicts every mismatch.
  bool is_modelled() const;
  // Makes it stand for the same mismatches, so many codes further on. The examples stay.
  void shift(std::uint64_t codes);
  // Makes it stand for `count` mismatches somewhere in a range, all with one symptom. It
  // keeps its worst example.
  void widen(const Format& from, const CountedRange& range, Cause cause = Cause::kUnexplained,
             const Symptom& symptom = {Symptom::Kind::kIrregular});
};

class Diagnoser {
 public:
  // `all` has every input that was checked; it is null if the outputs were too many to keep.
  Diagnoser(const Claim& claim, Layout::Kind returns, const Observed& directed,
            const Observed* all);

  // Runs must ascend. Right outputs among them are passed over.
  void add(const Run& run, const InputView& inputs, Attribution& attribution) const;
  Attribution attribute(const Observed& observed, std::uint64_t begin, std::uint64_t end) const;

  // Whether, from the code `first` to `last`, both the right output and the one that the subject's
  // model predicts move by one amount every `stride` codes. If so, that amount in stored words.
  // Outputs that are right or predicted, and move by it too, repeat their symptoms.
  std::optional<std::uint64_t> rise(std::uint64_t first, std::uint64_t last,
                                    std::uint64_t stride) const;

  // Of one wrong output.
  Symptom examine(std::uint64_t input, const Output& got) const;
  Cause cause(const Symptom& symptom) const {
    return cause_of(symptom, examiner_.claim(), examiner_.fit());
  }
  std::string describe(const Symptom& symptom) const {
    return castcheck::describe(symptom, examiner_.claim(), examiner_.fit());
  }

  // The symptom that holds for any wrong output from the code `first` to `last`, if there is one.
  std::optional<Symptom> symptom_throughout(std::uint64_t first, std::uint64_t last) const;
  // The mismatches in such a range, without a look at each. Empty unless the directed inputs in it
  // show that symptom, and no other.
  std::optional<Attribution> attribute_whole(const Observed& directed,
                                             const CountedRange& range) const;

  std::vector<Finding> findings(const Attribution& attribution) const;
  // What the subject was written for, if that is other formats.
  std::optional<Claim> other_formats() const {
    return has_other_formats_ ? std::optional(examiner_.claim()) : std::nullopt;
  }
  // Formats and a rule for which every output is right.
  const std::optional<Claim>& exact_fit() const { return exact_fit_; }

 private:
  // Mismatches with one symptom.
  struct Case {
    Symptom symptom;
    Piece piece;
  };

  Examiner make_examiner(const Observed& directed, const Observed* all, bool is_scaled);
  void examine(const Run& run, const InputView& inputs, std::vector<Case>& cases) const;
  void examine_wrong(const Piece& piece, const Value& value, const InputView& inputs,
                     std::vector<Case>& cases) const;
  bool rounds_plainly(std::uint64_t input) const;
  bool repeats(const Piece& earlier, std::span<const Case> cases, const Piece& now) const;
  CauseTally& count(const Case& one, Attribution& attribution) const;
  void count_and_offer(const Case& one, Attribution& attribution) const;

  Claim claim_;
  Layout::Kind returns_;
  std::optional<Claim> exact_fit_;
  Examiner examiner_;  // By other formats than the claim's, if the subject was written for those.
  bool has_other_formats_;
};

}  // namespace castcheck
