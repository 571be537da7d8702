"""Each planted fault gets its cause and no other, and what fits none is not given one."""

# ruff: noqa: E501 (a table reads best with one case in a line)

import json
import shlex
import subprocess

import pytest
from driver import ROOT, Castcheck, causes

BF16_TIES = 2 * 0x7F80 // 2
NOISE = "(bits(x) * 2654435761u >> 28)"

# Formats, code, the causes, and the options that fit.
CASES = [
    ("f32 f16", "encode(kF16, x)", "", None),
    ("f64 e4m3fn", "encode(kE4m3fn, x)", "", None),
    ("f32 e4m3fnuz", "encode(kE4m3fnuz, x)", "", None),
    ("e4m3fn f32", "(float)decode(kE4m3fn, x)", "", None),
    # One fault.
    ("f32 e5m2", "encode(kE5m2, x, {.round = chop})", "truncation", "--rule ieee --round toward-zero --overflow infinity"),
    ("f32 e5m2", "encode(kE5m2, x, {.round = chop, .saturate = true})", "truncation", "--rule ieee --round toward-zero"),
    ("f32 e2m1fn", "encode(kE2m1fn, x, {.round = chop})", "truncation", "--rule ieee --round toward-zero"),
    ("f32 e4m3fn", "encode(kE4m3fn, x, {.round = x < 0 ? even : chop})", "truncation", None),
    ("f32 e4m3fn", "encode(kE4m3fn, x, {.round = x >= 1 && x < 2 ? chop : even})", "truncation", None),
    ("f32 f16", "encode(kF16, x, {.round = away})", "ties-away", "--rule ieee --round nearest-away"),
    ("f32 e2m1fn", "encode(kE2m1fn, x, {.round = away})", "ties-away", "--rule ieee --round nearest-away"),
    ("f16 e4m3fn", "encode(kE4m3fn, decode(kF16, x), {.round = away})", "ties-away", "--rule ieee --round nearest-away"),
    ("f64 f16", "encode(kF16, without(x, 0xffffffff))", "sticky-bits", None),
    ("f64 e5m2", "encode(kE5m2, without(x, 1 << 17))", "sticky-bits", None),
    ("f32 e4m3fn", "encode(kE4m3fn, without(x, 0xffffull << 29))", "sticky-bits", None),
    ("f64 e4m3fn", "encode(kE4m3fn, (float)x)", "double-rounding", None),
    ("f32 e5m2", "encode(kE5m2, decode(kF16, encode(kF16, x)))", "double-rounding", None),
    ("f32 e4m3fn", "encode(kE4m3fn, decode(kBf16, encode(kBf16, x)))", "double-rounding", None),
    ("f32 e2m1fn", "encode(kE2m1fn, decode(kF16, encode(kF16, x)))", "double-rounding", None),
    ("f32 e5m2", "encode(kE5m2, x, {.round = up, .saturate = x < 0})", "rounding-mode", "--rule ieee --round up"),
    ("f32 e5m2 round=toward-zero", "encode(kE5m2, x)", "rounding-mode", "--rule ieee"),
    ("f32 f16", "encode(kF16, x, {.flush = true})", "subnormal-flush", "--rule ieee --flush outputs"),
    ("f16 f32", "(float)decode(kF16, x & 0x7c00 ? x : x & 0x8000)", "subnormal-flush", "--rule ieee --flush inputs"),
    ("f32 e4m3fn", "encode(kE4m3fn, x, {.round_subnormal = chop})", "subnormal", None),
    ("e4m3fn f32", "(float)(x & 0x78 || !(x & 7) ? decode(kE4m3fn, x) : decode(kE4m3fn, x | 8) / 2)", "subnormal", None),
    ("f32 e5m2 flush=outputs", "encode(kE5m2, x)", "subnormal", "--rule ieee"),
    ("f32 e5m2", "encode(kE5m2, x, {.overflow_early = true})", "overflow", "--rule ieee --threshold exact"),
    ("f32 f16", "encode(kF16, x, {.saturate = true})", "overflow", "--rule saturate-finite"),
    ("f32 e4m3fn rule=saturate", "encode(kE4m3fn, std::fabs(x) >= 256 ? x * 2.0 : x, {.saturate = true, .clamp_infinity = true})", "overflow", None),
    ("f32 e4m3fnuz", "encode(kE4m3fnuz, std::isfinite(x) ? std::clamp(x, -224.f, 224.f) : x)", "overflow", "--rule ieee --clamp 224"),
    ("f32 e5m2", "encode(kE5m2, x, {.clamp_infinity = true})", "infinity", "--rule ieee --infinity saturate"),
    ("f32 e5m2", "encode(kE5m2, x, {.lose_nan = true})", "nan-lost", "--rule ieee --nan max"),
    ("f32 f16 rule=riscv", "encode(kF16, x) | (x != x)", "nan-lost", "--rule ieee"),
    ("f32 e4m3fnuz", "encode(kE4m3fnuz, x, {.keep_zero_sign = true})", "negative-zero", None),
    ("f32 e5m2", "encode(kE5m2, x, {.lose_zero_sign = true})", "negative-zero", "--rule ieee --zero positive"),
    ("f32 e4m3fn", "encode(kE4m3fnuz, x)", "wrong-format", "--to e4m3fnuz --rule ieee"),
    ("f32 e4m3fn", "encode(kE4m3ieee, x)", "wrong-format", "--to e4m3ieee --rule ieee"),
    ("f32 f16", "encode(kBf16, x)", "wrong-format", "--to bf16 --rule ieee"),
    ("f32 e5m2", "encode(kE5m2, x * 2.0)", "wrong-format", "--to custom:e5m2,bias=16,specials=ieee --rule ieee"),
    ("e4m3fn f32", "(float)decode(kE4m3fnuz, x)", "wrong-format", "--from e4m3fnuz --rule ieee"),
    ("f32 e4m3fn", "decode(kE5m2, encode(kE5m2, x))", "wrong-format", "--to e5m2 --rule ieee"),
    ("f32 e8m0fnu domain=+0..1", "(bits(x) + 0x400000 >> 23) + (x > 0 && x < 1e-40)", "subnormal", None),
    ("f32 e4m3fn", "encode(kE4m3fn, without(x, 0x1fffull << 29))", "sticky-bits", None),
    ("f32 f16 domain=1..4", "encode(kF16, decode(kBf16, encode(kBf16, x)))", "double-rounding", None),
    ("f32 e5m2", "encode(kE5m2, std::fabs(x) < 0x1p-14 ? without(x, 0xfffffffffff) : x)", "subnormal", None),
    ("f32 e5m2 domain=0..1e-5", "encode(kE5m2, x, {.round = up})", "rounding-mode", "--rule ieee --round up"),
    ("f32 e5m2", "x != x ? 0xfb : encode(kE5m2, x)", "nan-lost", "--rule ieee --nan 0xfb"),
    ("f32 e4m3fn", "x != x ? 0x7f : encode(kE4m3ieee, x)", "wrong-format", "--to e4m3ieee --rule ieee"),
    ("f16 f32", "(float)decode(kF16, encode(kF16, x))", "wrong-format", None),
    ("f16 e4m3fn", "encode(kE4m3fn, x)", "wrong-format", None),
    ("f32 f16", "(uint16_t)std::fmin(std::fabs(x), 6e4)", "wrong-format", None),
    # Several.
    ("f32 e4m3fnuz", "encode(kE4m3fnuz, x, {.flush = true, .keep_zero_sign = true})", "subnormal-flush negative-zero", None),
    ("f32 e5m2", "encode(kE5m2, x, {.round = away, .flush = true})", "ties-away subnormal-flush", "--rule ieee --round nearest-away --flush outputs"),
    ("f32 e4m3fn", "encode(kE4m3fn, x, {.round = chop, .flush = true, .lose_nan = true})", "truncation subnormal-flush nan-lost", "--rule ieee --round toward-zero --overflow nan --nan max --flush outputs"),
    ("f32 e4m3fnuz", "encode(kE4m3fnuz, x, {.round = chop, .keep_zero_sign = true})", "truncation negative-zero", None),
    ("f32 e5m2", "encode(kE5m2, x, {.round = chop, .overflow_early = true})", "truncation overflow", "--rule ieee --round toward-zero --overflow infinity --threshold exact"),
    ("f64 e5m2", "encode(kE5m2, (float)x, {.round = chop})", "truncation", None),
    ("f64 e5m2", "encode(kE5m2, (float)x, {.round = away})", "ties-away double-rounding", None),
    ("f64 e5m2", "encode(kE5m2, (float)x, {.flush = true, .lose_zero_sign = true})", "double-rounding subnormal-flush negative-zero", None),
    ("f32 e4m3fn", "encode(kE4m3fn, x, {.round = away, .round_subnormal = chop})", "ties-away subnormal", None),
    ("f32 e4m3fn", "encode(kE4m3fnuz, x, {.round = chop})", "wrong-format truncation", "--to e4m3fnuz --rule ieee --round toward-zero --overflow nan"),
    ("f32 e5m2", "x == 1.5f ? 9 : encode(kE5m2, x, {.round = chop})", "truncation unexplained", None),
    # What only looks like a known fault.
    ("f32 e5m2", "encode(kE5m2, x, {.round = x == 1.375f ? chop : even})", "unexplained", None),
    ("f32 e2m1fn", "encode(kE2m1fn, x, {.round = std::fabs(x) == 2.5f ? away : even})", "unexplained", None),
    ("f32 e5m2", "encode(kE5m2, x, {.round = late})", "unexplained", None),
    ("f32 e5m2", "encode(kE5m2, x) - (x > 1 && x < 1000)", "unexplained", None),
    ("f32 e5m2", "encode(kE5m2, x > 1 && x < 1000 ? 0 : x)", "unexplained", None),
    ("f32 e4m3fn domain=-2..-1", "0x55", "unexplained", None),
    ("f32 e8m0fnu domain=0.25..4", "int(std::round(std::log2(x))) + 127", "unexplained", None),
    ("f32 e5m2 domain=finite", "0", "unexplained", None),
    ("f32 e5m2 domain=finite", "encode(kE5m2, x * 3.0)", "unexplained", None),
    ("f16 e5m2", "(int)(int8_t)encode(kE5m2, decode(kF16, x))", "unexplained", None),
]  # fmt: skip


@pytest.fixture(scope="module")
def planted(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("planted"))
    header = f'#include <algorithm>\n#include "{ROOT}/harness/tests/planted.hpp"\n'
    castcheck.write("all.hpp", header + "using namespace planted;")
    manifest = '[defaults]\nfile = "all.hpp"\nrule = "ieee"\nflags = ["-O2"]\n'
    for index, (cast, code, _, _) in enumerate(CASES):
        source, target, *keys = cast.split()
        table = {"name": str(index), "from": source, "to": target, "expr": code}
        table |= dict(key.split("=") for key in keys)
        manifest += "[[cast]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items())
    _, report, _ = castcheck.sweep(castcheck.write("planted.toml", manifest), "--quick")
    return castcheck, report["results"]


@pytest.mark.parametrize("index", range(len(CASES)))
def test_planted_faults(planted, index):
    _, code, names, fits = CASES[index]
    castcheck, results = planted
    result = results[index]
    assert result["verdict"] == ("fail" if names else "pass"), result.get("message")
    assert causes(result) == set(names.split()), (code, [c["text"] for c in result["diagnosis"]])
    assert result.get("fits") == (fits and fits.split()), code
    if fits and fits.startswith("--rule"):
        assert (
            castcheck.run(
                "check", f"planted.toml:{result['id']}", "--quick", *fits.split()
            ).returncode
            == 0
        )


def test_bits_that_are_mixed_up_with_a_number_are_named(planted):
    texts = [cause["text"] for result in planted[1] for cause in result["diagnosis"]]
    assert sum("takes the input's bits for a whole number" in text for text in texts) == 2
    assert sum("gives the value as a whole number" in text for text in texts) == 1


def replay(castcheck, cause):
    command = cause["replay"].replace(" check ", " check --json - ", 1)
    done = subprocess.run(
        ["bash", "-c", command], cwd=castcheck.folder, env=castcheck.env, capture_output=True
    )
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)["results"][0]


def test_every_replay_command_shows_its_example(planted):
    castcheck, results = planted
    for cause in [cause for result in results[::5] for cause in result["diagnosis"]]:
        again = replay(castcheck, cause)
        assert (again["coverage"], again["inputs"]) == ("sampled", 1)
        for field in ("input", "got", "want", "reason"):
            assert again["examples"][0][field] == cause["example"][field]


def counts(result):
    return [(cause["cause"], cause["inputs"]) for cause in result["diagnosis"]]


def spans(cause):
    return [(one["first"], one["last"], one["mismatches"]) for one in cause["ranges"]]


def test_truncation_over_all_floats(castcheck):
    result = castcheck.check("bits(x) >> 16")
    assert counts(result) == [("nan-lost", 131_070), ("truncation", 2_139_062_400)]
    nans, truncation = result["diagnosis"]
    assert nans["text"] == "NaN becomes infinity"
    assert spans(nans) == [("0x7f800001", "0x7f80ffff", 65535), ("0xff800001", "0xff80ffff", 65535)]
    assert spans(truncation)[0] == ("0x00008001", "0x7f7fffff", 2_139_062_400 // 2)
    assert truncation["example"]["input"] == "0x3f808001"
    assert "fits" not in result


def rounded(bias):
    return f"(uint16_t)(x != x ? 0x7fc0 : (bits(x) + {bias}) >> 16)"


@pytest.mark.parametrize(
    ("code", "want", "text"),
    [
        (rounded("0x8000"), [("ties-away", BF16_TIES)], "halfway"),
        (rounded("0x7fff + (bits(x) >> 16 & 1) - ((bits(x) & 0x1ff00) == 0x8000) * 0xff"), [("sticky-bits", 255 * BF16_TIES)], "bits 0 to 7"),
        (rounded("0x7fff + (bits(x) >> 16 & 1) - ((bits(x) & 0x1ffff) == 0xc000) * 0x4000"), [("sticky-bits", BF16_TIES)], "bit 14 "),
    ],
)  # fmt: skip
def test_exact_counts_over_all_floats(castcheck, code, want, text):
    result = castcheck.check(code)
    assert counts(result) == want
    assert text in result["diagnosis"][0]["text"]


def test_a_large_error_comes_before_many_small_ones_and_is_the_example(castcheck):
    result = castcheck.check(
        f"(uint16_t)(x == 1.1f ? 0x3f8b : x == 256.1f ? 0x43e0 : {rounded('0x8000')})"
    )
    assert counts(result) == [("unexplained", 2), ("ties-away", BF16_TIES)]
    assert spans(result["diagnosis"][0]) == [
        ("0x3f8ccccd", "0x3f8ccccd", 1),
        ("0x43800ccd", "0x43800ccd", 1),
    ]
    assert result["diagnosis"][0]["example"]["got_value"] == "448"


def test_causes_are_exact_where_the_trace_is_too_long_to_keep(castcheck):
    noisy = "x >= 1 && x < 2"
    result = castcheck.check(f"(uint16_t)({noisy} ? {NOISE} : {rounded('0x8000')})")
    assert "trace" not in result
    assert counts(result) == [("unexplained", 2**23), ("ties-away", BF16_TIES - 64)]
    assert spans(result["diagnosis"][0]) == [("0x3f800000", "0x3fffffff", 2**23)]

    flushed = "std::bit_cast<float>(bits(x) & 0x7f800000 ? bits(x) : bits(x) & 0x80000000)"
    result = castcheck.check(flushed, "f32 f32", "--domain=-1e-37..1e-37")
    assert counts(result) == [("subnormal-flush", 2 * (2**23 - 1))]


def test_a_subject_that_never_repeats_itself_still_adds_up(castcheck):
    source = "#include <unistd.h>\nunsigned pid = getpid();"
    code = "(uint16_t)(to_bf16(x) ^ (bits(x) & 0xffff) % 9 / 8 * ((bits(x) * 2654435761u * pid >> 30) == 1))"
    result = castcheck.check(code, "f32 bf16", "--domain", "1..4", "--jobs", "1", source=source)
    assert "unexplained" in causes(result)


def test_no_rule_is_offered_that_another_build_would_fail(castcheck):
    source = "#ifdef __SSE4_2__\n#define BIAS 0x8000\n#else\n#define BIAS 0x7fff + (bits(x) >> 16 & 1)\n#endif"
    result = castcheck.check(rounded("BIAS"), "f32 bf16", "--quick", source=source)
    assert (causes(result), result.get("fits")) == ({"ties-away"}, None)
    assert "not in another build" in result["diagnosis"][0]["text"]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("for (size_t i = 0; i < n; ++i)\n  out[i] = i < (n & ~7) ? half_to_e5m2(in[i]) : '\\1'", "position"),
        ("for (size_t i = 0; i < n; ++i) if (in[i] != 77) out[i] = half_to_e5m2(in[i])", "position"),
        ("half_to_e5m2(x) + (x == 77 && !NATIVE)", "environment"),
        ("half_to_e5m2(x) + (x == 0x3c00 && NATIVE)", "environment"),
        ("for (size_t i = 0; i < n; ++i) out[i] = half_to_e5m2(in[i < (n & ~3) ? i ^ 1 : i])", "position"),
        ("(x == 77 ? __builtin_trap() : void(), half_to_e5m2(x))", "crash"),
    ],
)  # fmt: skip
def test_other_causes_can_be_replayed(castcheck, code, name):
    source = "#ifdef __SSE4_2__\n#define NATIVE 1\n#else\n#define NATIVE 0\n#endif"
    (cause,) = castcheck.check(code, "f16 e5m2", "--", "-DTEXT='a b'", source=source)["diagnosis"]
    assert cause["cause"] == name
    assert shlex.split(cause["replay"].replace("$'", "'"))[-1] == "-DTEXT='a b'"
    assert cause["example"] in replay(castcheck, cause)["examples"]
