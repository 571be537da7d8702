#include "harness/blocks/block_grid.hpp"

#include "harness/blocks/cases.hpp"
#include "harness/blocks/check_blocks.hpp"
#include "harness/blocks/maxima.hpp"
#include "harness/blocks/probes.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/system/shared_array.hpp"

namespace castcheck {
namespace {

// A case's number is its unit, and below that its block.
constexpr int kBlockNumberBits = 24;

class BlockGrid : public Grid {
 public:
  BlockGrid(const Cast& cast, Coverage planned, LoadBlockSubject load)
      : cast_(cast), planned_(planned), load_(std::move(load)) {
    plan();
  }

  std::uint64_t units() const override { return calls_.size() + shares_; }

  bool has_preview() const override { return true; }
  void preview(std::uint64_t unit, Calls& calls) override {
    if (unit != 0) return;
    std::vector<BlockClaim> claims;
    claims.reserve(cast_.rules.size());
    for (std::size_t rule = 0; rule < cast_.rules.size(); ++rule)
      claims.push_back(claims_of(cast_, rule).front());
    probed_[0] = probe_blocks(claims, [&](const BlockClaim& claim, WordSpan inputs) {
      return convert(calls, 0, {claim}, inputs);
    });
  }
  void learn(Result& result) override {
    report_probes(cast_, probed_[0], claims_of(cast_, probed_[0].rule), result);
    plan();
  }

  void run(std::uint64_t unit, Calls& calls, Ledger& ledger) override {
    const std::uint64_t first = unit << kBlockNumberBits;
    if (unit >= calls_.size()) {
      run_maxima(subject(calls, 0), claim_, habits(), {claim_, unit - calls_.size()}, first, calls,
                 ledger);
      return;
    }
    const BlockCall& call = calls_[unit];
    const BlockClaim& claim = call.claim;
    const BlockWords inputs = call.words();
    const BlockWords outputs = convert(calls, 0, call, inputs);
    std::vector<std::uint8_t> is_counted;
    each_block(claim, inputs, outputs, [&](std::size_t block, WordSpan in, WordSpan out) {
      const BlockVerdict verdict = judge_block(claim, habits(), in, out);
      record_blocks(ledger, claim, verdict, in, out, {first + block, 1, call.tries_elements});
      is_counted.push_back(verdict.is_right() ? 0 : 1);
    });
    for (std::size_t pass = 1; pass < calls.passes() && !outputs.empty(); ++pass) {
      const BlockWords again = convert(calls, pass, call, inputs);
      each_block(claim, inputs, again, [&](std::size_t block, WordSpan in, WordSpan out) {
        ++ledger.passes[pass].inputs;
        if (std::ranges::equal(out, WordSpan(outputs).subspan(block * claim.size(), out.size())))
          return;
        const auto cases = cases_of(claim, judge_block(claim, habits(), in, out), in, out);
        Case one = cases.empty() ? Case{} : cases.front();
        one.number = first + block;
        one.pass = pass;
        bool counted = is_counted[block] != 0;
        ledger.add_differing(one, cases.empty(), counted);
        is_counted[block] = counted ? 1 : 0;
      });
    }
  }

  Worded word(const Case& one) const override { return word_block(claim_, one); }

  std::pair<Cause, std::string> symptom(const Case& first) const override {
    return describe_symptom(claim_, habits(), static_cast<BlockSymptom>(first.symptom));
  }

  // run_grid() says so itself where the cast is slow or the run was quick.
  std::vector<std::string> options(const Case& first) const override {
    const bool is_directed = first.symptom != 0 && first.number >> kBlockNumberBits < directed_;
    if (!is_directed || planned_ != Coverage::kExhaustive || is_slow(cast_)) return {};
    return {"--quick"};
  }

  void conclude(Result& result) override {
    (result.shard ? result.shard->whole : result.coverage) = label_of_blocks(cast_, planned_);
    result.has_every_maximum = shares_ != 0;
  }

 private:
  const Habits& habits() const { return probed_[0].habits; }

  void plan() {
    const std::vector<BlockClaim> claims = claims_of(cast_, probed_[0].rule);
    const auto add = [&](auto make) {
      for (const BlockClaim& claim : claims)
        std::ranges::move(make(claim), std::back_inserter(calls_));
    };
    claim_ = claims.back();
    calls_.clear();
    add(directed_block_calls);
    directed_ = calls_.size();
    if (planned_ != Coverage::kExhaustive) return;
    add(further_block_calls);
    shares_ = claim_.quantises && !probed_[0].is_noisy ? MaximaShare::count(claim_) : 0;
  }

  const BlockSubject& subject(Calls& calls, std::size_t pass) {
    if (!subjects_.at(pass).call) subjects_.at(pass) = load_(calls, pass);
    return subjects_.at(pass);
  }

  // Later passes make one call for each block.
  BlockWords convert(Calls& calls, std::size_t pass, const BlockCall& call, WordSpan inputs) {
    const BlockSubject& callee = subject(calls, pass);
    const std::size_t step = pass == 0 && !calls.one_by_one() ? inputs.size() : call.claim.size();
    BlockWords outputs;
    for (std::size_t first = 0; first < inputs.size(); first += step) {
      const WordSpan part = inputs.subspan(first, std::min(step, inputs.size() - first));
      calls.note(pass, call_operands(call.claim, part));
      BlockWords words = convert_blocks(callee, call.claim, part, call.is_misaligned,
                                        probed_[0].may_refuse(call.claim, part.size()));
      // Pass 0 can show an overrun only at its end, so the mark moves on to there.
      if (first != 0 && !words.empty()) {
        words.back() |= outputs.back() & kOverrunMark;
        outputs.back() &= ~kOverrunMark;
      }
      outputs.insert(outputs.end(), words.begin(), words.end());
    }
    return outputs;
  }

  const Cast& cast_;
  Coverage planned_;
  LoadBlockSubject load_;
  SharedArray<Probed> probed_{1};
  BlockClaim claim_;  // With the tensor scale of the maxima.
  std::vector<BlockCall> calls_;
  std::size_t directed_ = 0;  // Of those, the first.
  std::uint64_t shares_ = 0;
  std::array<BlockSubject, Ledger::kMaxPasses> subjects_;
};

}  // namespace

std::unique_ptr<Grid> block_grid(const Cast& cast, Coverage planned, LoadBlockSubject load) {
  return std::make_unique<BlockGrid>(cast, planned, std::move(load));
}

}  // namespace castcheck
