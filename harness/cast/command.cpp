#include "harness/cast/command.hpp"

#include "reports/text.hpp"

namespace castcheck {

std::string command_text(const Cast& cast, const char* verb, const NamedRule& rule,
                         std::vector<std::string> options, const std::string& domain) {
  if (cast.command.empty()) return {};
  std::vector<std::string> words = cast.command;
  *std::find(words.begin() + 1, words.end(), "check") = verb;
  if (!is_of_one_type(cast.operation))
    std::ranges::copy(options_for(rule), std::back_inserter(words));
  if (!domain.empty()) words.push_back("--domain=" + domain);
  std::erase(options, "");
  std::ranges::copy(options, std::back_inserter(words));
  if (!cast.command_flags.empty()) words.emplace_back("--");
  std::ranges::copy(cast.command_flags, std::back_inserter(words));
  return shell_text(words);
}

std::string matrix_option(const Cast& cast) {
  if (!cast.matrix) return {};
  return cast.matrix->empty() ? "--matrix"
                              : fmt::format("--compilers={}", fmt::join(*cast.matrix, ","));
}

}  // namespace castcheck
