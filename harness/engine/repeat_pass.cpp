#include "harness/engine/repeat_pass.hpp"

#include <bitset>
#include <numeric>

#include "generators/few_calls.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kBatch = Shuffle::kBatch;
constexpr std::uint64_t kBatchesPerUnit = 16;

// By position: Recording::found() where an output changed and is right, counted() where wrong.
using Changes = std::span<std::atomic<std::uint8_t>>;

// Judges an output that differs from the recording, and marks the input if it is newly wrong.
class Rejudge {
 public:
  Rejudge(const Subject& subject, Cause kind, const Recording& recording, const Unit& judged,
          RepeatResult& share, Changes changes)
      : conversion_(subject.cast.conversion()),
        layout_(subject.layout),
        kind_(kind),
        recording_(recording),
        judged_(judged),
        share_(share),
        changes_(changes) {}

  void raw(std::uint64_t position, std::uint64_t raw, Place place) {
    output(position, read_output(layout_, raw, conversion_.to), place);
  }

  void output(std::uint64_t position, const Output& got, Place place) {
    if (position < judged_.begin || position >= judged_.end) return;
    const auto& [from, to, rules] = conversion_;
    const std::uint64_t input = recording_.inputs.at(position);
    const Value value = decode(from, input);
    const Output recorded = recorded_at(position);
    if (!is_alike(got, recorded, to)) share_.varied = true;
    std::atomic<std::uint8_t>& mark = recording_.marks[position];
    for (std::size_t rule = 0; rule < rules.size(); ++rule) {
      const Expected expected = expect(value, to, rules[rule]);
      const bool is_right = accepts(expected, got, to);
      const bool was_right = accepts(expected, recorded, to);
      if (got != recorded && !(is_right && was_right)) {
        share_.tallies[rule].variation += mix(mix(input) + (is_right ? 0 : hash_of(got)));
        if (!changes_.empty())
          changes_[position] |= is_right ? Recording::found(rule) : Recording::counted(rule);
      }
      if (is_right && !was_right)
        recording_.righted[position] |= Recording::righted_by(kind_, rule);
      if (is_right || !was_right) continue;
      if ((mark & Recording::counted(rule)) != 0) continue;
      mark |= Recording::found(rule);
      share_.tallies[rule][classify(value, to, rules[rule], expected)].examples.offer(
          {input, got, place});
    }
  }

 private:
  Output recorded_at(std::uint64_t position) const {
    if (recording_.is_refusal(position)) return {0, Output::Kind::kRefused};
    const Layout& layout = recording_.layout;
    return read_output(layout, load_word(recording_.raws.data(), position, layout.bytes),
                       conversion_.to);
  }

  Conversion conversion_;
  Layout layout_;
  Cause kind_;
  const Recording& recording_;
  Unit judged_;
  RepeatResult& share_;
  Changes changes_;
};

// One worker's share of the pass.
template <class Word, class Raw>
class Repeater {
 public:
  Repeater(const Subject& subject, const Recording& recording, Caller<Word, Raw>& caller,
           Rejudge& rejudge)
      : subject_(subject),
        recording_(recording),
        recorded_(subject.layout == recording.layout ? recording.raws_as<Raw>() : nullptr),
        refuses_(subject.cast.conversion().refuses()),
        caller_(caller),
        rejudge_(rejudge) {}

  void run_singly(std::uint64_t first, std::size_t most) {
    const std::size_t length = std::min<std::uint64_t>(most, recording_.inputs.size() - first);
    const Outputs<Raw> outputs = caller_.call(
        Style::kSingly, {length, 0, 0}, [&](auto words) { recording_.inputs.fill(first, words); });
    compare(outputs, recorded_ == nullptr ? nullptr : recorded_ + first, Style::kSingly,
            [&](std::size_t i) { return first + i; });
  }

  // A call that is not `ragged` has no tail, in which a compiler leaves an expression scalar.
  void run_shuffled(const Shuffle& shuffle, std::uint64_t batch, bool ragged) {
    const auto run = [&](std::size_t at, const Shuffle::Call& shape) {
      const Outputs<Raw> outputs = caller_.call(Style::kWhole, shape, [&](auto words) {
        std::copy_n(&words_[at], words.size(), words.data());
      });
      compare(outputs, recorded_ == nullptr ? nullptr : &wanted_[at], Style::kWhole,
              [&](std::size_t i) { return position_of(order_[source_of(at + i)]); });
    };
    const std::vector<Shuffle::Call> calls = calls_of(batch, ragged);
    gather(shuffle, batch, calls);
    std::size_t at = 0;
    for (const Shuffle::Call& shape : calls) run(std::exchange(at, at + shape.length), shape);

    if (batch != 0 || !ragged) return;
    for (std::size_t i = kBatch; i < kLongestCall; ++i) {
      words_[i] = words_[source_of(i)];
      wanted_[i] = wanted_[source_of(i)];
    }
    run(0, {kLongestCall, 1, 1});
    run(0, {kLongestCall + 1 - kBatch, 0, 0});  // Long and aligned calls often have their own code.
  }

 private:
  // A long call repeats the batch. A callback's outputs have no prefill to show an index that wraps
  // at 2^16, so its period does not divide that.
  std::size_t source_of(std::size_t i) const {
    return i < kBatch ? i : i % (subject_.callback() == nullptr ? kBatch : kBatch - 1);
  }

  std::vector<Shuffle::Call> calls_of(std::uint64_t batch, bool ragged) const {
    // On a GPU an expression's lanes are threads, and each call costs a launch.
    if (subject_.on_gpu() || !ragged) return {{kBatch, 0, 0}};
    return subject_.callback() == nullptr ? Shuffle::calls(batch) : few_calls(batch);
  }

  void gather(const Shuffle& shuffle, std::uint64_t batch, std::span<const Shuffle::Call> calls) {
    strips_ = shuffle.strips(batch);
    order_ = shuffle.order(batch);
    positions_.clear();
    std::array<Word, kBatch> words;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::array<Raw, kBatch> wanted{};
    for (std::size_t at = 0; const auto& [position, length] : strips_) {
      recording_.inputs.fill(position, std::span(&words[at], length));
      if (recorded_ != nullptr) std::copy_n(recorded_ + position, length, &wanted[at]);
      at += length;
    }
    if (refuses_) thin_refusals(words, batch, calls);
    const std::uint16_t* order = order_.data();
    Word* shuffled_words = words_.data();
    Raw* shuffled_wanted = wanted_.data();
    for (std::size_t i = 0; i < kBatch; ++i) {
      const std::size_t source = order[i];
      shuffled_words[i] = words[source];
      shuffled_wanted[i] = wanted[source];
    }
  }

  // A throw hides all else that a call does. So every other call gets no input that must be
  // refused, and the rest get one, in a seeded lane, to show a lane that goes unchecked. Batch 0
  // gets none, as it also makes the long calls.
  void thin_refusals(std::span<const Word> words, std::uint64_t batch,
                     std::span<const Shuffle::Call> calls) {
    const Cast& cast = subject_.cast;
    std::bitset<kBatch> refused;
    for (std::size_t i = 0; i < kBatch; ++i) {
      refused[i] =
          expect(cast.from, words[i] >> cast.from.padding_bits, cast.to, cast.rules.front().rule)
              .refused;
    }
    if (refused.all()) return;
    const auto is_refused = [&](std::uint16_t source) { return refused.test(source); };
    const std::uint16_t stand_in = *std::ranges::find_if_not(order_, is_refused);
    thinned_.assign(order_.begin(), order_.end());
    std::span rest(thinned_);
    for (std::size_t k = 0; k < calls.size(); rest = rest.subspan(calls[k++].length)) {
      const std::span call = rest.first(calls[k].length);
      const auto one = std::ranges::find_if(call, is_refused);
      if (one == call.end()) continue;
      const std::uint16_t kept = *one;
      std::uint16_t& lane = call[mix((batch * kBatch) + k) % call.size()];
      std::swap(*one, lane);
      std::ranges::replace_if(call, is_refused, stand_in);
      if (batch != 0 && k % 2 == 1) lane = kept;
    }
    order_ = thinned_;
  }

  std::uint64_t position_of(std::size_t index_in_strips) {
    if (positions_.empty()) {
      for (const auto& [position, length] : strips_) {
        for (std::size_t i = 0; i < length; ++i) positions_.push_back(position + i);
      }
    }
    return positions_[index_in_strips];
  }

  // Without `wanted`, this build's result type is another than the recording's.
  template <class Position>
  void compare(const Outputs<Raw>& outputs, const Raw* wanted, Style style, Position position) {
    const std::span<const Raw> raws = outputs.raws;
    // The recording notes a refusal as this word, so the word itself is no proof of a match.
    const auto is_ambiguous = [&](Raw raw) {
      return refuses_ && raw == static_cast<Raw>(Output::Kind::kRefused);
    };
    if (wanted != nullptr && outputs.faults.empty() && !refuses_ &&
        std::equal(raws.begin(), raws.end(), wanted)) {
      return;
    }
    auto fault = outputs.faults.begin();
    for (std::uint32_t i = 0; i < raws.size(); ++i) {
      const Place place =
          style == Style::kWhole ? Place{static_cast<std::uint32_t>(raws.size()), i} : Place{};
      if (fault != outputs.faults.end() && fault->index == i) {
        rejudge_.output(position(i), {0, (fault++)->kind}, place);
      } else if (wanted == nullptr || raws[i] != wanted[i] || is_ambiguous(raws[i])) {
        rejudge_.raw(position(i), raws[i], place);
      }
    }
  }

  const Subject& subject_;
  const Recording& recording_;
  const Raw* recorded_;
  bool refuses_;
  Caller<Word, Raw>& caller_;
  Rejudge& rejudge_;

  // The batch in hand.
  std::vector<Shuffle::Strip> strips_;
  std::span<const std::uint16_t> order_;
  std::vector<std::uint16_t> thinned_;
  std::vector<std::uint64_t> positions_;  // Made only when an output differs.
  std::vector<Word> words_ = std::vector<Word>(kLongestCall);
  std::vector<Raw> wanted_ = std::vector<Raw>(kLongestCall);
};

// Workers only mark inputs, since two may meet the same one. This counts each once.
void count_marks(const Conversion& conversion, const Recording& recording, RepeatResult& result) {
  for (std::uint64_t position = 0; position < recording.marks.size(); ++position) {
    std::atomic<std::uint8_t>& mark = recording.marks[position];
    for (std::size_t rule = 0; (mark & Recording::kAllFound) != 0; ++rule) {
      if ((mark & Recording::found(rule)) == 0) continue;
      mark.store(mark ^ Recording::found(rule) ^ Recording::counted(rule),
                 std::memory_order_relaxed);
      const std::uint64_t input = recording.inputs.at(position);
      ++result.tallies[rule][conversion.classify(input)].mismatches;
      result.tallies[rule].digest += mix(mix(input));
      result.extents[rule].add(conversion.from, {input, input, 1});
    }
  }
}

void count_changes(const Format& from, const Recording& recording, Changes changes,
                   RepeatResult& result) {
  for (std::uint64_t position = 0; position < changes.size(); ++position) {
    const std::uint8_t change = changes[position].load(std::memory_order_relaxed);
    if (change == 0) continue;
    const std::uint64_t input = recording.inputs.at(position);
    for (std::size_t rule = 0; rule < kMaxRules; ++rule) {
      if ((change & (Recording::found(rule) | Recording::counted(rule))) != 0)
        result.changed[rule].add(from, {input, input, 1});
      if ((change & Recording::counted(rule)) != 0) ++result.changed_and_wrong[rule];
    }
  }
}

}  // namespace

RepeatResult run_repeat_pass(const Subject& subject, Style style, Cause kind,
                             const Recording& recording, const Unit& judged, const WorkerPool& pool,
                             bool is_trial) {
  const SharedArray<std::atomic<std::uint8_t>> changes(is_trial ? recording.inputs.size() : 0);
  const Shuffle shuffle(recording.inputs, subject.cast.from);
  std::uint64_t batches =
      style == Style::kWhole ? shuffle.batches() : (recording.inputs.size() + kBatch - 1) / kBatch;
  std::vector<std::uint64_t> few;
  if (style == Style::kSingly && subject.callback() != nullptr) {
    few = few_positions(recording.inputs, subject.cast.conversion());
    batches = few.size();
  }
  const bool ragged = !is_trial || subject.cast.is_array;
  const Pass pass(subject, pool);
  const SharedArray<RepeatResult> shares(pass.jobs());
  const std::uint64_t units = (batches + kBatchesPerUnit - 1) / kBatchesPerUnit;
  pass.run(units, [&]<class Word, class Raw>(Worker& worker, Caller<Word, Raw>& caller) {
    Rejudge rejudge(subject, kind, recording, judged, shares[worker.index()], changes);
    Repeater<Word, Raw> repeater(subject, recording, caller, rejudge);
    while (const auto unit = worker.next_unit()) {
      const std::uint64_t end = std::min(batches, (*unit + 1) * kBatchesPerUnit);
      for (std::uint64_t batch = *unit * kBatchesPerUnit; batch < end; ++batch) {
        if (style == Style::kWhole) {
          repeater.run_shuffled(shuffle, batch, ragged);
        } else if (few.empty()) {
          repeater.run_singly(batch * kBatch, kBatch);
        } else {
          repeater.run_singly(few[batch], 1);
        }
      }
    }
  });

  RepeatResult result{.varied = std::ranges::any_of(shares, &RepeatResult::varied)};
  bool found_any = false;
  for (std::size_t rule = 0; rule < kMaxRules; ++rule) {
    Tally& tally = result.tallies[rule];
    for (const RepeatResult& share : shares) tally.merge(share.tallies[rule]);
    for (const ClassTally& one : tally.classes) found_any |= !one.examples.items().empty();
  }
  if (std::ranges::any_of(result.tallies, [](const Tally& tally) { return tally.variation != 0; }))
    count_changes(subject.cast.from, recording, changes, result);
  if (found_any) count_marks(subject.cast.conversion(), recording, result);
  return result;
}

}  // namespace castcheck
