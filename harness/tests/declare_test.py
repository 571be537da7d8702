"""Declaring what is intended: named rules, parts and domains, as options and in manifests."""

import pytest
from driver import ALL_FLOATS, BUILD, CONVERTERS, causes, cpu_has

FLUSHING = "(uint16_t)(bits(x) & 0x7f800000 ? to_bf16(x) : bits(x) >> 16 & 0x8000)"
LOOP = "for (size_t i = 0; i < n; ++i)"


def test_a_declared_part_passes_the_behaviour_that_it_names_and_no_other(castcheck):
    result = castcheck.check(FLUSHING, "f32 bf16", "--flush", "inputs")
    assert (result["verdict"], result["inputs"]) == ("pass", ALL_FLOATS)
    assert (result["rule"], result["parts"]["flush"]) == ("ieee", "inputs")
    assert (
        castcheck.check("to_bf16(x)", "f32 bf16", "--flush", "inputs")["mismatches"] == 16_711_678
    )
    assert causes(castcheck.check(FLUSHING, "f32 bf16", "--rule", "x86")) == {"nan-lost"}


@pytest.mark.parametrize(
    ("name", "rule", "needs"),
    [
        ("x86/f32-bf16-avx512", "x86", "avx512_bf16"),
        ("x86/f32-f16-f16c", "x86", "f16c"),
        ("x86/f32-f16-f16c", "arm", "f16c"),
        ("cuda/f32-f16", "cuda", "sse2"),
        ("cuda/f32-e2m1fn", "cuda-satfinite", "sse2"),
        ("cuda/f32-e8m0fnu", "cuda-satfinite", "sse2"),
        ("c10/f32-e4m3fn", "onnx-24", "sse2"),
        ("c10/f32-e5m2", "onnx-19-nosat", "sse2"),
    ],
)
def test_real_code_follows_its_authority(castcheck, name, rule, needs):
    if not cpu_has(needs):
        pytest.skip(f"this CPU lacks {needs}")
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    done = castcheck.run("check", name, "--rule", rule, "--quick")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("form", ["{}", LOOP + " {{ float x = in[i]; out[i] = {}; }}"])
@pytest.mark.parametrize(
    ("domain", "test", "inputs"),
    [
        ("finite", "x - x == 0", ALL_FLOATS - 2**24),
        ("non-negative", "x >= 0", 0x7F800000 + 2),
        ("-1.1..+3", "x >= -1.1 && x <= 3", 0x3F8CCCCD + 0x40400001),
    ],
)
def test_the_subject_sees_its_whole_domain_and_nothing_else(castcheck, domain, test, inputs, form):
    code = form.format(f"(uint16_t)({test} ? to_bf16(x) + (x == 2.7f) : (__builtin_trap(), 0))")
    result = castcheck.check(code, "f32 bf16", "--domain", domain)
    assert (result["coverage"], result["domain"]) == ("exhaustive", domain)
    assert (result["inputs"], result["mismatches"]) == (inputs, 1)


def test_one_input_is_a_sample(castcheck):
    result = castcheck.check("bits(x) >> 16", "f32 bf16", "--input", "-inf")
    assert (result["verdict"], result["coverage"], result["inputs"]) == ("pass", "sampled", 1)
    done = castcheck.run(*castcheck.arguments("bits(x) >> 16", "f32 bf16", "--input", "3.14"))
    assert done.returncode == 1
    assert "gives 0x4048 (3.125)" in done.stdout


def test_code_matches_the_p3109_draft_and_never_conforms_to_it(castcheck):
    code = "x == 0x80 ? 0x7e00 : (x & 0x7f) == 0x7f ? x << 8 & 0xfc00 : halve(x << 8)"
    source = "uint16_t halve(uint16_t h) { return h & 0x7800 ? h - 0x400 : (h & 0x8000) | (h & 0x7ff) / 2; }"  # noqa: E501
    for options in ([], ["--rule", "p3109-satnone"]):
        done = castcheck.run(*castcheck.arguments(code, "Binary8p3se f16", *options, source=source))
        assert done.stdout.startswith("PASS subject/binary8p3se-f16: all 256 inputs match")
    assert "match draft 4.0" in done.stdout


def test_a_value_cannot_show_the_bits_of_a_nan(castcheck):
    arguments = castcheck.arguments("(float)(_Float16)x", "f32 f16", "--rule", "riscv", "--quick")
    assert "--nan nan" in castcheck.refusal(*arguments)
    assert castcheck.run(*arguments, "--nan", "nan").returncode == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--rule onnx", "unknown rule 'onnx'; for bf16, choose from"),
        ("--rule hip-nosat", "says nothing of this target"),
        ("--clamp 1.001", "the nearest is 1"),
        ("--nan 0x17fff", "does not fit"),
        ("--domain 3..1", "no f32 value is in the domain"),
        ("--domain=", "--domain"),
        ("--domain positive", "choose from finite"),
        ("--input 1,5", "cannot read '1,5'"),
        ("--input 1 --domain finite", "excludes"),
    ],
)
def test_bad_declarations(castcheck, options, cause):
    assert cause in castcheck.refusal(*castcheck.arguments("0", "f32 bf16", *options.split()))


MANIFEST = """
[defaults]
file = "mine.hpp"
rule = "saturate"
[[cast]]
from = "f16"
to = "e5m2"
expr = "half_to_e5m2((x & 0x7fff) > 0x7c00 || (x & 0x7fff) < 0x5b00 ? x : (x & 0x8000) | 0x5b00)"
clamp = 224
nan = 0x7e
domain = "-inf..1e3"
"""


def test_parts_in_a_manifest(castcheck):
    castcheck.write("mine.hpp", CONVERTERS)
    castcheck.write("mine.toml", MANIFEST)
    (result,) = castcheck.sweep("mine.toml")[2].values()
    assert (result["verdict"], result["parts"]["clamp"], result["parts"]["nan"]) == (
        "pass",
        "224",
        "0x7e",
    )
    assert castcheck.run("check", "mine.toml", "--clamp", "256").returncode == 1
    assert castcheck.run("check", "mine.toml:mine/f16-e5m2", "--rule", "saturate").returncode == 1
    castcheck.write("mine.toml", MANIFEST.replace("224", "225.5"))
    assert "mine.toml:9: clamp: the clamp 225.5" in castcheck.refusal("sweep", "mine.toml")
