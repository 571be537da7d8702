// Casts whose code is a Python expression, for the engine.
#pragma once

#include <optional>
#include <span>

#include "harness/cast/cast.hpp"
#include "harness/python/bridge.hpp"
#include "reports/explanation.hpp"

namespace castcheck::python {

// Makes it a Python cast if its file is one, or if it has no file and has imports or tensors.
void recognise(Cast& cast, std::vector<std::string> imports, std::optional<Tensors> tensors);

// Throws Error if it is a Python cast with something that only C and C++ can have.
void require_suitable(const Cast& cast);

// A stochastic subject's second argument.
bool takes_r(const Cast& cast);
Format format_of_r(Tensors tensors);

// Throws Error if the check passed although a call before it, for the result's type, had failed.
void require_met(const Failure& failure, const Cast& cast, const Result& result);

// Whether its condition holds.
bool has_cast(const Servers& servers, const Cast& cast, const WorkerPool& pool);
// As a C++ subject with such a fault would not build, it is no finding.
bool is_mistake_in_code(const Failure& failure);

// Keeps the processes of the latest program for the casts that follow.
class Checker {
 public:
  Servers& servers_for(const Program& program);
  // Whatever goes wrong is in the result; only Interrupted is thrown.
  Result check(const Cast& cast, Coverage coverage, const WorkerPool& pool);

 private:
  std::optional<Program> program_;
  std::optional<Servers> servers_;
};

// As castcheck::ask(). The programs load side by side.
std::vector<Answer> ask(std::span<const Cast> casts, std::uint64_t input, const WorkerPool& pool);

}  // namespace castcheck::python
