#include "oracles/difference.hpp"

#include <optional>

namespace castcheck {

void each_difference(const Conversion& conversion, const Observed& a, const Observed& b,
                     const std::function<void(const Difference&)>& visit) {
  const Format& from = conversion.from;
  const Format& to = conversion.to;
  std::optional<Difference> pending;
  std::uint64_t pending_end = 0;
  const auto add = [&](const Piece& piece, const Value& value, const Output& of_a) {
    const auto& [begin, end, of_b] = piece.run;
    const bool is_open = std::ranges::all_of(conversion.rules, [&](const Rule& rule) {
      const Expected expected = expect(value, to, rule);
      return accepts(expected, of_a, to) && accepts(expected, of_b, to);
    });
    if (pending && pending_end == begin && pending->a == of_a && pending->b == of_b &&
        pending->is_open == is_open &&
        region_of(from, pending->last) == region_of(from, piece.first)) {
      pending->last = piece.last;
      pending->inputs += end - begin;
    } else {
      if (pending) visit(*pending);
      pending = {piece.first, piece.last, end - begin, of_a, of_b, is_open};
    }
    pending_end = end;
    return true;
  };
  a.each_run(0, a.inputs.size, [&](const Run& of_a) {
    return b.each_run(of_a.begin, of_a.end, [&](const Run& of_b) {
      return of_a.output == of_b.output ||
             each_piece(of_b, a.inputs, from, to, conversion.rules.front(),
                        [&](const Piece& part, const Value&) {
                          return each_piece(part.run, a.inputs, from, to, conversion.rules.back(),
                                            [&](const Piece& piece, const Value& value) {
                                              return add(piece, value, of_a.output);
                                            });
                        });
    });
  });
  if (pending) visit(*pending);
}

}  // namespace castcheck
