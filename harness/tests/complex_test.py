"""Casts from and to complex types, with planted faults."""

import pytest
from driver import Castcheck, causes, read_report

SUBJECT = """
#include <complex>
#include <stdexcept>
using H = _Float16;
struct Half2 { H re, im; };
using Float2 = std::complex<float>;
template <class X> Half2 half2(X x) { return __builtin_bit_cast(Half2, x); }
inline Float2 widen(Half2 z) { return {float(z.re), float(z.im)}; }
inline float real_only(Half2 z, bool looks) {
  if (looks && z.im != 0) throw std::domain_error("imaginary");
  return z.re;
}
"""
CASTS = {
    "right": ("complex32", "complex64", "widen(half2(x))"),
    "drops": ("complex32", "complex64", "Float2(half2(x).re)"),
    "swaps": ("complex32", "complex64", "Float2(half2(x).im, half2(x).re)"),
    "leaks": ("complex32", "f32", "x.im == 0x7c00 ? 0.0f : float(half2(x).re)"),
    "real": ("complex32", "f32", "float(half2(x).re)"),
    "either": ("complex32", "bool", "((x.re | x.im) & 0x7fff) != 0"),
    "first": ("complex32", "bool", "(x.re & 0x7fff) != 0"),
    "flushes": ("complex32", "bool", "((x.re | x.im) & 0x7c00) != 0"),
    "int": ("complex32", "i8", "int(half2(x).re)"),
    "unsigned": ("complex32", "i8", "uint8_t(int(half2(x).re))"),
    "plus": ("f16", "complex64", "Float2(__builtin_bit_cast(H, x))"),
    "minus": ("f16", "complex64", "Float2(__builtin_bit_cast(H, x), -0.0f)"),
    "truncates": ("complex32", "e5m2", "uint8_t(x.re >> 8)"),
    "traps": ("complex32", "f16", "(x.im == 0x1234 ? __builtin_trap() : void(), x.re)"),
    "checks": ("complex32", "f32", "real_only(half2(x), true)"),
    "overlooks": ("complex32", "f32", "real_only(half2(x), false)"),
}
SPECIALS = 8
PAIRS = 2 * SPECIALS * 65536 - SPECIALS**2


@pytest.fixture(scope="module")
def planted(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("complex"))
    castcheck.write("mine.hpp", SUBJECT)
    text = '[defaults]\nfile = "mine.hpp"\nflags = ["-O1", "-std=c++17"]\n'
    for name, (source, target, expr) in CASTS.items():
        text += f'[[cast]]\nname = "{name}"\nfrom = "{source}"\nto = "{target}"\nexpr = "{expr}"\n'
        text += 'refuse = "out-of-range"\n' if "real_only" in expr else ""
        text += 'flush = "inputs"\n' if name == "flushes" else ""
    results = castcheck.sweep(castcheck.write("mine.toml", text))[2]
    return castcheck, {name.split("-")[-1]: result for name, result in results.items()}


def only_cause(result):
    (cause,) = result["diagnosis"]
    return cause


def test_right_casts_pass_and_say_how_far(planted):
    results = planted[1]
    passed = {name for name, r in results.items() if r["verdict"] == "pass"}
    assert passed == {"right", "real", "either", "plus", "checks", "flushes", "int"}
    assert (results["right"]["inputs"], results["right"]["coverage"]) == (PAIRS, "directed")
    assert (results["plus"]["inputs"], results["plus"]["coverage"]) == (65536, "exhaustive")


def test_an_ignored_imaginary_part(planted):
    results = planted[1]
    to_bool = only_cause(results["first"])
    assert to_bool["text"] == "ignores the imaginary part"
    assert to_bool["inputs"] == 2 * (65536 - 2)  # Either zero, beside anything else.
    assert (to_bool["example"]["input"], to_bool["example"]["want"]) == ("0x0000,0x0001", "0x01")
    assert "ignores the imaginary part" in only_cause(results["drops"])["text"]
    assert "should refuse" in only_cause(results["overlooks"])["text"]


def test_one_part_disturbs_the_other(planted):
    results = planted[1]
    assert "the real part is wrong" in only_cause(results["leaks"])["text"]
    assert results["minus"]["mismatches"] == 65536
    assert results["minus"]["examples"][0]["want"] == "0x00000000,0x00000000"
    (crash,) = results["traps"]["examples"]
    assert (crash["input"], crash["got"]) == ("0x0000,0x1234", "crash")


def test_a_fault_of_a_part_has_its_usual_cause(planted):
    result = planted[1]["truncates"]
    assert causes(result) >= {"truncation", "nan-lost"}
    assert "unexplained" not in causes(result)


def test_shards_merge_to_the_whole(planted):
    castcheck, whole = planted
    for index in "12":
        castcheck.run(
            "sweep", castcheck.folder / "mine.toml", "--shard", f"{index}/2", "--out", index
        )
    merged = read_report(castcheck.run("merge", "1", "2", "--json", "-").stdout)["results"]
    assert merged == list(whole.values())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--expr x --from complex64 --to complex128", "the real and the imaginary part"),
        ("--expr x --from complex64 --to f16", "of the target's size"),
        ("--expr x --from complex16 --to f16", "choose from complex32"),
        ("--expr x --from complex64 --to f32 --rule bits", "cannot be those of a real one"),
        ("--expr x --from complex32 --to f32 --rule onnx-24", "onnx"),
        ("--expr x --from complex64 --to f32 --domain finite", "between real numbers"),
        ("--array f(in,out,n) --from complex64 --to f32", "as an expression"),
        ("--expr x --from f32 --to complex64 --device gpu", "on the CPU"),
    ],
)
def test_what_makes_no_sense_is_refused(castcheck, options, cause):
    assert cause in castcheck.refusal("check", *options.split(), "--", "-O0", "-std=c++17")
