#include "harness/blocks/maxima.hpp"

#include <cstring>

#include "harness/blocks/cases.hpp"

namespace castcheck {
namespace {

// A native call's arrays stay in the first-level cache. A remote one needs more to pay for itself.
constexpr std::size_t kRemoteRows = 32;

bool is_same(Bytes a, const std::vector<std::uint8_t>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0;
}

template <class Word>
class MaximaRun {
 public:
  MaximaRun(const BlockSubject& subject, const BlockClaim& claim, const Habits& habits,
            const MaximaShare& share, std::uint64_t first_number, Calls& calls, Ledger& ledger)
      : subject_(subject),
        claim_(claim),
        habits_(habits),
        share_(share),
        first_number_(first_number),
        calls_(calls),
        ledger_(ledger),
        row_length_(share.first_row().size()),
        rows_(subject.is_remote ? kRemoteRows : 1),
        guarded_(claim, rows_ * row_length_) {
    for (std::size_t row = 0; row < rows_; ++row) {
      std::ranges::copy(row_words(row), std::back_inserter(start_));
      for (std::size_t block = 0; block < share.width(); ++block) {
        places_.push_back((row * row_length_) + share.place(block));
        maxima_.push_back(start_[places_.back()]);
      }
    }
  }

  void run() {
    const BlockArrays& arrays = guarded_.arrays();
    for (std::size_t first = 0; first < share_.rows(); first += rows_) {
      call(first, first == 0 || refills_);
      for (std::size_t k = 0; k < rows_; ++k) {
        if (is_same(part(arrays.scales, k), scales_) && is_same(part(arrays.out, k), elements_))
          continue;
        // A subject may overwrite its inputs. Only then are they all written for each call.
        if (!refills_ && !subject_.is_remote && !holds_inputs(first)) call(first, refills_ = true);
        close_run(first + k);
        open_run(first + k, k);
      }
    }
    close_run(share_.rows());
  }

 private:
  Bytes part(Bytes all, std::size_t row) const {
    return all.subspan(row * (all.size() / rows_), all.size() / rows_);
  }

  BlockWords row_words(std::size_t row) const {
    BlockWords words = share_.first_row();
    for (std::size_t block = 0; block < share_.width(); ++block)
      words[share_.place(block)] += row * share_.step();
    return words;
  }
  WordSpan block_words(std::size_t block, std::size_t row) {
    const auto first = WordSpan(share_.first_row()).subspan(block * claim_.size(), claim_.size());
    block_.assign(first.begin(), first.end());
    block_[share_.place(block) % claim_.size()] += row * share_.step();
    return block_;
  }
  WordSpan block_outputs(std::size_t block) const {
    return WordSpan(outputs_).subspan(block * claim_.size(), claim_.size());
  }

  void write_inputs(Word* in, std::size_t first, bool is_whole) const {
    if (is_whole) std::ranges::copy(start_, in);
    const auto rise = static_cast<Word>(first * share_.step());
    const std::uint32_t* places = places_.data();
    const Word* maxima = maxima_.data();
    const std::size_t count = places_.size();
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) in[places[i]] = maxima[i] + rise;
  }

  bool holds_inputs(std::size_t first) const {
    std::vector<Word> due(start_.size());
    write_inputs(due.data(), first, true);
    return std::memcmp(due.data(), guarded_.arrays().in.data(), due.size() * sizeof(Word)) == 0;
  }

  void call(std::size_t first, bool is_whole) {
    const BlockArrays& arrays = guarded_.arrays();
    Word* in = reinterpret_cast<Word*>(arrays.in.data());
    write_inputs(in, first, is_whole);
    for (std::size_t at = 0; calls_.one_by_one() && !subject_.is_remote && at < row_length_;
         at += claim_.size()) {
      const WordSpan block = block_words(at / claim_.size(), first);
      calls_.note(0, call_operands(claim_, block));
      convert_blocks(subject_, claim_, block);
    }
    std::memset(arrays.out.data(), BlockArrays::kPrefill, arrays.out.size());
    std::memset(arrays.scales.data(), BlockArrays::kPrefill, arrays.scales.size());
    calls_.note(0, {in[places_.back()], start_.size()});
    subject_.call(arrays, start_.size());
  }

  // The row stands at index `k` in the last call.
  void open_run(std::size_t row, std::size_t k) {
    const BlockArrays& all = guarded_.arrays();
    const BlockArrays own{claim_, {}, part(all.scales, k), part(all.out, k)};
    run_start_ = row;
    scales_.assign(own.scales.begin(), own.scales.end());
    elements_.assign(own.out.begin(), own.out.end());
    outputs_.resize(row_length_);
    own.load(outputs_);
    if (subject_.is_remote) return;
    const BlockWords marked = convert_blocks(subject_, claim_, row_words(row));
    for (std::size_t i = 0; i < row_length_; ++i) outputs_[i] |= marked[i] & ~(kUnwrittenMark - 1);
  }

  void close_run(std::size_t end) {
    if (end == run_start_) return;
    if (!guarded_.is_intact()) outputs_.back() |= kOverrunMark;
    for (std::size_t block = 0; block < share_.width(); ++block) {
      for (std::size_t row = run_start_; row < end;) row = judge_from(block, row, end);
    }
  }

  // Counts the rows from `row` on that share its verdict, and returns the first that does not.
  std::size_t judge_from(std::size_t block, std::size_t row, std::size_t end) {
    const auto verdict_at = [&](std::size_t at) {
      return judge_block(claim_, habits_, block_words(block, at), block_outputs(block));
    };
    const BlockVerdict verdict = verdict_at(row);
    if (end - row > 1 && verdict_at(end - 1) != verdict) {
      std::size_t alike = row;
      for (--end; end - alike > 1;) {
        const std::size_t middle = alike + ((end - alike) / 2);
        (verdict_at(middle) == verdict ? alike : end) = middle;
      }
    }
    record_blocks(ledger_, claim_, verdict, block_words(block, row), block_outputs(block),
                  {first_number_ + (block * share_.rows()) + row, end - row});
    return end;
  }

  const BlockSubject& subject_;
  const BlockClaim& claim_;
  const Habits& habits_;
  const MaximaShare& share_;
  std::uint64_t first_number_;
  Calls& calls_;
  Ledger& ledger_;
  std::size_t row_length_;
  std::size_t rows_;  // In one call.
  GuardedArrays guarded_;
  // Of the first call.
  std::vector<Word> start_;
  std::vector<std::uint32_t> places_;
  std::vector<Word> maxima_;
  bool refills_ = false;

  // The open run of equal rows.
  std::size_t run_start_ = 0;
  std::vector<std::uint8_t> scales_;
  std::vector<std::uint8_t> elements_;
  BlockWords outputs_;

  BlockWords block_;
};

}  // namespace

void run_maxima(const BlockSubject& subject, const BlockClaim& claim, const Habits& habits,
                const MaximaShare& share, std::uint64_t first_number, Calls& calls,
                Ledger& ledger) {
  const auto run = [&]<class Word>(Word) {
    MaximaRun<Word>(subject, claim, habits, share, first_number, calls, ledger).run();
  };
  claim.wide == kF32 ? run(std::uint32_t{}) : run(std::uint16_t{});
}

}  // namespace castcheck
