#include "reports/table.hpp"

#include <algorithm>
#include <cctype>

namespace castcheck {

std::string table(std::string_view alignment, const Rows& rows, std::size_t indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      text.append(i == 0 ? indent : 2, ' ');
      text += alignment[i] == '<' ? row[i] + padding : padding + row[i];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\n'; }, ' ');
  return text;
}

}  // namespace castcheck
