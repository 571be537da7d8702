"""`sweep` and `list` on the real libraries. The counts come from a brute-force reference."""

import fnmatch
import re

import pytest
from driver import ALL_FLOATS, BUILD, CONVERTERS, ROOT, Castcheck, causes, cpu_has

OLD_C10 = BUILD / "c10-2.10"
NARROW_C10 = ["f16", "bf16", "e5m2", "e4m3fn", "e4m3fnuz", "e5m2fnuz"]
# python_libraries_test.py has the others. No package that scripts/setup can reach has MIGraphX, and
# libraries_test.py checks one that is there.
INSTALLED = {
    path.stem
    for path in (ROOT / "harness/subjects").glob("*.toml")
    if "\nmodule = " not in path.read_text()
} - {"migraphx"}
# The findings are those of these versions. Another release of Debian has others.
DEBIANS = {"glm": "0.9.9.8", "highway": "1.0.3", "opencv": "4.6.0", "simde": "0.7.4"}
NEED_AVX512_BF16 = {"x86/f32-bf16-avx512", "clang/f32-bf16", "hip/f32-bf16"}
NEED_AVX512_BF16 |= {"hip/f32-bf16-x2-lane0", "hip/f32-bf16-x2-lane1"}
# Whether their undefined shift shows depends on what the compiler inlines.
UNSTEADY = {"hip/f16-e4m3fnuz-satfinite", "hip/f16-e5m2fnuz-satfinite"}


@pytest.fixture(scope="module")
def survey(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("survey"))
    castcheck.env["CASTCHECK_PATH"] = f"{BUILD}:{BUILD}/hip-6.2"
    return castcheck.sweep("--device", "cpu")


def counts(result):
    assert result["inputs"] == ALL_FLOATS
    return result["rule"], result["mismatches"]


def expand(pattern):
    """As a shell expands braces."""
    braces = re.search(r"\{(.*?)\}", pattern)
    if not braces:
        return [pattern]
    return [
        one for part in braces[1].split(",") for one in expand(pattern.replace(braces[0], part, 1))
    ]


def documented_findings(results):
    """The cell of counts in docs/findings.md, for each of these casts that has a row."""
    page = (ROOT / "docs/findings.md").read_text()
    subjects = {result["subject"] for result in results.values()}
    cells = {}
    for pattern, cell in re.findall(r"^\| `(\w+/.+?)` \|(.*?)\|", page, re.MULTILINE):
        if pattern.split("/")[0] not in subjects:
            continue
        for one in expand(pattern):
            matches = fnmatch.filter(results, one)
            assert matches, f"there is no cast {one}"
            cells |= dict.fromkeys(matches, cell)
    return cells


def test_every_library_is_found_and_checked(survey):
    summary, report, results = survey
    assert {library["name"] for library in report["libraries"] if library["found"]} >= INSTALLED
    assert {r["subject"] for r in results.values() if r["verdict"] == "pass"} >= INSTALLED - {
        "x86",
        "ptx",
    }
    assert [r["message"] for r in results.values() if r["verdict"] == "error"] == []
    versions = {"c10": "2.14.1", "cuda": "13.0", "cutlass": "4.2.0", "hip": "6.2"}
    assert {name: results[f"{name}/f32-f16"]["version"] for name in versions} == versions
    assert len(summary.splitlines()) <= 40


def test_the_only_deviations_are_the_documented_ones(survey):
    results = {
        name: r
        for name, r in survey[2].items()
        if r["subject"] in INSTALLED and r["version"] == DEBIANS.get(r["subject"], r["version"])
    }
    documented = documented_findings(results)
    expected = set(documented) - (set() if cpu_has("avx512_bf16") else NEED_AVX512_BF16)
    expected -= {name for name in UNSTEADY if results[name]["verdict"] == "pass"}
    assert {name for name, r in results.items() if r["verdict"] == "fail"} == expected
    for name in expected:
        result = results[name]
        # Highway's fault is in the build that gets only the directed inputs.
        if result["coverage"] == "exhaustive" and name != "highway/f32-f16":
            assert f"{result['mismatches']:,}" in re.findall(r"\d+(?:,\d+)*", documented[name]), (
                name
            )
        if result["subject"] == "llvm":
            assert result["mismatches"] == result["classes"]["infinity"]["mismatches"], name


def test_a_double_is_rounded_once_or_else_through_float(survey, castcheck):
    for code, names in {
        "(_Float16)x": ["clang", "compiler", "cuda", "hip", "llvm"],
        "(_Float16)(float)x": ["c10", "cutlass", "eigen", "opencv"],
    }.items():
        digest = castcheck.check(code, "f64 f16")["digest"]
        assert [name for name in names if survey[2][f"{name}/f64-f16"]["digest"] != digest] == []


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("c10/f32-e4m3fn", "saturate"),
        ("eigen/f32-f16", "ieee"),
        ("eigen/f32-bf16", "ieee"),
        ("cuda/f32-e4m3fn-satfinite", "saturate"),
        ("cuda/f32-e5m2-satfinite", "saturate"),
        ("cuda/f32-e2m1fn", "saturate"),
    ],
)
def test_conforming_casts(survey, name, rule):
    assert counts(survey[2][name]) == (rule, 0)


@pytest.mark.skipif(not cpu_has("avx512_bf16"), reason="this CPU lacks AVX512-BF16")
def test_the_x86_instruction_flushes_subnormals(survey):
    result = survey[2]["x86/f32-bf16-avx512"]
    assert counts(result) == ("ieee", 16_711_678)
    assert result["classes"]["subnormal"]["mismatches"] == 16_711_678


def test_c10_misrounds_the_least_e8m0_binade(survey):
    """Every source value strictly between 2^-127 and 1.5 * 2^-127."""
    assert survey[2]["c10/f32-e8m0fnu"]["mismatches"] == 2**21 - 1
    assert survey[2]["c10/bf16-e8m0fnu"]["mismatches"] == 2**5 - 1


def test_c10_rounds_both_parts_of_a_complex_double_twice(survey):
    result = survey[2]["c10/complex128-complex32"]
    assert causes(result) == {"double-rounding"}
    # Each part is swept beside eight special values.
    assert result["mismatches"] == 2 * 8 * survey[2]["c10/f64-f16"]["mismatches"]
    assert survey[2]["c10/complex128-f32-checked"]["verdict"] == "pass"


def test_right_libraries_have_one_digest(survey):
    names = ["c10", "eigen", "imath", "fp16", "cuda", "compiler", "cutlass", "hip", "opencv"]
    assert len({survey[2][f"{name}/f32-f16"]["digest"] for name in names}) == 1


def test_slow_casts_get_directed_inputs_and_say_so(survey):
    summary, _, results = survey
    assert results["llvm/f32-e4m3fn"]["coverage"] == "directed"
    assert results["llvm/f16-e4m3fn"]["coverage"] == "exhaustive"
    assert "marked slow; --full runs every input" in summary


def test_c10_before_it_saturated(castcheck):
    include = OLD_C10 / "include"
    _, _, results = castcheck.sweep("C10", "--from", "float32", "--", f"-I{include}")
    assert results["c10/f32-f16"]["version"] == "2.10.0"
    for target in NARROW_C10:
        assert counts(results[f"c10/f32-{target}"]) == ("ieee", 0)
    options = ["--rule", "saturate", "--", f"-I{include}"]
    header = include / "c10/util/Float8_e4m3fn.h"
    result = castcheck.check("c10::Float8_e4m3fn(x)", "f32 e4m3fn", *options, file=header)
    assert counts(result) == ("saturate", 1_999_634_432)


MANIFEST = """
[defaults]
file = "mine.hpp"
from = "f16"
to = "e5m2"
[[cast]]
name = "crashes"
expr = "(x == 7 ? __builtin_trap() : void(), half_to_e5m2(x))"
[[cast]]
name = "broken"
expr = "typo(x)"
[[cast]]
name = "elsewhere"
expr = "typo(x)"
when = "defined(NEVER)"
[[cast]]
from = "f32"
to = "bf16"
expr = "bits(x) == 0x3f9d70a4 ? 0 : to_bf16(x)"
slow = true
"""


def test_one_casts_trouble_does_not_stop_the_others(castcheck):
    castcheck.write("in here/mine.hpp", CONVERTERS)
    manifest = castcheck.write("in here/mine.toml", MANIFEST)
    _, _, results = castcheck.sweep(manifest)
    assert [r["verdict"] for r in results.values()] == ["fail", "error", "skipped", "pass"]
    assert causes(results["mine/f16-e5m2-crashes"]) == {"crash"}
    _, _, results = castcheck.sweep(manifest, "--full", "--to", "bf16")
    assert [counts(result) for result in results.values()] == [("ieee", 1)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("slow =", "slwo =", "mine.toml:20: unknown key 'slwo'"),
        ("slow = true", 'slow = "yes"', "mine.toml:20: 'slow' must be true or false"),
        ('"bf16"', '"fp8"', "mine.toml:18: to: 'fp8' is ambiguous"),
        ('"broken"', '"crashes"', "defined twice"),
        ('"broken"', '"broken', "mine.toml:10: "),
        ("typo(x)", "$to(x)", "$to needs 'e5m2' in `types`"),
        ("[defaults]", "a." * 50000 + "a = 1", "dots"),
    ],
    ids=range(7),
)
def test_bad_manifests(castcheck, old, new, cause):
    assert cause in castcheck.refusal(
        "sweep", castcheck.write("mine.toml", MANIFEST.replace(old, new))
    )


def test_nothing_to_check(castcheck):
    assert "choose from c10, c10_convert, clang" in castcheck.refusal("sweep", "torchh")
    assert "nothing is selected" in castcheck.refusal("sweep", "eigen", "--to", "e2m1fn")
    absent = '[library]\nheader = "absent.h"\nget = "ask nicely"\n' + MANIFEST
    assert "To get it: ask nicely" in castcheck.refusal("sweep", castcheck.write("a.toml", absent))


def test_list(castcheck):
    castcheck.env["CASTCHECK_PATH"] = str(OLD_C10)
    shown = castcheck.run("list").stdout
    for text in ("e4m3b11fnuz", "saturate-finite", "toward-zero", f"2.10.0  {OLD_C10}/include"):
        assert text in shown


def test_paths_in_a_manifests_flags_are_relative_to_it(castcheck):
    castcheck.write("include/mine.hpp", "#define half_to_e5m2(x) 0")
    castcheck.write("project/include/mine.hpp", CONVERTERS)
    manifest = """[[cast]]
    headers = "mine.hpp"
    flags = ["-Iinclude"]
    from = "f16"
    to = "e5m2"
    expr = "half_to_e5m2(x)"
    """
    _, _, results = castcheck.sweep(castcheck.write("project/mine.toml", manifest))
    assert results["mine/f16-e5m2"]["verdict"] == "pass"
