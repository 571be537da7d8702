"""castcheck inside a user's tests: the assertion, the properties and the tests to paste.

Each GoogleTest file takes seconds to compile, so the cases share one program."""

import re

import pytest
from driver import Castcheck
from users_project import NO_PACKAGES, WARNINGS, configure, prefix_of, run

# Each subject is wrong while `faulty` is set. A test program clears it when it is given FIXED.
SUBJECTS = """
#include <stdlib.h>
#include <unistd.h>
#include <bit>
static const bool faulty = !getenv("FIXED");
struct Bf16 { uint16_t code; };
inline uint16_t got(float x) { return faulty ? bits(x) >> 16 : to_bf16(x); }
inline float widen(uint16_t h) { return std::bit_cast<float>(uint32_t(h) << 16); }
inline uint16_t stops(float x, int how) {
  if (faulty && x == 1) {
    if (how == 0) abort();
    if (how == 1) exit(0);
    for (;;) pause();
  }
  return to_bf16(x);
}
// Its tail is right.
inline void call(const float* in, uint16_t* out, size_t n) {
  for (size_t i = 0; i < n; ++i) out[i] = i < n / 8 * 8 && n > 4000 ? got(in[i]) : to_bf16(in[i]);
}
inline void short_tail(const uint16_t* in, uint8_t* out, size_t n) {
  for (size_t i = 0; i < (faulty ? n / 4 * 4 : n); ++i) out[i] = half_to_e5m2(in[i]);
}
inline uint16_t many(float x) {
  const uint32_t b = bits(x);
  if (!faulty) return to_bf16(x);
  return b == 0x7f800000 ? 1 : b == 0x80000000 || b < 0x800000 ? 0 : b >> 16;
}
inline uint32_t tf32(float x) {
  return (x != x ? 0x7fc00000 : bits(x) + (faulty ? 0 : 0xfff + (bits(x) >> 13 & 1))) | 0x1fff;
}
"""

# The code, the formats and the options.
PASTED = {
    "code": ("got(x); ", "f32 bf16"),
    "opaque": ("Bf16{got(x)} // A comment.", "f32 bf16"),
    "value": ("widen(got(x))", "f32 bf16"),
    "stray": ("to_bf16(x) | (faulty && x != x) << 16", "f32 bf16"),
    "nan_sign": ("x != x && !faulty ? bits(x) >> 16 | 64 : to_bf16(x)", "f32 bf16", "--nan=sign"),
    "double": ("faulty ? float(x) * 2 : float(x)", "f64 f32", "--domain=1..2"),
    "from_code": ("uint8_t(faulty ? x >> 8 : half_to_e5m2(x))", "f16 e5m2", "--rule=ieee"),
    "padded": ("tf32(x)", "f32 tf32"),
    "many": ("many(x)", "f32 bf16"),
    "array": ("while (n--) *out++ = got(*in++)", "f32 bf16"),
    "vectors": ("call(in, out, n)", "f32 bf16", "--domain=1..2"),
    "tail": ("short_tail(in, out, n)", "f16 e5m2", "--rule=ieee", "--zero=any"),
    "exit": ("stops(x, 1)", "f32 bf16"),
}

ARRAY = "[](const float* in, uint16_t* out, size_t n) { while (n--) *out++ = got(*in++); }"
QUICK = '"f32", "bf16", {.quick = true}'
# The arguments of an assertion, and what its message says.
FAILING = {
    "Truncates": (f"[](float x) {{ return got(x); }}, {QUICK}", "truncation"),
    "Array": (f"{ARRAY}, {QUICK}", "truncation"),
    "OneInput": (
        "[wrong = 0x3f812345u](float x) { return uint16_t(to_bf16(x) + (bits(x) == wrong)); },"
        '"f32", "bf16", {.domain = "1..2"}',
        "1 of 8,388,609 inputs differ (exhaustive, in the domain 1..2)",
    ),
    "Crashes": (f"[](float x) {{ return stops(x, 0); }}, {QUICK}", "SIGABRT on input 0x3f800000"),
    "Hangs": (
        '[](float x) { return stops(x, 2); }, "f32", "bf16", {.domain = "1..1", .timeout = 0.5}',
        "made no progress for 0.5 s on input 0x3f800000",
    ),
    "Double": (f"[](double x) {{ return to_bf16(x); }}, {QUICK}", "must be float, not double"),
    "Bits": (f"[](uint32_t x) {{ return x; }}, {QUICK}", "must be float, not uint32_t"),
    "Signed": ('[](int16_t x) { return x; }, "f16", "f16"', "must be uint16_t, not int16_t"),
    "In": (f'{ARRAY}, "f64", "bf16"', "`in` must point to double, not float"),
    "Out": (f'{ARRAY}, "f32", "e5m2"', "`out` must point to uint8_t, not uint16_t"),
    "Bool": (f"[](float x) {{ return x > 0; }}, {QUICK}", "type is unusable for bf16"),
    "Format": ('to_bf16, "f32", "fp8"', "e4m3fn"),
    "Rule": ('to_bf16, "f32", "bf16", {.rule = "iee"}', "'iee'"),
    "Part": ('to_bf16, "f32", "bf16", {.parts = {{"rond", "up"}}}', "unknown part 'rond'"),
    "Twice": ('to_bf16, "f32", "bf16", {.parts = {{"nan", "any"}, {"nan", "nan"}}}', "twice"),
    "Domain": ('to_bf16, "f32", "bf16", {.domain = ""}', "the domain is empty"),
    "Jobs": ('to_bf16, "f32", "bf16", {.jobs = 5000}', "jobs must be at most"),
    "Timeout": ('to_bf16, "f32", "bf16", {.timeout = 0}', "timeout must be above 0"),
}

PASSING = """
TEST(Passing, KindsOfLambda) {
  EXPECT_TRUE(castcheck::conforms(to_bf16, QUICK));
  auto owner = [p = std::make_unique<int>(0)](const float& x) mutable noexcept {
    return Bf16{uint16_t(to_bf16(x) + *p)};
  };
  EXPECT_TRUE(castcheck::conforms(std::move(owner), QUICK));
  EXPECT_TRUE(castcheck::conforms([](uint16_t h) { return widen(h); }, "bf16", "f32"));
  EXPECT_TRUE(castcheck::conforms([](double x) { return float(x); }, "f64", "f32"));
  EXPECT_TRUE(castcheck::conforms([](float x) { return bits(x) >> 16; }, "f32", "bf16",
      {.parts = {{"round", "toward-zero"}}, .domain = "finite", .quick = true, .jobs = 3}));
}

TEST(Passing, LeavesTheHostAlone) {
  static std::ofstream log("log");
  log << "once";
  std::printf("buffered");
  const auto handler = +[](int) { _exit(9); };
  for (int number : {SIGINT, SIGTERM, SIGABRT}) signal(number, handler);
  for (int how : {0, 1}) {
    const auto result = castcheck::conforms([=](float x) { return stops(x, how); }, QUICK);
    EXPECT_FALSE(result);
    EXPECT_TRUE(strstr(result.message(), how == 0 ? "SIGABRT" : "exited with status 0"));
  }
  for (int number : {SIGINT, SIGTERM, SIGABRT}) EXPECT_EQ(signal(number, SIG_DFL), handler);
  signal(SIGCHLD, SIG_IGN);
  EXPECT_TRUE(castcheck::conforms(to_bf16, "f32", "bf16", {.quick = true, .timeout = 1000}));
  EXPECT_EQ(signal(SIGCHLD, SIG_DFL), SIG_IGN);
}
""".replace("QUICK", QUICK)

CHECKED = '"i32", "u8", {.rule = "checked"}'
# The arguments of a property, and what its message says once the failure is shrunk.
SHRUNK = {
    "DoubleRounding": (
        '[](double x) { return to_bf16(x); }, "f64", "bf16"',
        "input 0x3ff0100000000001 (1.0039062500000002) got 0x3f80 (1) want 0x3f81 (1.0078125)",
    ),
    "LowPayload": (
        '[](float x) { return x != x ? bits(x) >> 16 : to_bf16(x); }, "f32", "bf16"',
        "input 0x7f800001 (nan) got 0x7f80 (inf) want a NaN",
    ),
    "TiesAway": (
        '[](float x) { return (bits(x) + 0x8000) >> 16; }, "f32", "bf16", {.domain = "-5..-4"}',
        "input 0xc0808000 (-4.015625) got 0xc081",
    ),
    "Tail": ('short_tail, "f16", "e5m2", {.rule = "ieee"}', "input 0x0000 (0) got unwritten"),
    "Lane": (
        "[](const float* in, uint16_t* out, size_t n) { for (size_t i = 0; i < n; ++i)"
        'out[i] = to_bf16(in[i]) + (i == 2 && size_t(out) % 8 == 0); }, "f32", "bf16"',
        "at index 2 of 3, with `in` 0 and `out` 0 elements past an aligned address: "
        "0x00000000 0x00000000 0x00000000",
    ),
    "Crashes": (
        '[](float x) { return stops(x >= 4, 0), to_bf16(x); }, "f32", "bf16"',
        "input 0x40800000 (4) got crash",
    ),
    "Hangs": (
        '[](float x) { return stops(x > 0, 2), to_bf16(x); }, "f32", "bf16", {.timeout = 0.3}',
        "made no progress for 0.3 s",
    ),
    "Integer": (
        '[](int64_t x) { return float(double(x)); }, "i64", "f32"',
        "input 0x0020000020000001 (9007199791611905) got 0x5a000000",
    ),
    "NoRefusal": (
        f"[](int32_t x) {{ return checked(x, 256); }}, {CHECKED}",
        "input 0x00000100 (256)",
    ),
    "WrongRefusal": (
        f"[](int32_t x) {{ return checked(x, 254); }}, {CHECKED}",
        "input 0x000000ff (255)",
    ),
    "NoRule": ('half_to_e5m2, "f16", "e5m2"', "a property needs a rule for e5m2"),
    "Type": ('to_bf16, "f64", "bf16"', "must be double, not float"),
}

PROPERTIES = """
using namespace castcheck;
uint8_t checked(int32_t x, int32_t most) { return x < 0 || x > most ? throw x : x; }

RC_GTEST_PROP(Holds, Conversions, ()) {
  assert_conforms([](double x) { return float(x); }, "f64", "f32");
  assert_conforms([](int64_t x) { return float(x); }, "i64", "f32");
  assert_conforms([](int32_t x) { return checked(x, 255); }, CHECKED);
  assert_conforms(half_to_e5m2, "f16", "e5m2", {.rule = "ieee"});
  assert_conforms([](uint32_t x) { return x; }, "tf32", "f32", {.domain = "finite"});
  assert_conforms([](float x) { return stops(x != x, 0), bits(x) >> 16; }, "f32", "bf16",
                  {.parts = {{"round", "toward-zero"}}, .domain = "finite"});
}

TEST(Holds, EveryCodeOfANarrowFormatComesUp) {
  for (const Format& format : {kE4m3fn, kE5m2fnuz, kE8m0fnu, kUe4m3, kE3m2fn, kI8, kBool}) {
    std::set<uint64_t> seen;
    for (int seed = 0; seed < 20000; ++seed) seen.insert(gen::code(format)(seed).value());
    EXPECT_EQ(seen.size(), 1u << format.bits());
    EXPECT_EQ(*seen.rbegin(), low_bits(format.bits()));
  }
}

// One double in 2^42 is such a tie.
RC_GTEST_PROP(Generated, NoTies, ()) {
  const double x = *gen::value<double>(kF16);
  RC_ASSERT(encode(x, kF16) == encode(x, kF16, {.rounding = Rounding::kNearestAway}));
}

RC_GTEST_PROP(Generated, NoLowest, ()) { RC_ASSERT(*gen::value<int32_t>(kI16) >= -32768); }
""".replace("CHECKED", CHECKED)


@pytest.fixture(scope="module")
def user(program, tmp_path_factory):
    return Castcheck(program, tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="module")
def pasted(user):
    """What the command line offers for each case."""
    results = {}
    for name, case in PASTED.items():
        coverage = "--full" if "--domain=1..2" in case else "--quick"
        options = (coverage, "--name", name, "--", "-O1", "-std=c++20")
        results[name] = user.check(*case, *options, source=SUBJECTS)
    return results


@pytest.fixture(scope="module")
def summary(user):
    options = ("--quick", "--name", "lambda", "--", "-O1", "-std=c++20")
    return user.run(*user.arguments("got(x)", "f32 bf16", *options, source=SUBJECTS)).stdout


@pytest.fixture(scope="module")
def gtest(user, program, pasted, summary):
    """Runs the tests that match a pattern, with no compiler in reach."""
    text = '#include "subject.hpp"\n#include <castcheck/rapidcheck.hpp>\n#include <fstream>\n'
    text += PASSING + PROPERTIES
    for name, (arguments, _) in SHRUNK.items():
        text += f"RC_GTEST_PROP(Shrunk, {name}, ()) {{ assert_conforms({arguments}); }}\n"
    for name, (arguments, _) in FAILING.items():
        text += f"TEST(Failing, {name}) {{ EXPECT_TRUE(castcheck::conforms({arguments})); }}\n"
    text += "".join(result["regression_test"] for result in pasted.values())
    user.write("test.cpp", text)
    configure(
        user.folder,
        """find_package(GTest REQUIRED)
        find_package(rapidcheck REQUIRED)
        find_package(castcheck REQUIRED)
        add_executable(tests test.cpp)
        target_link_libraries(tests castcheck::gtest GTest::gtest_main rapidcheck)""",
        prefix_of(program),
        f"-DCMAKE_CXX_FLAGS={WARNINGS}",
        *NO_PACKAGES[:3],
    )
    run("cmake", "--build", user.folder / "build")

    def run_tests(pattern, status, **env):
        command = user.folder / "build/tests", f"--gtest_filter={pattern}"
        output = run(*command, status=status, cwd=user.folder, env=env, timeout=300)
        assert "Running 0 tests" not in output
        return output

    return run_tests


def test_right_lambdas_pass(gtest):
    gtest("Passing.KindsOfLambda", 0)


def test_the_host_keeps_its_signals_and_its_output(gtest, user):
    assert gtest("Passing.LeavesTheHostAlone", 0).count("buffered") == 1
    assert (user.folder / "log").read_text() == "once"


@pytest.mark.parametrize("name", FAILING)
def test_a_failure_says_why(gtest, name):
    message = gtest(f"Failing.{name}", 1).split("Actual: false")[1]
    assert FAILING[name][1] in message


def test_right_lambdas_hold_as_properties(gtest):
    gtest("Holds.*", 0, RC_PARAMS="seed=1")


@pytest.mark.parametrize("name", SHRUNK)
def test_a_property_finds_and_shrinks_a_fault(gtest, name):
    message = " ".join(gtest(f"Shrunk.{name}", 1, RC_PARAMS="seed=1").split())
    assert SHRUNK[name][1] in message
    assert name != "Hangs" or "shrink" not in message


def test_a_generator_finds_and_shrinks_a_tie(gtest):
    assert "double:\n1.00049\n" in gtest("Generated.NoTies", 1, RC_PARAMS="seed=1 max_success=1000")


def test_a_generator_finds_and_shrinks_an_integer(gtest):
    assert "int:\n-65536\n" in gtest("Generated.NoLowest", 1, RC_PARAMS="seed=1")


def test_the_message_is_the_command_lines(gtest, summary):
    message = gtest("Failing.Truncates", 1)
    message = message[message.index("FAIL lambda/") : message.index(")\nExpected: true")]
    assert "replay" not in message
    message = message.replace(", and your lambda as `subject`", "").replace("subject(x)", "got(x)")

    def shared(text):
        return re.sub(r"(?m)^ +(replay|user) .*\n", "", text).replace("got2", "got").split()

    assert shared(message) == shared(summary)
    assert summary.endswith("}\n")


@pytest.mark.parametrize("name", PASTED)
def test_a_pasted_test_fails_until_the_fault_is_fixed(gtest, pasted, name):
    result = pasted[name]
    test = result["regression_test"]
    assert len(test.splitlines()) <= 6 or "A comment" in test
    pattern = "Castcheck." + re.match(r"TEST\(Castcheck, (\w+)\)", test)[1]
    failures = gtest(pattern, 1)
    # Only a fault that needs its neighbours takes castcheck to show.
    assert ("conforms" in test) == (name in ("tail", "vectors"))
    for cause in result["diagnosis"]:
        assert re.search(rf"(?m)^ *{cause['cause']}\b", failures)
    gtest(pattern, 0, FIXED="1")


def test_an_assertions_pasted_test_needs_only_googletest_and_the_lambda(gtest, user):
    text = '#include <gtest/gtest.h>\n#include "subject.hpp"\n'
    names = {"Truncates": "[](float x) { return got(x); }", "Array": ARRAY}
    names["Hangs"] = "[](float x) { return stops(x, 0); }"  # A crash is over sooner.
    for name, subject in names.items():
        test = re.search(r"(?ms)^TEST\(.*?^}\n", gtest(f"Failing.{name}", 1))[0]
        text += test.replace("Castcheck", name).replace("\n", f"\nauto subject = {subject};\n", 1)
    program = user.folder / "pasted"
    source = user.write("pasted.cpp", text)
    run("c++", "-std=c++20", *WARNINGS.split(), source, "-lgtest_main", "-lgtest", "-o", program)
    assert "3 FAILED TESTS" in run(program, status=1)
    assert "PASSED  ] 3 tests" in run(program, env={"FIXED": "1"})


def test_a_pass_offers_no_test(castcheck):
    assert "regression_test" not in castcheck.check(
        "to_bf16(x)", "f32 bf16", "--quick", "--", "-O1"
    )
