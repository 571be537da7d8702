"""Integers and bool, checked casts, bit casts and scales. The casts share one project and one run."""

# ruff: noqa: E501 (a table reads best with one case in a line)

import json
import platform
import subprocess

import pytest
from driver import BUILD, CONVERTERS, ROOT, Castcheck, causes, example_inputs, read_report

HELPERS = """
#include <math.h>
#include <bit>
#include <stdexcept>
inline float widen(uint16_t h) { return std::bit_cast<float>(uint32_t(h) << 16); }
template <class T> T refuse() { throw std::range_error("refused"); }
inline int8_t narrow(int x) { return x < -128 || x > 127 ? refuse<int8_t>() : x; }
inline int8_t clamped(float x) { return x != x ? 0 : x < -128 ? -128 : x > 127 ? 127 : (int8_t)x; }
// Lane 3 goes unchecked.
inline void narrow_all(const int16_t* in, int8_t* out, size_t n) {
  for (size_t i = 0; i < n; ++i) out[i] = i % 8 == 3 ? in[i] : narrow(in[i]);
}
"""
DENSE = {"domain": "8.3e6..1e7"}
OPEN = {"domain": "2.1e9..2.2e9"}
LOW = {"domain": "-300..300"}
MILLIONS = {"domain": "4e6..1e7"}
ABOVE_FLOATS = {"domain": "4e7..4.5e7"}  # Too many steps to keep.
THROUGH_FLOAT = "(int64_t)(float)x + (x == 41234564) * 1000"
SPOILED = "(int32_t)x + (bits(x) % 0x10001 == 5)"

# The formats, the code, further keys, and each cause with its count if that is known.
CASTS = {
    "truncates": ("f32 i32", "(int32_t)x", DENSE, {}),
    "from_double": ("f64 u64", "(uint64_t)x", {}, {}),
    "saturates": ("bf16 i8", "clamped(widen(x))", {"rule": "saturate", "nan": "zero"}, {}),
    "in_a_float": ("bf16 i16", "truncf(widen(x))", {}, {}),
    "wraps": ("i32 u8", "x & 255", MILLIONS, {}),
    "to_bool": ("bf16 bool", "widen(x) != 0", {}, {}),
    "from_bool": ("bool bf16", "x ? 0x3f80 : 0", {}, {}),
    "bools": ("i8 bool", "while (n--) *out++ = *in++", {}, {}),
    "quantizes": ("bf16 i8", "clamped(rintf(widen(x) * 16))", {"rule": "saturate", "round": "nearest-even", "scale": "16"}, {}),
    "checked": ("i16 i8", "narrow(x)", {"rule": "checked", **LOW}, {}),
    "lossless": ("i16 bf16", "widen(to_bf16(x)) == x ? to_bf16(x) : refuse<uint16_t>()", {"refuse": "inexact", **LOW}, {}),
    "bit_cast": ("f32 i32", "std::bit_cast<int32_t>(x)", {"rule": "bits", "domain": "1..2"}, {}),
    "through_float": ("i64 bf16", "to_bf16((float)x)", {}, {"double-rounding": None}),
    "through_double": ("u64 f32", "(float)(double)x", {}, {"double-rounding": None}),
    "integers_through_float": ("i32 i64", "(int64_t)(float)x", {"quick": True}, {"double-rounding": None}),
    "drops_bits": ("i16 bf16", "bits(x) >> 16", {}, {"truncation": None}),
    "nearest": ("bf16 i32", "lrintf(widen(x))", {}, {"rounding-mode": None}),
    "by_value": ("i8 i8", "(uint8_t)x", {}, {"unexplained": 128}),
    "unsigned_source": ("i8 bf16", "to_bf16((uint8_t)x)", {}, {"wrong-format": 128}),
    "wraps_unasked": ("i32 i8", "(int8_t)x", {"rule": "saturate", **MILLIONS}, {"overflow": 6_000_001 - len(range(4_000_127, 10_000_001, 256))}),
    "saturates_unasked": ("i16 i8", "clamped(x)", {}, {"overflow": 65_026}),
    "nan_is_zero": ("bf16 i8", "clamped(widen(x))", {"rule": "saturate", "nan": "max"}, {"nan-lost": 254}),
    "bool_through_int": ("bf16 bool", "truncf(widen(x)) != 0", {}, {"truncation": 2 * 0x3F7F}),
    "bool_of_bits": ("bf16 bool", "x != 0", {}, {"negative-zero": 1}),
    "one_slips": ("i16 i8", "x == 128 ? -128 : narrow(x)", {"rule": "checked", **LOW}, {"overflow": 1}),
    "one_too_many": ("i16 i8", "narrow(x == -128 ? 999 : x)", {"rule": "checked", **LOW}, {"overflow": 1}),
    "never_throws": ("i16 i8", "(int8_t)x", {"rule": "checked"}, {"overflow": 65_280}),
    "unchecked_lane": ("i16 i8", "narrow_all(in, out, n)", {"rule": "checked", **LOW}, {"position": None}),
    "unasked_throw": ("i16 i8", "narrow(x)", {}, {"crash": 1}),
    "quiets": ("f32 u32", "bits(x) | (x != x) << 22", {"rule": "bits", "quick": True}, {"nan-lost": None}),
    "reinterprets": ("e4m3fn e4m3fnuz", "x", {"scale": "1/2"}, {"nan-lost": 2, "negative-zero": 1}),
    "dense": ("f32 i32", SPOILED, DENSE, None),
    "repeating": ("i32 i64", THROUGH_FLOAT, ABOVE_FLOATS, None),
    "repeating_one_by_one": ("i32 i64", f"(double)({THROUGH_FLOAT})", ABOVE_FLOATS, None),
    "one_by_one": ("f32 i32", f"(double)({SPOILED})", DENSE, None),
    "unrounded": ("f32 bf16", "x", {"domain": "1..5"}, {"wrong-format": 9 * 2**21 - 288}),
    "clamped_early": ("i32 i32", "x > 32767 ? 32767 : x", {"domain": "0..2e7"}, {"unexplained": 20_000_000 - 32767}),
    "open_dense": ("f32 i32", "(int32_t)(int64_t)x", OPEN, {}),
    "open_one_by_one": ("f32 i32", "(double)(int32_t)(int64_t)x", OPEN, {}),
}  # fmt: skip


def project_text(names):
    text = '[defaults]\nfile = "mine.hpp"\n'
    for name in names:
        cast, code, keys, _ = CASTS[name]
        source, target = cast.split()
        keys = {"name": name, "from": source, "to": target, "array" if "out" in code else "expr": code} | keys  # fmt: skip
        text += "[[cast]]\n" + "".join(f"{key} = {json.dumps(one)}\n" for key, one in keys.items())
    return text


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("integers"))
    castcheck.write("mine.hpp", CONVERTERS + HELPERS)
    castcheck.write("castcheck.toml", project_text(CASTS))
    done = castcheck.run("gate", "--record", "whole.json")
    assert done.returncode == 0, done.stderr
    return castcheck


def results_in(path):
    return {result["subject"]: result for result in read_report(path.read_text())["results"]}


@pytest.fixture(scope="module")
def results(project):
    return results_in(project.folder / "whole.json")


@pytest.mark.parametrize("name", [name for name, cast in CASTS.items() if cast[3] is not None])
def test_each_cast_gets_its_verdict_and_causes(results, name):
    result, expected = results[name], CASTS[name][3]
    assert result["verdict"] == ("fail" if expected else "pass"), result.get("message")
    found = {
        one["cause"]: expected.get(one["cause"]) and one["inputs"] for one in result["diagnosis"]
    }
    assert found == expected


def test_a_long_to_bf16_through_float_is_named(results):
    result = results["through_float"]
    (cause,) = result["diagnosis"]
    example = [cause["example"][field] for field in ("input_value", "got", "want")]
    assert example == ["16842753", "0x4b80", "0x4b81"]
    assert (cause["text"], result["coverage"]) == ("rounds twice: first to f32", "directed")


def test_a_plain_reinterpretation_as_fnuz_fails_on_three_codes(results):
    assert sorted(example_inputs(results["reinterprets"])) == ["0x7f", "0x80", "0xff"]


def test_what_is_open_is_reported_and_a_fitting_rule_is_named(results):
    choices = {one["freedom"]: one for one in results["in_a_float"]["choices"]}
    assert set(choices) == {"nan-without-nan", "above-range", "below-range"}
    assert choices["above-range"]["inputs"] == 0x7F80 - 0x4700 + 1
    assert results["nearest"]["fits"] == ["--rule", "c++", "--round", "nearest-even"]
    assert results["saturates_unasked"]["fits"] == ["--rule", "saturate"]


def test_calls_that_repeat_are_diagnosed_as_input_by_input(results):
    """Results in a double are each examined."""
    repeating, one_by_one = (
        [cause | {"replay": ""} for cause in results[name]["diagnosis"]]
        for name in ("repeating", "repeating_one_by_one")
    )
    assert repeating == one_by_one
    counts = {cause["cause"]: cause["inputs"] for cause in repeating}
    assert counts == {"double-rounding": 3_750_000, "unexplained": 1}


def test_dense_results_are_judged_alike_in_an_integer_and_in_a_double(results):
    assert results["dense"]["verdict"] == "fail"
    for field in ("classes", "digest", "examples", "choices"):
        assert results["dense"][field] == results["one_by_one"][field], field
        assert results["open_dense"][field] == results["open_one_by_one"][field], field


def test_shards_merge_and_the_gate_and_the_page_take_the_report(project, results):
    for index in (1, 2):
        assert (
            project.run("gate", "--shard", f"{index}/2", "--record", f"{index}.json").returncode
            == 0
        )
    assert project.run("merge", "1.json", "2.json", "--out", "merged").returncode == 1
    for name, merged in results_in(project.folder / "merged/report.json").items():
        for field in ("classes", "digest", "choices", "examples"):
            assert merged[field] == results[name][field], (name, field)
        assert causes(merged) == causes(results[name])
    page = (project.folder / "merged/report.html").read_text()
    assert "16842753" in page
    assert "nan%" not in page


def test_the_gate_keeps_refusals_and_scales(castcheck):
    header = castcheck.write("mine.hpp", CONVERTERS + HELPERS)
    castcheck.write("castcheck.toml", project_text(["one_slips", "reinterprets"]))
    assert castcheck.run("gate", "--update").returncode == 0
    assert castcheck.run("gate").returncode == 0
    header.write_text(header.read_text().replace("x > 127 ? refuse", "x > 129 ? refuse"))
    assert castcheck.run("gate").returncode == 1


def test_diff_shows_where_one_refuses(project):
    done = project.run(
        "diff", "whole.json:checked/i16-i8", "whole.json:one_slips/i16-i8", "--json", "-"
    )
    (comparison,) = json.loads(done.stdout)["comparisons"]
    assert comparison["ranges"] == [
        {"first": "0x0080", "last": "0x0080", "inputs": 1, "a": "refused", "b": "0x80"}
    ]


def test_the_tests_to_paste_fail_for_their_causes(project, results):
    names = [
        "through_float",
        "by_value",
        "nearest",
        "bool_of_bits",
        "one_slips",
        "one_too_many",
        "quiets",
    ]
    tests = "".join(results[name]["regression_test"] for name in names)
    project.write("pasted.cpp", f'#include <gtest/gtest.h>\n#include "mine.hpp"\n{tests}')
    build = ["c++", "-std=c++20", "pasted.cpp", "-lgtest", "-lgtest_main", "-o", "pasted"]
    subprocess.run(build, cwd=project.folder, check=True)
    done = subprocess.run(["./pasted"], cwd=project.folder, capture_output=True, text=True)
    assert f"{len(names)} FAILED TESTS" in done.stdout
    assert "Which is: 19329" in done.stdout  # 0x4b81


def test_a_checked_cast_from_32_bits_is_directed_unless_full(castcheck):
    options = ["--rule", "checked", "--domain", "-200..2000"]
    for more, coverage in (([], "directed"), (["--full"], "exhaustive")):
        result = castcheck.check("narrow(x)", "int32 torch.int8", *options, *more, source=HELPERS)
        assert (result["verdict"], result["coverage"]) == ("pass", coverage)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs x86's instruction")
def test_x86s_rule_is_what_its_instruction_does_from_c(castcheck):
    file = castcheck.write("x86.c", "#include <xmmintrin.h>\n")
    for rule, verdict in (("x86", "pass"), ("arm", "fail")):
        code = "_mm_cvttss_si32(_mm_set_ss(x))"
        result = castcheck.check(code, "f32 i32", "--quick", "--rule", rule, file=file)
        assert result["verdict"] == verdict


def test_the_gpu_gives_the_cpus_results(castcheck):
    castcheck.env["HIPCXX"] = str(ROOT / "gpu/emulation/hipcc")
    casts = [("(int8_t)x + (x == -7)", "i16 i8"), (SPOILED, "f32 i32", "--domain=8.3e6..9e6")]  # fmt: skip
    for cast in casts:
        device, host = (castcheck.check(*cast, "--device", name) for name in ("gpu", "cpu"))
        assert device["verdict"] == "fail"
        assert [device[field] == host[field] for field in ("classes", "digest")] == [True, True]


def test_explain_tells_all_integers_apart(castcheck):
    done = castcheck.run("explain", "9007199254740993", "--from", "long", "--to", "double", "eigen", "--json", "-")  # fmt: skip
    explanation = json.loads(done.stdout)
    assert [explanation[side]["value"] for side in ("below", "input", "above")] == [
        str(2**53 + step) for step in range(3)
    ]


@pytest.mark.parametrize(
    ("cast", "options", "reason"),
    [
        ("f32 i16", "--rule bits", "the formats differ in size"),
        ("f16 bf16", "--rule bits --scale 2", "no other part applies"),
        ("f32 bool", "--rule saturate", "every input but zero is true"),
        ("f32 f16", "--rule wrap", "says nothing of this target"),
        ("f32 f16", "--overflow wrap", "only an integer target wraps"),
        ("i64 i32", "--rule x86", "says nothing of this source"),
        ("f32 i32", "--overflow infinity", "the target has no infinity"),
        ("f32 i8", "--scale 3", "must be a power of two"),
        ("i8 f32", "--input 128", "write an integer from -128 to 127"),
    ],
)
def test_a_rule_that_makes_no_sense_for_the_types_is_refused(castcheck, cast, options, reason):
    assert reason in castcheck.refusal(*castcheck.arguments("x", cast, *options.split()))


@pytest.mark.parametrize(("folder", "slips"), [(BUILD / "c10-2.10", True), (BUILD, False)])
def test_checked_convert_lets_two_to_the_63_through_until_it_was_fixed(castcheck, folder, slips):
    castcheck.env["CASTCHECK_PATH"] = str(folder)
    _, _, results = castcheck.sweep("c10_convert", "--from", "f64", "--to", "i64")
    checked = results["c10_convert/f64-i64-checked"]
    assert example_inputs(checked) == (["0x43e0000000000000"] if slips else [])
    assert (checked["mismatches"], checked["inputs"] > 0) == (int(slips), True)
    assert results["c10_convert/f64-i64"]["verdict"] == "pass"


@pytest.mark.parametrize(
    ("body", "wrong"),
    [("x < -128 || x > 128 ? throw 1 : x", "0x0080"), ("narrow(x) + (x == -127)", "0xff81")],
)
def test_a_checked_arrays_vector_body_is_judged_beside_refused_inputs(castcheck, body, wrong):
    source = f"""
        inline int8_t narrow(int16_t x) {{ return x < -128 || x > 127 ? throw 1 : x; }}
        inline void narrow(const int16_t* in, int8_t* out, size_t n) {{
          for (size_t i = 0; i < n; ++i) {{
            const int16_t x = in[i];
            out[i] = i < n / 8 * 8 ? ({body}) : narrow(x);
          }}
        }}"""
    options = ("--rule", "checked", "--domain=-2000..2000", "--", "-O1")
    result = castcheck.check("narrow(in, out, n)", "i16 i8", *options, source=source)
    assert {example["input"] for example in result["examples"]} == {wrong}


def test_a_bit_cast_may_return_either_signedness(castcheck):
    assert castcheck.check("x", "f16 i16", "--rule", "bits", "--", "-O1")["verdict"] == "pass"


def test_a_detour_that_would_overflow_explains_nothing(castcheck):
    result = castcheck.check("0", "f32 i32", "--domain", "1e5..1.01e5", "--", "-O1")
    assert causes(result) == {"unexplained"}
