#include "harness/engine/dense.hpp"

#include "harness/engine/words.hpp"

namespace castcheck {
namespace {

// Fewer are not worth the vectors' start.
constexpr std::size_t kLeastPart = 16;

}  // namespace

DenseJudge::DenseJudge(const Conversion& conversion, const AllInputs& inputs, const Layout& layout,
                       Tallies& tallies)
    : conversion_(conversion),
      inputs_(inputs),
      layout_(layout),
      tallies_(tallies),
      judge_(conversion, inputs, tallies),
      reader_(layout, conversion.to) {}

std::size_t DenseJudge::add(std::uint64_t position, const void* raws, std::size_t size) {
  steps_ = 0;
  alignas(64) std::array<std::uint64_t, kMaxKeys> room;
  for (std::size_t done = 0; done < size; done += kMaxKeys) {
    const std::span keys = std::span(room).first(std::min(kMaxKeys, size - done));
    const Part part{position + done, static_cast<const std::byte*>(raws) + (done * layout_.bytes),
                    keys};
    if (reader_.read(part.raws, keys)) {
      add_keys(part);
    } else {
      add_singly(part);
    }
  }
  return steps_;
}

DenseJudge::Part DenseJudge::slice(const Part& part, std::size_t begin, std::size_t end) const {
  return {part.position + begin, part.raws + (begin * layout_.bytes),
          part.keys.subspan(begin, end - begin)};
}

void DenseJudge::look_at_binade(std::uint64_t input) {
  const auto& [from, to, rules] = conversion_;
  const CodeBinade binade = binade_of(from, input);
  binade_ = {binade.first, binade.last()};
  steps_densely_ = castcheck::steps_densely(from, input, to, rules.front());
}

void DenseJudge::look_at(std::uint64_t input) {
  const auto& [from, to, rules] = conversion_;
  const Value value = decode(from, input);
  for (std::size_t rule = 0; rule < rules.size(); ++rule)
    due_.expected[rule] = expect(value, to, rules[rule]);
  due_.input_class = classify(value, to, rules[0], due_.expected[0]);
  due_.codes = {input, stretch_last(from, input, value, to, rules[0])};
  due_.period.reset();
  if (rules.size() != 1 || !steps_densely(input)) return;
  // A limit of the target may lie within the binade.
  for (std::uint64_t more = binade_.last - input; more >= Period::kLength; more /= 2) {
    due_.period = period_of(from, input, input + more, to, rules[0]);
    if (!due_.period) continue;
    due_.codes.last = input + more;
    return;
  }
}

void DenseJudge::add_keys(const Part& part) {
  const std::size_t size = part.keys.size();
  for (std::size_t begin = 0, end = 0; begin < size; begin = end) {
    const std::uint64_t input = inputs_.at(part.position + begin);
    if (input < due_.codes.first || input > due_.codes.last) look_at(input);
    end = begin + std::min<std::uint64_t>(size - begin - 1, due_.codes.last - input) + 1;
    if (due_.period) {
      add_closed(slice(part, begin, end));
    } else if (end - begin < kLeastPart && steps_densely(input)) {
      add_singly(slice(part, begin, size));
      return;
    } else {
      add_stretch(slice(part, begin, end));
    }
  }
}

// An output that a rule leaves open is a choice to note, and has another term in the digest.
void DenseJudge::add_stretch(const Part& part) {
  const Format to = conversion_.to;
  const std::span expected = std::span(due_.expected).first(conversion_.rules.size());
  if (std::ranges::any_of(expected, &Expected::refused)) {
    add_singly(part);
    return;
  }
  if (std::ranges::any_of(expected, accepts_any_code)) {
    to.is_integer() && expected.size() == 1 ? add_any_codes(part) : add_singly(part);
    return;
  }
  const auto has = [&](auto test) {
    return std::ranges::any_of(expected, test, &Expected::freedom);
  };
  if (has([](Freedom one) { return one == Freedom::kZeroSign || one == Freedom::kTininess; })) {
    add_singly(part);
    return;
  }
  if (!has([](Freedom one) { return one != Freedom::kNone; })) {
    add_closed(part);
    return;
  }
  // Only a NaN can be open now.
  const std::size_t size = part.keys.size();
  for (std::size_t begin = 0, end = 0; begin < size; begin = end) {
    const auto is_nan = [&](std::uint64_t key) { return to.is_nan(key); };
    const auto keys = part.keys.begin();
    const std::size_t nan = std::find_if(keys + begin, keys + size, is_nan) - keys;
    end = std::find_if_not(keys + nan, keys + size, is_nan) - keys;
    add_closed(slice(part, begin, nan));
    add_singly(slice(part, nan, end));
  }
}

void DenseJudge::add_any_codes(const Part& part) {
  Tally& tally = tallies_[0];
  Choice& choice = tally.choices[static_cast<std::size_t>(due_.expected[0].freedom)];
  const std::size_t size = part.keys.size();
  std::optional<Output> last;
  each_run(part.keys, [&](std::size_t begin, std::size_t /*end*/) {
    const std::uint64_t key = part.keys[begin];
    const Output got = reader_.is_code(key) ? Output{key} : kForeignChoice;
    if (got != last && choice.outputs.admits(got)) choice.outputs.offer(got);
    last = got;
    ++steps_;
  });
  choice.inputs += size;
  tally[due_.input_class].inputs += size;
  tally.digest += kOpenOutputHash * (mix(part.position + size) - mix(part.position));
}

// No output of the part is one that a rule leaves open.
void DenseJudge::add_closed(const Part& part) {
  const std::size_t size = part.keys.size();
  if (size < kLeastPart) {
    add_singly(part);
    return;
  }
  const std::size_t rules = conversion_.rules.size();
  std::array<std::size_t, kMaxRules> wrong{};
  for (std::size_t rule = 0; rule < rules; ++rule) {
    wrong[rule] = size - count_right(part, rule);
    const auto& examples = tallies_[rule][due_.input_class].examples;
    if (wrong[rule] != 0 && examples.admits({inputs_.at(part.position), {}, {}})) {
      add_singly(part);
      return;
    }
  }
  const auto [digest, steps] = digest_of(part.keys, part.position);
  steps_ += steps;
  for (std::size_t rule = 0; rule < rules; ++rule) {
    ClassTally& counts = tallies_[rule][due_.input_class];
    counts.inputs += size;
    counts.mismatches += wrong[rule];
    tallies_[rule].digest += digest;
  }
}

std::size_t DenseJudge::count_right(const Part& part, std::size_t rule) const {
  if (!due_.period) {
    const Expected& expected = due_.expected[rule];
    if (expected.freedom != Freedom::kNone) return 0;
    return count_two(part.keys.data(), part.keys.size(), 8, expected.code, expected.code).first;
  }
  std::size_t right = 0;
  std::uint64_t offset = inputs_.at(part.position) - due_.codes.first;
  for (std::span keys = part.keys; !keys.empty();) {
    const std::size_t phase = offset % Period::kLength;
    const std::size_t count = std::min(keys.size(), Period::kLength - phase);
    right += count_matches(keys.first(count), &due_.period->head[phase],
                           offset / Period::kLength * due_.period->rise,
                           low_bits(conversion_.to.bits()));
    keys = keys.subspan(count);
    offset += count;
  }
  return right;
}

void DenseJudge::add_singly(const Part& part) {
  with_word(layout_.bytes, [&]<class Raw>(Raw) {
    const std::span raws(reinterpret_cast<const Raw*>(part.raws), part.keys.size());
    each_run(raws, [&](std::size_t begin, std::size_t end) {
      judge_.add(part.position + begin, part.position + end,
                 read_output(layout_, raws[begin], conversion_.to));
      ++steps_;
    });
  });
}

}  // namespace castcheck
