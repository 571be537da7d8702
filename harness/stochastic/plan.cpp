#include "harness/stochastic/plan.hpp"

#include <ranges>

#include "generators/all_inputs.hpp"
#include "generators/spread.hpp"
#include "oracles/stochastic.hpp"

namespace castcheck::stochastic {
namespace {

constexpr int kMaxRandomBits = 24;  // That are enumerated.
constexpr std::uint64_t kUnitCalls = 1 << 24;
constexpr std::uint64_t kUnitInputs = kBatch / 2;  // Of each list.

// Whether all of so many inputs can be repeated. The oracle's time limits them too.
bool can_repeat(double inputs, std::uint64_t draws, bool is_full) {
  return inputs <= (is_full ? 0x1p23 : 0x1p20) &&
         inputs * static_cast<double>(draws) <= (is_full ? 0x1p32 : 0x1p26);
}

double count_of(const Domain& domain) {
  double count = 0;
  for (const auto& [first, last] : domain) count += static_cast<double>(last - first) + 1;
  return count;
}

std::optional<CodeRange> gap_above_one(const Cast& cast) {
  const Rule& rule = cast.rules.front().rule;
  const Value one = whole_number(false, 1);
  const Format from = scaled(cast.from, rule);
  const std::uint64_t first = expect(one, from, {}).code;
  const int bits = cast.to.last_place(0) - from.last_place(0);
  if (bits <= 0 || cast.to.last_place(0) > 0 || !decode(from, first).is_same(one)) return {};
  const CodeRange gap{first, first + low_bits(bits)};
  const auto is_open = [&](const NamedRule& any) {
    return neighbours_of(decode(cast.from, gap.last), cast.to, any.rule).is_by_chance;
  };
  if (intersection(cast.domain, {gap}) != Domain{gap} || !std::ranges::all_of(cast.rules, is_open))
    return {};
  return gap;
}

void make_distinct(std::vector<std::uint64_t>& codes) {
  if (!std::ranges::is_sorted(codes)) std::ranges::sort(codes);
  codes.erase(std::ranges::unique(codes).begin(), codes.end());
}

}  // namespace

Reach::Reach(const Cast& cast, bool is_full) {
  const int random_bits = cast.rules.front().rule.random_bits;
  const bool is_countable = cast.from.bits() <= kMaxExhaustiveBits;
  enumerates = random_bits != 0 && random_bits <= kMaxRandomBits;
  draws = enumerates ? std::uint64_t{1} << random_bits : kBatch;
  repeats_all = can_repeat(count_of(cast.domain), draws, is_full);
  sweeps = is_full && !repeats_all && is_countable && cast.from.bits() > kMaxEnumeratedBits;
  coverage = repeats_all && is_countable ? Coverage::kExhaustive : Coverage::kDirected;
  if (!enumerates) coverage = Coverage::kSampled;
}

Plan::Plan(const Cast& cast, bool is_full)
    : Reach(cast, is_full),
      last_code_(low_bits(cast.from.bits())),
      directed_(cast.from, cast.to, cast.domain, cast.rules.front().rule),
      gap_(gap_above_one(cast)),
      has_every_input_(repeats_all || sweeps || cast.from.bits() <= kMaxEnumeratedBits) {
  const auto spread = [&](std::uint64_t count) {
    return spread_inputs(directed_, scaled(cast.from, cast.rules.front().rule), cast.to, count);
  };
  const std::uint64_t count =
      std::clamp<std::uint64_t>((is_full ? 1 << 30 : 1 << 26) / draws, 64, kBatch);
  few_ = spread(count / 64);
  spread_ = spread(count);
  std::ranges::copy(few_, std::back_inserter(spread_));
  make_distinct(spread_);

  if (!enumerates || (gap_ && !can_repeat(count_of({*gap_}), draws, is_full))) gap_.reset();
  if (gap_) whole_ = {*gap_};
  if (repeats_all) whole_ = cast.domain;

  const std::uint64_t step = std::min(kUnitCalls / draws, kUnitInputs);
  for (std::size_t i = 0; i < spread_.size(); i += step) cuts_.push_back(spread_[i]);
  for (std::uint64_t i = 0; i < directed_.size(); i += kUnitInputs)
    cuts_.push_back(directed_.at(i));
  for (const CodeRange& codes : whole_) cut(codes, step);
  for (const CodeRange& codes : sweeps ? cast.domain : Domain{}) cut(codes, kUnitCalls);
  make_distinct(cuts_);
}

void Plan::cut(const CodeRange& codes, std::uint64_t step) {
  for (std::uint64_t i = 0; i <= codes.last - codes.first; i += step)
    cuts_.push_back(codes.first + i);
}

Unit Plan::unit(std::uint64_t index) const {
  const CodeRange codes{cuts_[index], index + 1 < units() ? cuts_[index + 1] - 1 : last_code_};
  std::vector<std::uint64_t> repeated;
  const Domain whole = intersection(whole_, {codes});
  for (const auto& [first, last] : whole) {
    for (std::uint64_t i = 0; i <= last - first; ++i) repeated.push_back(first + i);
  }
  std::copy_if(std::ranges::lower_bound(spread_, codes.first),
               std::ranges::upper_bound(spread_, codes.last), std::back_inserter(repeated),
               [&](std::uint64_t code) { return !contains(whole, code); });
  make_distinct(repeated);

  std::vector<std::uint64_t> directed;
  const std::uint64_t end = directed_.count_through(codes.last);
  for (auto i = index == 0 ? 0 : directed_.count_through(codes.first - 1); i < end; ++i)
    directed.push_back(directed_.at(i));
  std::vector<std::uint64_t> listed;
  std::ranges::set_union(repeated, directed, std::back_inserter(listed));
  return {codes, std::move(repeated), std::move(listed)};
}

}  // namespace castcheck::stochastic
