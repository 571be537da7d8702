#include "harness/build/symbol.hpp"

#include <regex>

#include "harness/build/flags.hpp"
#include "reports/text.hpp"

namespace castcheck {

void call_symbol(Cast& cast, const std::string& symbol) {
  constexpr std::size_t kMaxSymbol = 4096;
  std::smatch match;
  if (symbol.size() > kMaxSymbol ||
      !std::regex_match(symbol, match,
                        std::regex(R"(([^(]*[\s*&])?([A-Za-z_]\w*)\s*(\([^]*\)[\s;]*)?)")) ||
      match[1].matched != match[3].matched) {
    throw Error("'{:.100}' is neither a function's name nor its declaration", symbol);
  }
  const std::string name = match[2];
  const std::string input = element_type(cast.from);
  const std::string output = element_type(cast.to);
  cast.source.declarations =
      cast.is_array ? fmt::format("void {}(const {}*, {}*, size_t)", name, input, output)
                    : fmt::format("{} {}({})", output, name, input);
  if (match[3].matched) cast.source.declarations = symbol;
  if (cast.code.empty()) cast.code = name + "(x)";
  // A built library is linked, not included.
  if (is_library(cast.source.file.string())) {
    const std::string library = std::exchange(cast.source.file, {});
    cast.source.flags.push_back(library);
    if (!library.ends_with(".a") && !library.ends_with(".o"))
      cast.source.exported = {library, name};
  }
}

}  // namespace castcheck
