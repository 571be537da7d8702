#include "harness/engine/sorted_pass.hpp"

#include "generators/all_inputs.hpp"
#include "harness/engine/attributor.hpp"
#include "harness/engine/gpu_sweep.hpp"
#include "harness/engine/recorder.hpp"
#include "harness/engine/run_finder.hpp"

namespace castcheck {
namespace {

// The inputs of one unit of work, and of one call.
constexpr std::uint64_t kDirectedUnit = 1 << 16;
constexpr std::uint64_t kExhaustiveUnit = 1 << 22;
constexpr std::uint64_t kGpuCall = 1 << 16;

std::uint64_t longest_call(const Subject& subject) {
  return subject.callback() == nullptr ? kGpuCall : subject.callback()->long_call();
}

// One worker's share of the pass.
template <InputSet Inputs, class Word, class Raw, class Sink>
class Sweeper {
 public:
  Sweeper(const Subject& subject, const Inputs& inputs, Caller<Word, Raw>& caller, Sink& sink)
      : subject_(subject),
        inputs_(inputs),
        caller_(caller),
        runs_(subject, sink),
        gpu_(subject, InputView::of(inputs), [&](std::uint64_t first, std::size_t count) -> auto& {
          return caller.kernels(first, count);
        }) {}

  // Runs the first of them. A GPU runs ahead into the others.
  void run_unit(std::span<const Unit> units) {
    const auto& [begin, end, mismatches] = units.front();
    runs_.begin_unit(begin);
    if (!kExhaustive || !subject_.on_gpu() || !run_kernel(units)) run_calls(begin, end);
    runs_.end_unit(end);
  }

  const GpuSweep& gpu() const { return gpu_; }

 private:
  static constexpr bool kExhaustive = std::is_same_v<Inputs, AllInputs>;

  bool is_consecutive() const { return kExhaustive && subject_.cast.from.padding_bits == 0; }

  void run_calls(std::uint64_t begin, std::uint64_t end) {
    const bool has_callback = subject_.callback() != nullptr;
    const std::uint64_t chunk =
        subject_.on_gpu() || has_callback ? kGpuCall : std::uint64_t{CASTCHECK_CHUNK};
    const bool enumerates = is_consecutive() && caller_.can_enumerate() &&
                            (!has_callback || sizeof(Word) == sizeof(std::uint32_t));
    if (enumerates && has_callback) return run_long_calls(begin, end);
    for (std::uint64_t at = begin; at < end; at += chunk) {
      if (enumerates && end - at >= chunk) {
        runs_.add(at, caller_.enumerate(inputs_.at(at)));
      } else {
        runs_.add(at, caller_.call(Style::kWhole, {std::min(chunk, end - at), 0, 0},
                                   [&](std::span<Word> words) { fill(at, words); }));
      }
    }
  }

  void run_long_calls(std::uint64_t begin, std::uint64_t end) {
    const std::uint64_t longest = subject_.callback()->long_call();
    for (std::uint64_t at = begin; at < end; at += longest) {
      const std::size_t length = std::min(longest, end - at);
      const auto [words, starts] = caller_.enumerate(inputs_.at(at), length);
      const auto* raws = static_cast<const Raw*>(words);
      for (std::size_t k = 0; k < starts.size(); ++k)
        runs_.step(at + starts[k], static_cast<Raw>(raws[k] & subject_.output_mask()));
      for (std::size_t i = 0; starts.empty() && i < length; i += CASTCHECK_CHUNK) {
        const std::span piece(raws + i, std::min<std::size_t>(CASTCHECK_CHUNK, length - i));
        runs_.add(at + i, caller_.masked(piece));
      }
    }
  }

  void fill(std::uint64_t position, std::span<Word> words) const {
    if constexpr (std::is_same_v<Word, std::uint32_t>) {
      if (is_consecutive()) return fill_consecutive(static_cast<Word>(inputs_.at(position)), words);
    }
    inputs_.fill(position, words);
  }

  // False if the unit must be run through plain calls.
  bool run_kernel(std::span<const Unit> units) {
    const Format& from = subject_.cast.from;
    const std::uint64_t count = units.front().end - units.front().begin;
    if (from.storage_bytes() < 4 && count > low_bits(from.bits())) {
      const Outputs<Raw> outputs = caller_.call(Style::kWhole, {count, 0, 0},
                                                [&](std::span<Word> words) { fill(0, words); });
      runs_.add(0, outputs);
      gpu_.compare({outputs.raws.begin(), outputs.raws.end()});
      return true;
    }
    const std::span<const gpu::RawStep> steps = gpu_.steps_of(units);
    for (const auto& [position, raw] : steps) runs_.step(position, static_cast<Raw>(raw));
    return !steps.empty();
  }

  const Subject& subject_;
  const Inputs& inputs_;
  Caller<Word, Raw>& caller_;
  RunFinder<Raw, Sink> runs_;
  GpuSweep gpu_;
};

// The units that cover a share. None joins the two ranges of a domain, so its codes are consecutive
// if the inputs are all. They overhang the share to whole calls, so that the subject gets the very
// calls that it would get without shards.
template <InputSet Inputs>
std::vector<Unit> make_units(const Inputs& inputs, const Domain& domain, std::uint64_t size,
                             std::uint64_t call, const Unit& share) {
  std::vector<Unit> units;
  std::uint64_t start = 0;
  for (const CodeRange& range : domain) {
    const std::uint64_t stop = inputs.count_through(range.last);
    const auto call_start = [&](std::uint64_t position) {
      return std::min(stop, start + ((std::max(position, start) - start) / call * call));
    };
    const std::uint64_t end = call_start(share.end + call - 1);
    for (std::uint64_t begin = call_start(share.begin); begin < end; begin = units.back().end) {
      units.push_back({begin, std::min(end, begin + size)});
    }
    start = stop;
  }
  return units;
}

template <InputSet Inputs>
SortedResult sweep(const Subject& subject, const Inputs& inputs, std::uint64_t unit_size,
                   const Recording& recording, Shard shard, const WorkerPool& pool) {
  const Unit share{inputs.size() * (shard.index - 1) / shard.count,
                   inputs.size() * shard.index / shard.count};
  const Conversion conversion = subject.cast.conversion();
  const Pass pass(subject, pool);
  const SharedArray<Tallies> shares(pass.jobs());
  const SharedTrace trace;
  const std::vector<Unit> planned = make_units(inputs, subject.cast.domain, unit_size,
                                               std::min(unit_size, longest_call(subject)), share);
  const SharedArray<Unit> units(planned.size());
  std::ranges::copy(planned, units.begin());
  pass.run(units.size(), [&]<class Word, class Raw>(Worker& worker, Caller<Word, Raw>& caller) {
    Tallies tallies;
    Recorder<Inputs, Raw> recorder(conversion, inputs, tallies, recording, trace, share);
    Sweeper sweeper(subject, inputs, caller, recorder);
    while (const auto index = worker.next_unit()) {
      Unit& unit = units[*index];
      std::ranges::transform(tallies, unit.mismatches.begin(), &Tally::mismatches);
      sweeper.run_unit(units.subspan(*index));
      std::ranges::transform(tallies, unit.mismatches, unit.mismatches.begin(), std::minus{},
                             &Tally::mismatches);
    }
    if (shard.count == 1) sweeper.gpu().require_agreement(tallies);
    shares[worker.index()] = tallies;
  });

  SortedResult result{.tallies = {}, .trace = trace.join(), .units = {units.begin(), units.end()}};
  for (Unit& unit : result.units) {
    unit.begin = std::clamp(unit.begin, share.begin, share.end);
    unit.end = std::clamp(unit.end, share.begin, share.end);
  }
  const auto directed_before = [&](std::uint64_t position) {
    return position == 0 ? 0 : recording.inputs.count_through(inputs.at(position - 1));
  };
  result.directed = {directed_before(share.begin), directed_before(share.end)};
  for (std::size_t rule = 0; rule < conversion.rules.size(); ++rule) {
    Tally& tally = result.tallies[rule];
    for (const Tallies& one : shares) tally.merge(one[rule]);
    if (tally.inputs() != share.end - share.begin) {
      throw Error("the workers judged {} of {} inputs", tally.inputs(), share.end - share.begin);
    }
  }
  return result;
}

// Hands outputs to the judges of a conversion that need not be the cast's own.
template <class Raw>
struct OtherJudges {
  const Conversion& conversion;
  const AllInputs& inputs;
  Layout layout;
  Tallies tallies;
  Judge<AllInputs> judge{conversion, inputs, tallies};
  DenseJudge dense{conversion, inputs, layout, tallies};

  void begin_unit(std::uint64_t /*position*/) { tallies = {}; }
  void add(const Run& run, Raw raw) {
    const bool is_misplaced = run.output.kind >= Output::Kind::kUnwritten;
    judge.add(run.begin, run.end,
              is_misplaced ? run.output : read_output(layout, raw, conversion.to));
  }
  bool is_dense(std::uint64_t position, std::span<const Raw> /*raws*/) {
    return dense.steps_densely(inputs.at(position));
  }
  bool add_dense(std::uint64_t position, std::span<const Raw> raws) {
    dense.add(position, raws.data(), raws.size());
    return true;
  }
  void end_unit() {}
};

}  // namespace

SortedResult run_sorted_pass(const Subject& subject, Coverage coverage, const Recording& recording,
                             Shard shard, const WorkerPool& pool) {
  if (coverage == Coverage::kDirected) {
    return sweep(subject, recording.inputs, kDirectedUnit, recording, shard, pool);
  }
  return sweep(subject, AllInputs(subject.cast.from, subject.cast.domain),
               std::max(kExhaustiveUnit, longest_call(subject)), recording, shard, pool);
}

std::vector<std::uint64_t> judge_again(const Subject& subject, std::span<const Unit> units,
                                       const Conversion& conversion, const WorkerPool& pool) {
  if (units.empty()) return {};
  const AllInputs inputs(subject.cast.from, subject.cast.domain);
  const SharedArray<std::uint64_t> mismatches(units.size());
  Pass(subject, pool)
      .run(units.size(), [&]<class Word, class Raw>(Worker& worker, Caller<Word, Raw>& caller) {
        if constexpr (sizeof(Word) == sizeof(std::uint32_t)) {
          OtherJudges<Raw> judges{conversion, inputs, subject.layout};
          Sweeper sweeper(subject, inputs, caller, judges);
          while (const auto index = worker.next_unit()) {
            sweeper.run_unit(units.subspan(*index));
            mismatches[*index] = judges.tallies[0].mismatches();
          }
        } else {
          throw Error("only a source of 32 bits is judged again");
        }
      });
  return {mismatches.begin(), mismatches.end()};
}

std::vector<Attribution> attribute_again(const Subject& subject, std::span<const Unit> units,
                                         const Diagnoser& diagnoser, const WorkerPool& pool) {
  if (units.empty()) return {};
  const AllInputs inputs(subject.cast.from, subject.cast.domain);
  const SharedArray<Attribution> shares(units.size());
  Pass(subject, pool)
      .run(units.size(), [&]<class Word, class Raw>(Worker& worker, Caller<Word, Raw>& caller) {
        Attributor<Raw> attributor(diagnoser, inputs, subject);
        Sweeper sweeper(subject, inputs, caller, attributor);
        while (const auto index = worker.next_unit()) {
          sweeper.run_unit(units.subspan(*index));
          shares[*index] = attributor.attribution();
        }
      });
  return {shares.begin(), shares.end()};
}

}  // namespace castcheck
