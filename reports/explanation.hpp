// The outcome of `explain`, as text and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracles/numbers.hpp"
#include "reports/result.hpp"

namespace castcheck {

// What one build of a library's cast gave.
struct Answer {
  std::string id;
  std::string version;
  std::string build;
  std::optional<Output> got;
  std::string message;  // Why there is no output.

  std::vector<NamedRule> rules;  // The cast may follow any one.
};

struct Explanation {
  std::string typed;
  Format from;
  Format to;
  Input input;
  std::vector<NamedRule> rules;       // Each that covers the cast.
  std::vector<NamedRule> directions;  // One rule, in each direction.
  std::vector<Answer> answers;
};

std::string describe(const Explanation& explanation);
std::string to_json(const Explanation& explanation);

}  // namespace castcheck
