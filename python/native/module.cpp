// castcheck._core, whose types are in castcheck/_core.pyi.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "generators/few_calls.hpp"
#include "harness/dispatch/check_part.hpp"
#include "harness/embed/lambda_cast.hpp"
#include "harness/python/casts.hpp"
#include "python/native/function.hpp"
#include "python/native/memo.hpp"
#include "reports/html/card.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"
#include "reports/text.hpp"

namespace castcheck::native {
namespace {

Format plain_format(const std::string& name) {
  const Scalar scalar = parse_scalar(name);
  if (scalar.is_complex) throw Error("a Python subject cannot be complex");
  if (scalar.blocking != Blocking::kNone) {
    throw Error(
        "{0} is a block format, which only the command takes: castcheck check quant.py --expr "
        "'quantise(x)' --from f32 --to {0}",
        name);
  }
  return scalar.format;
}

// Without a subject's name it is for the oracle, which cannot be stochastic.
Cast make_cast(const std::string& from, const std::string& to, std::optional<std::string> rule,
               decltype(Options::parts) parts, std::optional<std::string> domain,
               const std::string& name) {
  Cast cast;
  cast.subject = cast.code = name;
  cast.from = plain_format(from);
  cast.to = plain_format(to);
  embed::declare(cast, {std::move(rule), std::move(parts), std::move(domain)});
  return cast;
}

nb::tuple check(const Cast& cast, nb::handle subject, bool quick, bool full) {
  const Coverage coverage = coverage_of_part(cast, quick || (is_slow(cast) && !full));
  const Report report{.results = {check_function(cast, subject, coverage)}};
  return nb::make_tuple(to_json(report), describe_result(report.results.front()),
                        to_html_card(report.results.front()));
}

nb::bytearray boundary_words(const Cast& cast) {
  const DirectedInputs inputs = directed_inputs(cast);
  nb::bytearray words;
  words.resize(inputs.size() * cast.from.storage_bytes());
  with_word(cast.from.storage_bytes(), [&]<class Word>(Word) {
    inputs.fill(0, std::span(static_cast<Word*>(words.data()), inputs.size()));
  });
  return words;
}

std::vector<std::uint64_t> plain_words(const Cast& cast) {
  std::vector<std::uint64_t> words = plain_inputs(cast.from, cast.domain);
  for (std::uint64_t& word : words) word = cast.from.word(word);
  return words;
}

std::string dtype_of_r(const std::string& tensors) {
  return python::dtype_of(python::format_of_r(python::kTensorsNames.parse(tensors)));
}

bool fits_f32(const Format& format) {
  return format.fraction_bits <= kF32.fraction_bits &&
         format.max_exponent() <= kF32.max_exponent() &&
         format.last_place(format.min_exponent()) >= kF32.last_place(kF32.min_exponent());
}

// With 4 or 8 `value_bytes`, it gives floats or doubles and not codes.
Memo make_memo(const Cast& cast, int value_bytes) {
  const Format carrier = Layout{Layout::Kind::kValue, value_bytes}.carrier(cast.to);
  return {cast.from, cast.to, cast.rules.front().rule,
          value_bytes == 0 ? std::nullopt : std::optional(carrier)};
}

void convert(Memo& memo, nb::handle in, nb::handle out) {
  constexpr std::size_t kBetweenSignals = 1 << 20;
  const Buffer inputs(in);
  const Buffer outputs(out, PyBUF_WRITABLE);
  const std::size_t size = inputs.count(memo.input_bytes());
  const char* from = inputs.words(size, memo.input_bytes());
  char* to = outputs.words(size, memo.output_bytes());
  for (std::size_t at = 0; at < size; at += kBetweenSignals) {
    if (at != 0 && PyErr_CheckSignals() != 0) throw nb::python_error();
    memo.convert(from + (at * memo.input_bytes()), to + (at * memo.output_bytes()),
                 std::min(kBetweenSignals, size - at));
  }
}

void bind(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      PyErr_SetString(PyExc_ValueError, printable(error.what()).c_str());
    }
  });
  module.attr("VERSION") = CASTCHECK_VERSION;
  module.attr("ROOM") = Callback::kRoom;
  module.def("dtype_of_r", &dtype_of_r);
  nb::class_<Format>(module, "Format")
      .def_prop_ro("name", [](const Format& format) { return name_of(format); })
      .def_prop_ro("dtype", &python::dtype_of)
      .def_prop_ro("is_integer", &Format::is_integer)
      .def_prop_ro("fits_f32", &fits_f32);
  nb::class_<Memo>(module, "Memo").def("convert", &convert);
  nb::class_<Cast>(module, "Cast")
      .def(nb::new_(&make_cast), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg().none(), nb::arg())
      .def_ro("source", &Cast::from)
      .def_ro("target", &Cast::to)
      .def_prop_ro("takes_r", &python::takes_r)
      .def("check", &check)
      .def("memo", &make_memo)
      .def("boundary_words", &boundary_words)
      .def("plain_words", &plain_words);
}

}  // namespace
}  // namespace castcheck::native

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own.
NB_MODULE(_core, module) { castcheck::native::bind(module); }
