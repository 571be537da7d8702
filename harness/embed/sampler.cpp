#include "harness/embed/sampler.hpp"

#include <random>
#include <ranges>

#include "generators/simpler_calls.hpp"
#include "harness/embed/lambda_cast.hpp"
#include "harness/engine/caller.hpp"
#include "reports/reason_text.hpp"
#include "reports/text.hpp"

namespace castcheck::embed {
namespace {

// RapidCheck's 100 cases then hold about 100,000 inputs.
constexpr std::size_t kInputsPerSize = 40;
constexpr std::size_t kShownInputs = 64;

struct Wrong {
  std::size_t index = 0;
  Output got;
};

class EngineSampler : public Sampler {
 public:
  EngineSampler(const Lambda& lambda, Cast cast, WorkerPool pool)
      : entry_(lambda.entry), cast_(std::move(cast)), pool_(std::move(pool)) {
    pool_.jobs = 1;
    // Samples could each fit a different one.
    if (cast_.rules.size() > 1) {
      std::vector<std::string> names;
      std::ranges::transform(cast_.rules, std::back_inserter(names), &NamedRule::name);
      throw Error("a property needs a rule for {}; set .rule to one such as {}", name_of(cast_.to),
                  fmt::join(names, ", "));
    }
  }

  Call draw(std::uint64_t seed, int size) const override {
    std::mt19937_64 random(seed);
    const std::size_t longest = std::min((size * kInputsPerSize) + 1, kLongestCall);
    const auto offset = [&] { return static_cast<std::uint8_t>(random() % Manner::kOffsets); };
    Call call{std::vector<std::uint64_t>(1 + (random() % longest)),
              {offset(), offset(), random() % 4 == 0 ? Route::kSingly : Route::kWhole}};
    for (std::uint64_t& input : call.inputs) {
      input = hard_input(cast_.from, cast_.to, random);
      if (!contains(cast_.domain, input)) input = allowed_input(random);
    }
    return call;
  }

  // With no suspect, since RapidCheck retraces a failure's shrinks without running them.
  std::vector<Call> simpler(const Call& call) const override {
    return has_hung_ ? std::vector<Call>{} : simpler_calls(cast_.from, cast_.domain, call);
  }

  Outcome check(const Call& call) override {
    const Adapter adapter{.linked = &entry_};
    const Subject subject = inspect_here(cast_, adapter).value();
    const SharedArray<std::optional<Wrong>> wrong(1);
    try {
      Pass(subject, pool_).run(1, [&](Worker&, auto& caller) {
        wrong[0] = first_wrong(subject, caller, call);
      });
    } catch (const Breakdown& breakdown) {
      const auto& [input, got, place] = breakdown.mismatch;
      has_hung_ = got.kind == Output::Kind::kHang;
      return failure(input, got, breakdown.text);
    }
    const std::optional<Wrong> first = wrong[0];
    if (!first) return {true, {}};
    return failure(call.inputs[first->index], first->got, place_text(call, first->index));
  }

 private:
  const Rule& rule() const { return cast_.rules.front().rule; }
  Expected want(std::uint64_t input) const { return expect(cast_.from, input, cast_.to, rule()); }

  // Only for a domain that leaves something out, so that no range has 2^64 codes.
  std::uint64_t allowed_input(std::mt19937_64& random) const {
    const auto [first, last] = cast_.domain[random() % cast_.domain.size()];
    const std::uint64_t any = first + (random() % (last - first + 1));
    return std::clamp(near_boundary(any, loose_bits(cast_.from, cast_.to, any), random()), first,
                      last);
  }

  template <class Word, class Raw>
  std::optional<Wrong> first_wrong(const Subject& subject, Caller<Word, Raw>& caller,
                                   const Call& call) const {
    const Style style = call.manner.route == Route::kSingly ? Style::kSingly : Style::kWhole;
    const Shuffle::Call shape{call.inputs.size(), call.manner.input_offset,
                              call.manner.output_offset};
    const Outputs<Raw> outputs = caller.call(style, shape, [&](std::span<Word> words) {
      std::ranges::transform(call.inputs, words.begin(),
                             [&](std::uint64_t input) { return cast_.from.word(input); });
    });
    auto fault = outputs.faults.begin();
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      Output got = read_output(subject.layout, outputs.raws[i], cast_.to);
      // A refusal is among these, and may be right.
      if (fault != outputs.faults.end() && fault->index == i) got = {0, (fault++)->kind};
      if (!accepts(want(call.inputs[i]), got, cast_.to)) return {{i, got}};
    }
    return std::nullopt;
  }

  // Nothing where one input shows the fault.
  std::string place_text(const Call& call, std::size_t index) const {
    if (call.inputs.size() == 1 && call.manner == Manner{}) return {};
    std::vector<std::string> codes;
    for (const std::uint64_t input : call.inputs | std::views::take(kShownInputs)) {
      codes.push_back(code_text(cast_.from, input));
    }
    return fmt::format(
        "at index {} of {}, with `in` {} and `out` {} elements past an aligned address{}: {}{}",
        index, call.inputs.size(), call.manner.input_offset, call.manner.output_offset,
        call.manner.route == Route::kSingly ? ", one at a time" : "", fmt::join(codes, " "),
        call.inputs.size() > kShownInputs ? " ..." : "");
  }

  Outcome failure(std::uint64_t input, const Output& got, const std::string& call) const {
    const Format& from = cast_.from;
    const Format& to = cast_.to;
    Rows rows{{"input", show_code(from, input)},
              {"got", show_output(to, got)},
              {"want", fmt::format("{}: {}", show_expected(to, want(input)),
                                   reason_text(from, input, to, rule()))},
              {"rule", show_rule(cast_.rules.front())}};
    if (!call.empty()) rows.push_back({"call", call});
    return {false, printable(fmt::format("FAIL {} (sampled)\n{}", cast_.id(), table("<<", rows)))};
  }

  castcheck_entry entry_;
  Cast cast_;
  WorkerPool pool_;
  bool has_hung_ = false;
};

}  // namespace

std::unique_ptr<Sampler> sampler_for(const Lambda& lambda, std::string_view from,
                                     std::string_view to, const Options& options) {
  return std::make_unique<EngineSampler>(lambda, cast_of(lambda, from, to, options),
                                         pool_of(options));
}

}  // namespace castcheck::embed
