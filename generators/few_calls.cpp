#include "generators/few_calls.hpp"

#include <set>

namespace castcheck {
namespace {

constexpr std::uint64_t kRaggedBatches = 64;
constexpr std::array<std::size_t, 10> kLengths{7, 31, 2, 7, 255, 7, 100, 31, 7, 3649};
constexpr std::uint64_t kSeededPositions = 256;

// Equal at two inputs only if it is so between them.
auto plateau_of(const Conversion& conversion, std::uint64_t input) {
  const auto& [from, to, rules] = conversion;
  const Value value = decode(from, input);
  const Expected expected = expect(value, to, rules.front());
  // Odd, so that the steps it picks start from even and odd codes in turn.
  const std::uint64_t width = ((low_bits(to.bits()) >> 8) + 1) | 1;
  const bool cycles = expected.reason == Reason::kWrap || expected.reason == Reason::kBits;
  return std::tuple(value.negative, value.kind, classify(value, to, rules.front(), expected),
                    expected.reason, is_zero(expected, to), cycles ? 0 : expected.code / width);
}

}  // namespace

std::vector<std::uint64_t> plain_inputs(const Format& from, const Domain& domain) {
  std::vector<std::uint64_t> inputs;
  for (const std::uint64_t input :
       {expect(kU8, 1, from, Rule{}).code, domain.front().first, domain.back().last}) {
    if (contains(domain, input) && std::ranges::count(inputs, input) == 0) inputs.push_back(input);
  }
  return inputs;
}

std::vector<Shuffle::Call> few_calls(std::uint64_t batch) {
  if (batch >= kRaggedBatches) return {{Shuffle::kBatch, 0, 0}};
  std::vector<Shuffle::Call> calls;
  for (const std::size_t length : kLengths) {
    const std::uint64_t random = mix((batch * kLengths.size()) + calls.size());
    calls.push_back({length, random % Shuffle::kMaxOffset, 0});
  }
  return calls;
}

std::vector<std::uint64_t> few_positions(const DirectedInputs& inputs,
                                         const Conversion& conversion) {
  const std::uint64_t size = inputs.size();
  std::set<std::uint64_t> positions{0, size - 1};
  for (std::uint64_t k = 0; k < kSeededPositions; ++k)
    positions.insert(size <= kSeededPositions ? k % size : mix(k) % size);
  for (std::vector<std::pair<std::uint64_t, std::uint64_t>> open{{0, size - 1}}; !open.empty();) {
    const auto [low, high] = open.back();
    open.pop_back();
    if (plateau_of(conversion, inputs.at(low)) == plateau_of(conversion, inputs.at(high))) continue;
    const std::uint64_t middle = low + ((high - low) / 2);
    if (middle == low) {
      positions.insert({low, high});
    } else {
      open.insert(open.end(), {{low, middle}, {middle, high}});
    }
  }
  return {positions.begin(), positions.end()};
}

}  // namespace castcheck
