// Checks a subject that is part of this program. Users' code includes this, so it names nothing of
// the engine's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/adapter/abi.h"

namespace castcheck {

// As the options of `castcheck check`. The initialisers let users leave members out unwarned.
// NOLINTBEGIN(readability-redundant-member-init)
struct Options {
  std::optional<std::string> rule{};
  std::vector<std::pair<std::string, std::string>> parts{};  // Such as {"round", "toward-zero"}.
  std::optional<std::string> domain{};
  bool quick = false;
  unsigned jobs = 0;    // 0 is one for each core.
  double timeout = 10;  // In seconds.
  std::string name = "lambda";
  bool full = false;  // Every input, even under a rule that refuses some.
};
// NOLINTEND(readability-redundant-member-init)

namespace embed {

struct Lambda {
  castcheck_entry entry{};  // Empty if it has a type that no format has.
  bool is_array = false;
  std::string_view input_type;   // Of `x`, or what `in` points to.
  std::string_view output_type;  // What `out` points to.
  std::string_view compiler;
};

struct Outcome {
  bool passed = false;
  std::string text;
};

// What cannot be checked has not passed.
Outcome check_lambda(const Lambda& lambda, std::string_view from, std::string_view to,
                     const Options& options);

}  // namespace embed
}  // namespace castcheck
