#include "reports/regression.hpp"

#include <algorithm>
#include <cctype>

#include "reports/text.hpp"

namespace castcheck {
namespace {

// So that the test has at most six lines, however many causes there are.
constexpr std::size_t kBodyLines = 4;
constexpr std::size_t kLongestListed = 300;

// "c10/f32-bf16" gives "C10F32Bf16": GoogleTest's names should have no underscores.
std::string camel_case(std::string_view id) {
  std::string name;
  bool starts_word = true;
  for (const unsigned char c : id) {
    const bool is_kept = c < 0x80 && std::isalnum(c) != 0;
    if (is_kept) name += static_cast<char>(starts_word ? std::toupper(c) : c);
    starts_word = !is_kept;
  }
  return name;
}

std::string literal(const Format& format, std::uint64_t word) {
  return word_text(format, word) + (format.storage_bytes() == 8 ? "ULL" : "U");
}

class TestWriter {
 public:
  explicit TestWriter(const Result& result)
      : result_(result),
        is_value_(result.layout.kind == Layout::Kind::kValue),
        returned_(result.layout.carrier(result.to)),
        got_(unused_name("got")) {}

  std::string text() const {
    const Diagnosis& first = result_.diagnosis.front();
    const bool is_one_call = result_.diagnosis.size() == 1 && result_.is_array && first.call &&
                             first.call->inputs.size() <= kLongestListed &&
                             first.example.mismatch.got.kind != Output::Kind::kUnwritten;
    const bool stands_alone =
        is_one_call || std::ranges::all_of(result_.diagnosis,
                                           [&](const Diagnosis& one) { return shows_alone(one); });
    const bool needs_sanitizers = std::ranges::any_of(result_.diagnosis, [](const Diagnosis& one) {
      return one.example.mismatch.got.kind == Output::Kind::kOverrun
                 ? one.call.has_value()
                 : one.cause != Cause::kCrash && !one.sites.empty();
    });
    return fmt::format(
        "TEST(Castcheck, {}) {{  // A regression test to paste. It needs {}{}{}.\n  {}\n}}\n",
        camel_case(result_.id), stands_alone ? "<bit>" : "<castcheck/gtest.hpp>",
        result_.code.empty() ? ", and your lambda as `subject`" : "",
        needs_sanitizers
            ? ", and -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
            : "",
        fmt::join(stands_alone ? example_lines() : std::vector{whole_check()}, "\n  "));
  }

 private:
  // Whether a call with that input alone, and a comparison of its result, show the fault.
  bool shows_alone(const Diagnosis& diagnosis) const {
    const Mismatch& mismatch = diagnosis.example.mismatch;
    return diagnosis.cause != Cause::kPosition && mismatch.place.length == 0 &&
           mismatch.got.kind != Output::Kind::kUnwritten &&
           mismatch.got.kind != Output::Kind::kOverrun &&
           !((is_value_ || result_.to.is_integer()) && accepts_any_code(diagnosis.example.want)) &&
           !(result_.is_array &&
             (result_.from.is_bool() || result_.to.is_bool()));  // No vector<bool>::data().
  }

  std::string unused_name(std::string name) const {
    while (result_.code.find(name) != std::string::npos) name += '2';
    return name;
  }

  std::string code() const {
    const std::string& code = result_.code;
    if (code.empty()) return result_.is_array ? "subject(in, out, n)" : "subject(x)";
    const std::string bare = code.substr(0, code.find_last_not_of("; \t\r\n") + 1);
    // A comment or a directive takes the rest of its line.
    const bool needs_lines =
        bare.find("//") != std::string::npos || bare.find('#') != std::string::npos;
    return needs_lines ? fmt::format("\n{}\n", bare) : bare;
  }

  std::string subject() const {
    if (result_.code.empty()) return "subject";
    const std::string input = element_type(result_.from);
    if (!result_.is_array) return fmt::format("[]({} x) {{ return {}; }}", input, code());
    return fmt::format("[]({}* in, {}* out, size_t n) {{ {}; }}", input, element_type(result_.to),
                       code());
  }

  std::string whole_check() const {
    std::string options = fmt::format(".rule = \"{}\"", result_.rule.name);
    std::vector<std::string> parts;
    for (const auto& [part, value] : result_.rule.overrides) {
      parts.push_back(fmt::format(R"({{"{}", "{}"}})", part, value));
    }
    if (!parts.empty()) options += fmt::format(", .parts = {{{}}}", fmt::join(parts, ", "));
    if (!result_.domain.empty()) options += fmt::format(", .domain = \"{}\"", result_.domain);
    if (result_.coverage == Coverage::kDirected) options += ", .quick = true";
    if (result_.coverage == Coverage::kExhaustive && result_.rule.rule.refuse != Refuse::kNone)
      options += ", .full = true";
    return fmt::format(R"(EXPECT_TRUE(castcheck::conforms({}, "{}", "{}", {{{}}}));)", subject(),
                       name_of(result_.from), name_of(result_.to), options);
  }

  // Steps that make the call, with `x` at `index`. The arrays end where the call does.
  std::string exact_call(const std::string& function, const Call& call, std::size_t index) const {
    const auto [input_offset, output_offset, route] = call.manner;
    std::vector<std::string> inputs(input_offset, "0");
    for (const std::uint64_t input : call.inputs)
      inputs.push_back(input == 0 ? "0" : argument(input));
    inputs.at(input_offset + std::min(index, call.inputs.size() - 1)) = "x";
    return fmt::format(
        "alignas(512) {} in[] = {{{}}}; alignas(512) {} out[{}]; {}{}(in + {}, out + {}, {}); ",
        element_type(result_.from), fmt::join(inputs, ", "), element_type(result_.to),
        output_offset + call.inputs.size(),
        route == Route::kAfterEmpty ? function + "(std::end(in), std::end(out), 0); " : "",
        function, input_offset, output_offset, call.inputs.size());
  }

  std::string argument(std::uint64_t code) const {
    const Format& from = result_.from;
    const std::string word = literal(from, from.word(code));
    if (from.is_integer()) return fmt::format("{}({})", element_type(from), word);
    return from == kF32 || from == kF64
               ? fmt::format("std::bit_cast<{}>({})", element_type(from), word)
               : word;
  }

  // Whether the result is an integer's value in some other type. A long double holds them all.
  bool is_by_value() const { return result_.to.is_integer() && returned_ != result_.to; }

  // Defines got(x) as the bits of the subject's result, or its value.
  std::vector<std::string> definitions() const {
    std::vector<std::string> lines;
    std::string steps;
    std::string value = code();
    if (result_.is_array) {
      const std::string call = result_.code.empty() ? "subject" : unused_name("call");
      if (!result_.code.empty()) lines.push_back(fmt::format("auto {} = {};", call, subject()));
      // The middle of a long call is in its vector code. A crash was traced to a call of one.
      const PassInfo& pass = result_.passes[result_.diagnosis.front().example.pass];
      const bool was_alone = pass.name == "singly" || pass.build.ends_with("one call each");
      const int length = result_.was_cut_short() || was_alone ? 1 : 4096;
      steps = fmt::format(
          "std::vector in({0}, x); std::vector<{1}> out({0}); {2}(in.data(), out.data(), {0}); ",
          length, element_type(result_.to), call);
      value = fmt::format("out[{}]", length / 2);
      if (const Diagnosis& first = result_.diagnosis.front(); first.call) {
        const std::size_t index = first.example.mismatch.place.index;
        steps = exact_call(call, *first.call, index);
        value = fmt::format("out[{}]", first.call->manner.output_offset + index);
      }
    } else if (value.find(',') != std::string::npos) {
      value = fmt::format("({})", value);
    }
    if (is_by_value()) {
      lines.push_back(fmt::format("auto {} = [&]({} x) -> long double {{ {}return {}; }};", got_,
                                  element_type(result_.from), steps, value));
      return lines;
    }
    const int padding = returned_.padding_bits;
    lines.push_back(fmt::format(
        "auto {} = [&]({} x) -> uint64_t {{ {}return std::bit_cast<uint{}_t>({}){}; }};", got_,
        element_type(result_.from), steps, 8 * result_.layout.bytes, value,
        padding == 0 ? "" : fmt::format(" >> {0} << {0}", padding)));
    return lines;
  }

  // The bits in which the subject returns a code of the target.
  std::string word(std::uint64_t code) const {
    if (is_by_value()) return value_text(result_.to, code) + ".0L";
    if (returned_ != result_.to) code = expect(result_.to, code, returned_, Rule{}).code;
    return literal(returned_, returned_.word(code));
  }

  std::string expect_nan(const std::string& got, const Example& example) const {
    const auto bits = [&](std::uint64_t code) { return literal(returned_, returned_.word(code)); };
    if (returned_.nan_is_negative_zero()) {
      return fmt::format("EXPECT_EQ({}, {})", got, bits(returned_.nan()));
    }
    const std::string magnitudes = bits(returned_.magnitude_mask());
    const std::string last_number =
        bits(returned_.max_finite() + (returned_.has_infinity() ? 1 : 0));
    const bool has_sign = example.want.freedom == Freedom::kNanPayload;
    if (!has_sign && example.mismatch.got.kind != Output::Kind::kStrayBits) {
      return fmt::format("EXPECT_GT({} & {}, {})", got, magnitudes, last_number);
    }
    // With the sign that it may have taken off, nothing but a NaN's magnitude is left.
    const std::string rest =
        has_sign ? fmt::format("({} ^ {})", got, bits(example.want.code & returned_.sign_bit()))
                 : fmt::format("({} & ~uint64_t({}))", got, bits(returned_.sign_bit()));
    return fmt::format("EXPECT_TRUE({0} > {1} && {0} <= {2})", rest, last_number, magnitudes);
  }

  std::string expect_right(const Example& example) const {
    const std::string got = fmt::format("{}({})", got_, argument(example.mismatch.input));
    const Expected& want = example.want;
    if (want.refused) return fmt::format("EXPECT_ANY_THROW({})", got);
    if (accepts_any_code(want) && example.mismatch.got.kind == Output::Kind::kRefused) {
      return fmt::format("EXPECT_NO_THROW({})", got);
    }
    if (accepts_any_code(want)) {
      return fmt::format("EXPECT_LE({}, {})", got, word(low_bits(result_.to.bits())));
    }
    if (want.freedom == Freedom::kZeroSign || want.freedom == Freedom::kTininess) {
      return fmt::format("EXPECT_TRUE({0} == {1} || {0} == {2})", got, word(want.code),
                         word(want.alternative));
    }
    // A float or a double does not show which of the target's NaNs it is.
    if (want.freedom != Freedom::kNone ||
        (returned_ != result_.to && result_.to.is_nan(want.code))) {
      return expect_nan(got, example);
    }
    return fmt::format("EXPECT_EQ({}, {})", got, word(want.code));
  }

  std::string statement(const Diagnosis& diagnosis) const {
    const Example& example = diagnosis.example;
    std::string text = expect_right(example);
    if (result_.was_cut_short()) {
      // Not 0, with which the subject itself may exit.
      text = fmt::format(
          "EXPECT_EXIT({{ alarm(10); {}; _exit(HasFailure() ? 1 : 42); }}, "
          "testing::ExitedWithCode(42), \"\")",
          text);
    } else if (result_.coverage == Coverage::kSampled && !result_.fuzz) {
      return text + ';';  // One input is too few to show a cause.
    }
    return fmt::format("{} << \"{}{}\";", text, kCauseNames[diagnosis.cause],
                       example.pass == 0 || (result_.fuzz && result_.builds.size() == 1)
                           ? ""
                           : fmt::format(", in the {} build", result_.passes[example.pass].build));
  }

  std::vector<std::string> example_lines() const {
    std::vector<std::string> lines = definitions();
    const std::size_t causes = result_.diagnosis.size();
    const std::size_t per_line = ((causes - 1) / (kBodyLines - lines.size())) + 1;
    for (std::size_t i = 0; i < causes; ++i) {
      if (i % per_line == 0) {
        lines.emplace_back();
      } else {
        lines.back() += ' ';
      }
      lines.back() += statement(result_.diagnosis[i]);
    }
    return lines;
  }

  const Result& result_;
  bool is_value_;
  Format returned_;  // The format of the result's bits: the target, or a float's or a double's.
  std::string got_;
};

}  // namespace

std::string regression_test(const Result& result) {
  if (result.examples.empty() || result.device != Device::kCpu || result.layout.bytes == 0 ||
      result.is_recorded() || result.lane.count > 1)
    return {};
  if (std::ranges::count(result.builds, kPythonBuild, &BuildInfo::name) != 0) return {};
  Result shown = result;
  std::erase_if(shown.diagnosis, [](const Diagnosis& one) { return one.inputs == 0; });
  return shown.diagnosis.empty() ? "" : TestWriter(shown).text();
}

}  // namespace castcheck
