// The oracle behind a C function, for references_test.py. It gives -1 where any code is right.
#include "oracles/named_rules.hpp"
#include "oracles/oracle.hpp"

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
