// The oracles behind C functions, for the tests in Python and the benchmarks.
#include "oracles/blocks/names.hpp"
#include "oracles/blocks/oracle.hpp"
#include "oracles/named_rules.hpp"
#include "oracles/stochastic.hpp"

// It gives -1 where any code is right.
extern "C" void castcheck_expect(const char* from, const char* to, const char* rule,
                                 const char* rounding, std::uint64_t* codes, std::size_t count) {
  using namespace castcheck;
  const Format source = parse_format(from);
  const Format target = parse_format(to);
  const Rule parsed = resolve({rule, {{"round", rounding}}}, source, target).front().rule;
  for (std::uint64_t& code : std::span(codes, count)) {
    const Expected expected = expect(source, code, target, parsed);
    code = accepts_any_code(expected) ? low_bits(64) : expected.code;
  }
}

// Replaces whole blocks of finite codes with coded words, or coded words with codes. It leaves no
// slack.
extern "C" void castcheck_expect_blocks(const char* from, const char* to, const char* rule,
                                        const char* tensor_scale, std::uint64_t* words,
                                        std::size_t count) {
  using namespace castcheck;
  const Scalar source = parse_scalar(from);
  const Scalar target = parse_scalar(to);
  const Parts parts = tensor_scale == nullptr ? Parts{} : Parts{{"tensor-scale", tensor_scale}};
  BlockClaim claim =
      block_claim(resolve_blocks({rule, parts}, source, target).front(), source, target);
  claim.has_slack = false;
  for (std::size_t first = 0; first < count; first += claim.size()) {
    const std::span block(words + first, claim.size());
    std::uint64_t maximum = 0;
    for (const std::uint64_t word : block)
      maximum = std::max(maximum, word & claim.wide.magnitude_mask());
    const std::uint64_t scale =
        claim.quantises ? expect_scale(claim, maximum).low : scale_in(block[0]);
    const Value unit = unit_of(claim, scale);
    for (std::uint64_t& word : block) {
      const std::uint64_t code = expect_result(claim, unit, word).high.code;
      word = claim.quantises ? coded_word(scale, code) : code;
    }
  }
}

// The same for a variant of stochastic rounding, with a random value for each code.
extern "C" void castcheck_expect_by_chance(const char* from, const char* to, const char* rule,
                                           const char* variant, const char* bits,
                                           const std::uint64_t* random, std::uint64_t* codes,
                                           std::size_t count) {
  using namespace castcheck;
  const Format source = parse_format(from);
  const Format target = parse_format(to);
  const Rule parsed =
      resolve_with_chance({rule, {{"round", variant}, {"random-bits", bits}}}, source, target)
          .front()
          .rule;
  for (std::size_t i = 0; i < count; ++i) {
    const Value value = decode(source, codes[i]);
    const auto [inner, outer, is_by_chance] = stochastic::neighbours_of(value, target, parsed);
    const bool is_away = is_by_chance && random[i] >= stochastic::least_away(value, target, parsed);
    const Expected& expected = is_away ? outer : inner;
    codes[i] = accepts_any_code(expected) ? low_bits(64) : expected.code;
  }
}
