#include "reports/matrix_text.hpp"

#include <utility>

#include "reports/text.hpp"

namespace castcheck {
namespace {

template <class Part>
std::vector<std::string> distinct(const std::vector<Cell>& cells, Part part) {
  std::vector<std::string> names;
  for (const Cell& cell : cells) {
    if (std::ranges::count(names, cell.*part) == 0) names.push_back(cell.*part);
  }
  return names;
}

std::string cell_text(const Cell& cell) {
  if (!cell.unavailable.empty()) return "not run";
  if (cell.undefined != 0) return "undefined";
  if (cell.changed == 0) return "same";
  const char* how = cell.wrong == 0 ? "right" : "differ";
  return fmt::format("{} {}", count_text(cell.changed), cell.wrong == cell.changed ? "wrong" : how);
}

// "-O2, inlined" and "-O2, FTZ/DAZ" give "-O2: inlined, FTZ/DAZ".
Rows grouped(const std::vector<std::string>& variants) {
  Rows rows;
  std::string last;
  for (const std::string& variant : variants) {
    const std::size_t comma = variant.find(',');
    if (std::exchange(last, variant.substr(0, comma)) == variant.substr(0, comma) &&
        comma != std::string::npos) {
      rows.back().back() += variant.substr(comma);
    } else {
      rows.push_back({rows.empty() ? "same" : "", variant});
      if (comma != std::string::npos) rows.back().back()[comma] = ':';
    }
  }
  return rows;
}

// Where all the trials of a level agree, one row stands for them.
void join_levels(Rows& rows, const std::vector<std::string>& same) {
  const auto level_of = [](const std::string& variant) {
    return variant.substr(0, variant.find(','));
  };
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    const std::string level = level_of(row->front());
    const auto end = std::find_if(row, rows.end(),
                                  [&](auto& other) { return level_of(other.front()) != level; });
    const bool is_whole = std::ranges::count(same, level, level_of) == 0 &&
                          (row == rows.begin() || level_of(row[-1].front()) != level);
    if (!is_whole || !std::all_of(row, end, [&](auto& other) {
          return std::equal(row->begin() + 1, row->end(), other.begin() + 1, other.end());
        }))
      continue;
    row->front() = level;
    rows.erase(row + 1, end);
  }
}

}  // namespace

std::string matrix_text(const Result& result) {
  if (result.matrix.empty()) return {};
  const std::vector<Cell>& cells = result.matrix;
  std::vector<std::string> compilers;
  Rows notes;
  for (const std::string& compiler : distinct(cells, &Cell::compiler)) {
    const auto ran = [&](const Cell& cell) {
      return cell.compiler == compiler && cell.unavailable.empty();
    };
    if (std::ranges::any_of(cells, ran)) compilers.push_back(compiler);
    const auto missed = std::ranges::find_if(
        cells, [&](const Cell& cell) { return cell.compiler == compiler && !ran(cell); });
    if (missed != cells.end())
      notes.push_back({"not run", fmt::format("{}: {:.200}", compiler, missed->unavailable)});
  }

  Rows rows{{""}};
  std::ranges::copy(compilers, std::back_inserter(rows.front()));
  rows.front().emplace_back("where");
  std::vector<std::string> same;
  for (const std::string& variant : distinct(cells, &Cell::variant)) {
    std::vector<std::string> row{variant};
    Cell widest;
    for (const Cell& cell : cells) {
      if (cell.variant != variant || std::ranges::count(compilers, cell.compiler) == 0) continue;
      row.push_back(cell_text(cell));
      if (cell.changed > widest.changed) widest = cell;
    }
    if (std::ranges::count(row, "same") == std::ssize(compilers)) {
      same.push_back(variant);
    } else {
      row.push_back(show_ranges(result.from, hulls(result.from, widest.ranges)));
      rows.push_back(std::move(row));
    }
  }
  join_levels(rows, same);
  if (rows.size() == 1) rows.clear();
  Rows below = grouped(same);
  std::ranges::copy(notes, std::back_inserter(below));
  return fmt::format("  matrix: {} on the directed inputs, against the {} build\n{}{}\n",
                     fmt::join(compilers, ", "), result.builds.front().name,
                     table(std::string(compilers.size() + 2, '<'), rows, 4), table("<<", below, 4));
}

}  // namespace castcheck
