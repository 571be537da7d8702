#include "harness/python/casts.hpp"

#include <list>

#include "generators/few_calls.hpp"
#include "harness/dispatch/check_part.hpp"
#include "harness/engine/ask.hpp"
#include "harness/engine/check_cast.hpp"
#include "harness/python/blocks.hpp"

namespace castcheck::python {
namespace {

// A length that `explain` uses too, since JAX compiles for each.
constexpr std::size_t kProbeLength = 256;

std::string type_text(int type) {
  static constexpr std::array kKinds{"", "uint", "int", "bool", "float"};
  const int kind = type / CASTCHECK_KIND_SCALE;
  if (kind == CASTCHECK_BOOL) return kKinds[kind];
  return fmt::format("{}{}", kKinds.at(kind), 8 * (type % CASTCHECK_KIND_SCALE));
}

std::string convention(const Cast& cast) {
  const Format& from = cast.from;
  const bool is_code = !from.is_integer() && from != kF32 && from != kF64;
  return fmt::format(
      "`x` is a {} array of {}{}{}{}", kTensorsNames[cast.tensors], dtype_of(from),
      is_code ? fmt::format(", the codes of {}", name_of(from)) : "",
      cast.tensors == Tensors::kNumpy ? "; --tensors gives torch's or JAX's" : "",
      cast.operation == Operation::kStochastic ? "; with --random-bits, `r` is another" : "");
}

class Expression : public Callback {
 public:
  Expression(const Cast& cast, const Servers& servers) : cast_(cast), servers_(servers) {}

  // Only a call tells the result's type. Returns the first failure on the way, which the check
  // should then meet for itself.
  std::optional<Failure> learn_type(const WorkerPool& pool) {
    const SharedArray<int> type(1);
    std::optional<Failure> first;
    for (const std::uint64_t input : plain_inputs(cast_.from, cast_.domain)) {
      const auto failure = pool.run(1, [&](Worker&) {
        with_word(cast_.from.storage_bytes(), [&]<class Word>(Word) {
          std::fill_n(static_cast<Word*>(inputs(0)), kProbeLength,
                      static_cast<Word>(cast_.from.word(input)));
        });
        if (takes_r(cast_)) std::fill_n(random(0), kProbeLength, 0);
        type[0] = call(0, 0, kProbeLength).type;
      });
      if (!failure) break;
      if (!first) first = failure;
    }
    if (type[0] == 0 && first && is_mistake_in_code(*first))
      throw Error("the subject {}\n  {}", first->text, convention(cast_));
    type_ = type[0];
    return first;
  }

  // Where no call returned, codes are assumed.
  Layout layout() override {
    if (type_ == 0) return {Layout::Kind::kCode, cast_.to.storage_bytes()};
    const Adapter unused;
    return subject_of(cast_, unused, type_).value().layout;
  }

  // Each call also switches processes twice.
  std::size_t long_call() const override { return 2 * kLongCall; }

  void* inputs(unsigned worker) override { return function(worker).argument(0).data(); }

  std::uint32_t* random(unsigned worker) override {
    return reinterpret_cast<std::uint32_t*>(function(worker).argument(1).data());
  }

  const void* convert(unsigned worker, std::size_t offset, std::size_t length) override {
    const Array& result = call(worker, offset, length);
    if (result.type == type_) return result.bytes.data();
    if (type_ == 0) {
      if (result.type == type_of("u", cast_.to.storage_bytes())) return result.bytes.data();
      throw Error("the subject fails on its first calls, of {} equal inputs, but not on others",
                  kProbeLength);
    }
    throw Error("the result's type changed from {} to {}", type_text(type_),
                type_text(result.type));
  }

 private:
  // A worker has its own copy of this object.
  Function& function(unsigned worker) {
    if (function_) return *function_;
    Signature signature{cast_.code, cast_.tensors, {{"x", cast_.from}}, {cast_.to}};
    if (takes_r(cast_)) signature.parameters.push_back({"r", format_of_r(cast_.tensors)});
    return function_.emplace(servers_, worker, std::move(signature));
  }

  const Array& call(unsigned worker, std::size_t offset, std::size_t length) {
    const Array& result =
        function(worker).call(std::vector(takes_r(cast_) ? 2 : 1, Shape{length}), offset).front();
    if (result.shape == Shape{length}) return result;
    throw Error("`x` has the shape ({},), but the result has ({}{})", length,
                fmt::join(result.shape, ", "), result.shape.size() == 1 ? "," : "");
  }

  const Cast& cast_;
  const Servers& servers_;
  std::optional<Function> function_;
  int type_ = 0;
};

Result check_with(Servers& servers, const Cast& cast, Coverage coverage, const WorkerPool& pool) {
  const auto expression = std::make_shared<Expression>(cast, servers);
  WorkerPool quiet = pool;
  quiet.on_progress = nullptr;
  if (!has_cast(servers, cast, quiet)) {
    Result skipped = blank_part(cast, coverage);
    skipped.verdict = Verdict::kSkipped;
    skipped.message = "needs " + cast.condition;
    return skipped;
  }
  const Adapter adapter{.info = servers.build(), .callback = expression};
  const std::string sources = servers.sources();
  const std::optional<Failure> failure = expression->learn_type(quiet);
  Result result = check_part(cast, {&adapter, 1}, coverage, pool,
                             [&] { return check_cast(cast, {&adapter, 1}, coverage, pool); });
  if (result.shard) result.shard->sources = sources;
  if (failure) require_met(*failure, cast, result);
  return result;
}

}  // namespace

bool takes_r(const Cast& cast) { return cast.rules.front().rule.random_bits != 0; }

// torch has next to no arithmetic on uint32.
Format format_of_r(Tensors tensors) { return tensors == Tensors::kTorch ? kI32 : kU32; }

void require_met(const Failure& failure, const Cast& cast, const Result& result) {
  const bool may_be_refusal = failure.kind == Failure::Kind::kThrow && cast.conversion().refuses();
  if (!may_be_refusal && result.verdict == Verdict::kPass)
    throw Error("the subject {} in a first call, and never again", failure.text);
}

bool is_mistake_in_code(const Failure& failure) {
  return std::ranges::any_of(
      std::array{"NameError", "AttributeError", "TypeError", "ImportError", "ModuleNotFoundError"},
      [&](const char* name) { return failure.text.starts_with(fmt::format("raised {}", name)); });
}

bool has_cast(const Servers& servers, const Cast& cast, const WorkerPool& pool) {
  if (cast.condition.empty()) return true;
  const SharedArray<bool> holds(1);
  const auto failure = pool.run(1, [&](Worker&) {
    const std::string code = fmt::format("[bool({}\n)]", cast.condition);
    Function function(servers, 0, {.code = code, .results = {parse_format("bool")}});
    holds[0] = function.call({}).front().bytes.front() != std::byte{0};
  });
  if (failure) throw Error("`when` {}", failure->text);
  return holds[0];
}

void recognise(Cast& cast, std::vector<std::string> imports, std::optional<Tensors> tensors) {
  const fs::path& file = cast.source.file;
  if (file.empty() ? imports.empty() && !tensors : !is_python_file(file)) return;
  cast.tensors = tensors.value_or(Tensors::kNumpy);
  const std::string library(kTensorsNames[cast.tensors]);
  if (cast.tensors != Tensors::kNumpy && std::ranges::count(imports, library) == 0)
    imports.push_back(library);
  cast.source.python = Program{.file = file, .imports = std::move(imports)};
}

void require_suitable(const Cast& cast) {
  if (!cast.source.python) return;
  if (cast.is_array || cast.part || cast.code.empty() || !cast.source.declarations.empty())
    throw Error("a Python subject is an expression from the array `x` to an array");
  if (takes_complex(cast.operation) || gives_complex(cast.operation))
    throw Error("a Python subject cannot be complex");
  if (cast.is_packed())
    throw Error("lanes are for C, C++ and device code, not for a Python subject");
  if (cast.matrix) throw Error("the matrix varies compilers, so it is not for a Python subject");
  if (cast.source.device != Device::kCpu)
    throw Error("for tensors on a GPU, call castcheck.check() from Python");
}

Servers& Checker::servers_for(const Program& program) {
  if (servers_ && program_ == program) return *servers_;
  program_ = program;
  return servers_.emplace(program);
}

Result Checker::check(const Cast& cast, Coverage coverage, const WorkerPool& pool) {
  if (is_of_blocks(cast.operation))
    return check_python_blocks(cast, servers_for(cast.source.python.value()), coverage, pool);
  try {
    Servers& servers = servers_for(cast.source.python.value());
    servers.launch(cast.is_replay ? 1 : pool.jobs);  // So that they load side by side.
    return check_with(servers, cast, coverage, servers.serving(pool));
  } catch (const Error& error) {
    Result result = blank_part(cast, coverage);
    result.message = error.what();
    return result;
  }
}

std::vector<Answer> ask(std::span<const Cast> casts, std::uint64_t input, const WorkerPool& pool) {
  std::list<Checker> checkers;
  std::vector<Servers*> servers;
  for (std::size_t i = 0; i < casts.size(); ++i) {
    if (i == 0 || casts[i].source.python != casts[i - 1].source.python) checkers.emplace_back();
    servers.push_back(&checkers.back().servers_for(casts[i].source.python.value()));
    servers.back()->launch(1);
  }
  std::vector<Answer> answers;
  for (std::size_t i = 0; i < casts.size(); ++i) {
    const Cast& cast = casts[i];
    try {
      const WorkerPool served = servers[i]->serving(pool);
      if (!has_cast(*servers[i], cast, served)) continue;
      const auto expression = std::make_shared<Expression>(cast, *servers[i]);
      const std::vector<Adapter> adapters{{.info = servers[i]->build(), .callback = expression}};
      expression->learn_type(served);
      answers.push_back(castcheck::ask({&cast, 1}, {&adapters, 1}, input, served).at(0));
    } catch (const Error& error) {
      Answer& answer = answers.emplace_back(Answer{.id = cast.id(),
                                                   .version = cast.version,
                                                   .build = std::string(kPythonBuild),
                                                   .rules = cast.rules});
      answer.message = error.what();
    }
  }
  return answers;
}

}  // namespace castcheck::python
