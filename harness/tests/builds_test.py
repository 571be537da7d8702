"""The adapter must mean what the user's own build of the same code means."""

import subprocess

import pytest
from driver import CONVERTERS, causes

WIDEN = """
static inline float widen(uint16_t x) {
  uint32_t bits = (uint32_t)x << 16;
  float value;
  __builtin_memcpy(&value, &bits, 4);
  return value;
}
"""
# Right in C++. In C, abs() takes an int.
ABS = f"""#include <stdint.h>
#include <stdlib.h>
{WIDEN}
float decode(uint16_t x) {{ return x < 0x4300 ? abs(widen(x)) : widen(x); }}
"""


@pytest.fixture(params=["g++", "clang++-19"], autouse=True)
def compiler(castcheck, request):
    castcheck.env["CXX"] = request.param


def verdict(castcheck, code, *flags, **subject):
    return castcheck.check(code, "bf16 f32", "--", *flags, **subject)["verdict"]


def test_fast_math_flushes_subnormals_as_in_a_program(castcheck):
    source = WIDEN + "volatile float one = 1;"
    for flags in (["-Ofast"], ["-O2", "-ffast-math", "-fno-finite-math-only"]):
        result = castcheck.check("widen(x) * one", "bf16 f32", "--", *flags, source=source)
        assert result["classes"]["subnormal"]["mismatches"] == 254
    flags = ["-O2", "-ffast-math", "-fno-fast-math"]
    assert verdict(castcheck, "widen(x) * one", *flags, source=source) == "pass"


def test_a_header_that_is_both_c_and_cpp_must_be_right_as_both(castcheck):
    file = castcheck.write("both.h", ABS)
    result = castcheck.check("decode(x)", "bf16 f32", file=file)
    assert (causes(result), result["examples"][0]["build"]) == ({"environment"}, "c")
    assert verdict(castcheck, "decode(x)", "-x", "c++", file=file) == "pass"
    assert verdict(castcheck, "decode(x)", "-x", "c", file=file) == "fail"


def test_further_c_sources_are_compiled_as_c(castcheck):
    castcheck.write("first.c", "int class;")
    castcheck.write("wrong.c", ABS)
    castcheck.write("right.c", ABS.replace("abs(", "("))
    castcheck.write("other.cpp", "namespace other {}")
    source = 'extern "C" float decode(uint16_t);'
    for name, expected in [("wrong.c", "fail"), ("right.c", "pass")]:
        flags = ["first.c", name, "other.cpp"]
        assert verdict(castcheck, "decode(x)", *flags, source=source) == expected


def test_the_users_build_has_the_compilers_own_standard(castcheck):
    assert verdict(castcheck, "__cplusplus < 202002L ? 0 : widen(x)", "-O2", source=WIDEN) == "fail"
    assert verdict(castcheck, "std::bit_cast<float>(x * 65536u)", "-O2") == "pass"
    assert verdict(castcheck, "[&] { return widen(x); }()", "-std=c++17", source=WIDEN) == "pass"
    assert verdict(castcheck, "widen(x)", "-std=c++11", source=WIDEN) == "pass"


def test_the_users_library_wins_over_the_systems(castcheck):
    castcheck.write("mine.c", "float copysignf(float a, float b) { return 0; }")
    subprocess.run(
        ["gcc", "-shared", "mine.c", "-o", "libmine.so"], cwd=castcheck.folder, check=True
    )
    source = WIDEN + 'extern "C" float copysignf(float, float);'
    code = "copysignf(widen(x), widen(x))"
    assert verdict(castcheck, code, "-fno-builtin", source=source) == "pass"
    assert verdict(castcheck, code, "-fno-builtin", "-L.", "-lmine", source=source) == "fail"


def test_a_subject_may_use_the_standard_streams(castcheck):
    source = "#include <iostream>\n" + WIDEN
    code = "(std::cout << x << std::endl, std::cerr << ' ', widen(x))"
    assert verdict(castcheck, code, source=source) == "pass"


@pytest.mark.parametrize("name", ["subject.c", "subject.cpp"])
def test_usual_flags_and_names_do_not_break_the_adapter(castcheck, name):
    names = "static int index;\n#define T 1\n#define n 2\n#define first 3\n#define Result 4\n"
    file = castcheck.write(name, CONVERTERS + WIDEN + names + "#define value 5\n")
    flags = "-Wall -Wextra -Werror -Werror=missing-declarations -pedantic-errors -fPIE -pie -static"
    result = castcheck.check("widen(x)", "bf16 f32", "--", *flags.split(), "-c", file=file)
    assert result["verdict"] == "pass"
    assert ["unavailable" in build for build in result["builds"]] == [False, False]


@pytest.mark.parametrize("other", ["::widen(x)", "static_cast<float>(widen(x))"])
def test_a_cpp_only_cast_does_not_cost_its_neighbour_the_c_build(castcheck, other):
    castcheck.write("both.h", ABS)
    manifest = f"""defaults = {{ file = "both.h", from = "bf16", to = "f32" }}
    cast = [{{ name = "other", expr = "{other}" }}, {{ expr = "decode(x)" }}]
    """
    _, _, results = castcheck.sweep(castcheck.write("mine.toml", manifest))
    assert [result["verdict"] for result in results.values()] == ["pass", "fail"]


def test_a_flag_that_only_starts_like_a_language_leaves_c_as_c(castcheck):
    """Intel's compilers take -xHost."""
    drop = 'for a; do shift; [ "$a" = -xHost ] || set -- "$@" "$a"; done'
    wrapper = castcheck.write("icx", f'#!/bin/sh\n{drop}\nexec {castcheck.env["CXX"]} "$@"\n')
    wrapper.chmod(0o755)
    castcheck.env["CXX"] = str(wrapper)
    assert verdict(castcheck, "decode(x)", "-xHost", file=castcheck.write("a.c", ABS)) == "fail"
