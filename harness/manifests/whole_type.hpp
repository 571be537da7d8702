// Turns a C++ type and its format into its parts: constructors, conversions and operations.
#pragma once

#include "harness/cast/cast.hpp"

namespace castcheck {

struct NumberType {
  Scalar scalar;
  std::string name;  // A manifest's own for the format, if it has one.
  std::string type;  // Empty for the type that C++ has for the format.
};

struct WholeType {
  NumberType own;
  // What it must be made from, and convert to. Without a list, C++'s types are tried.
  std::optional<std::vector<NumberType>> from;
  std::optional<std::vector<NumberType>> to;
  // Code for operations, by name, in place of the usual. An empty one is left out.
  std::map<std::string, std::string> calls;
  bool slow_comparisons = false;
};

// Each is `common` with its own formats and code, and the default rule. Throws Error if the type
// makes no sense.
std::vector<Cast> parts_of(const WholeType& whole, const Cast& common);

inline bool is_constructor(const Cast& cast) {
  return cast.operation == Operation::kCast && cast.part && cast.to == cast.part->format;
}

}  // namespace castcheck
