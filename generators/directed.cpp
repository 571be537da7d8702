#include "generators/directed.hpp"

#include <bit>

#include "oracles/hash.hpp"

namespace castcheck {
namespace {

constexpr int kSeededFractions = 16;
constexpr int kNearBinades = 64;

void sort_distinct(std::vector<std::uint64_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

// For 3 bits: 0, 1, 2, 4, 6, 7.
std::vector<std::uint64_t> edge_offsets(int bits) {
  std::vector<std::uint64_t> offsets{0};
  for (int bit = 0; bit < bits; ++bit) {
    offsets.push_back(std::uint64_t{1} << bit);
    offsets.push_back(low_bits(bits) - low_bits(bit));
  }
  sort_distinct(offsets);
  return offsets;
}

}  // namespace

DirectedInputs::DirectedInputs(const Format& from, const Format& to, Domain domain,
                               const Rule& rule)
    : padding_bits_(from.padding_bits), domain_(std::move(domain)) {
  for (const CodeRange& range : domain_) ends_.insert(ends_.end(), {range.first, range.last});
  sort_distinct(ends_);
  std::ranges::reverse(ends_);
  for (int bits = 0; bits <= from.fraction_bits; ++bits) offsets_.push_back(edge_offsets(bits));
  if (from.bits() <= kMaxEnumeratedBits) {
    for (std::uint64_t code = 0; code <= low_bits(from.bits()); ++code) add_cell(code, 0);
    return;
  }
  cells_.reserve(std::size_t{3} << kMaxEnumeratedBits);
  Format with_zero = from;  // Version 1 cuts up the lowest binade even where it has no zero.
  with_zero.has_zero = true;
  const Format source = scaled(from, rule);
  for (const CodeBinade& binade : binades_of(with_zero)) {
    const Value value = decode(source, binade.innermost(from));
    const bool is_remote = value.kind == Value::Kind::kNumber &&
                           std::abs(value.exponent) > kNearBinades && is_beyond(value, to, {});
    if (is_remote && rule.refuse != Refuse::kNone && binade.bits >= 2) {
      add_sparsely(binade);
    } else {
      add_binade(source, to, binade);
    }
  }
}

void DirectedInputs::add_sparsely(const CodeBinade& binade) {
  const std::uint64_t middle = binade.first + (std::uint64_t{1} << (binade.bits - 1));
  for (const std::uint64_t code : {binade.first, binade.first + 1, middle, binade.last()})
    add_cell(code, 0);
}

void DirectedInputs::add_binade(const Format& from, const Format& to, const CodeBinade& binade) {
  const auto [first, bits] = binade;
  // At least four cells, so that edge fractions meet both states of a NaN's quiet bit.
  int cell_bits = std::max(bits - 2, 0);
  bool is_in_range = true;
  if (const Value value = decode(from, binade.innermost(from));
      value.kind == Value::Kind::kNumber) {
    cell_bits = std::min(cell_bits, sticky_bits(from, value, to));
    is_in_range = value.exponent <= to.max_exponent() && !is_beyond(value, to, {});
  }
  const int count_bits = bits - cell_bits;
  if ((to.bits() <= kMaxEnumeratedBits && (is_in_range || !to.is_integer())) || count_bits <= 4) {
    for (std::uint64_t k = 0; k <= low_bits(count_bits); ++k) {
      add_cell(first + (k << cell_bits), cell_bits);
    }
    return;
  }
  // Cells come in pairs: one starts at a value of the target, and one at the midpoint after it.
  std::vector<std::uint64_t> pairs = offsets_[count_bits - 1];
  for (std::uint64_t draw = 0; draw < kSeededFractions; ++draw) {
    pairs.push_back(mix(mix(first) + draw) & low_bits(count_bits - 1));
  }
  sort_distinct(pairs);
  for (const std::uint64_t pair : pairs) {
    add_cell(first + ((2 * pair) << cell_bits), cell_bits);
    add_cell(first + (((2 * pair) + 1) << cell_bits), cell_bits);
  }
}

// The last cell of a sign ends with its last code, so no end of the domain is left over.
void DirectedInputs::add_cell(std::uint64_t code, int bits) {
  const auto is_inside = [&](std::uint64_t first, std::uint64_t last) {
    return std::ranges::any_of(domain_, [&](const CodeRange& range) {
      return range.first <= first && last <= range.last;
    });
  };
  const std::uint64_t last = code | low_bits(bits);
  if (bits == 0 || ends_.empty() || ends_.back() > last) {
    add_ends_below(code);
    if (!ends_.empty() && ends_.back() == code) ends_.pop_back();
    if (is_inside(code, last)) push_cell(code, bits);
    return;
  }
  for (const std::uint64_t offset : offsets_[bits]) add_cell(code + offset, 0);
}

void DirectedInputs::add_ends_below(std::uint64_t code) {
  for (; !ends_.empty() && ends_.back() < code; ends_.pop_back()) push_cell(ends_.back(), 0);
}

void DirectedInputs::push_cell(std::uint64_t code, int bits) {
  Cell& cell = cells_.back();
  cell.code = code;
  cell.bits = bits;
  const auto end = static_cast<std::uint32_t>(cell.position + offsets_[bits].size());
  while (index_.size() * kIndexSpacing < end) {
    index_.push_back(static_cast<std::uint32_t>(cells_.size() - 1));
  }
  cells_.push_back({.code = 0, .position = end, .bits = 0});
}

std::uint64_t DirectedInputs::count_through(std::uint64_t code) const {
  if (code < cells_.front().code) return 0;
  const Cell& cell =
      *(std::ranges::upper_bound(cells_.begin(), cells_.end() - 1, code, {}, &Cell::code) - 1);
  const std::vector<std::uint64_t>& offsets = offsets_[cell.bits];
  if (code - cell.code >= offsets.back()) return cell.position + offsets.size();
  return cell.position + (std::ranges::upper_bound(offsets, code - cell.code) - offsets.begin());
}

}  // namespace castcheck
