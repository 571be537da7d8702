"""Stochastic rounding: right subjects of each variant, planted faults, and the other commands."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from driver import ALL_FLOATS, Castcheck, causes, read_report

HEADER = Path(__file__).with_name("by_chance.h")
BIAS = {"stochastic-bias"}
NORMAL = "domain=1..2"


def e4m3(whole, random="r", count=2):
    return f"to_e4m3(from_bf16(x), {random}, {count}, {whole})"


# A name, the formats and the keys (N is random-bits), the code, and the causes.
SUBJECTS = [
    ("a", "bf16 e4m3fn N=2", e4m3("floor"), set()),
    ("b", "bf16 e4m3fn N=2", e4m3("round"), set()),
    ("c", "bf16 e4m3fn N=2", e4m3("rint"), set()),
    ("ceiling", "bf16 e4m3fn N=2", e4m3("ceil"), set()),
    ("mirrored", "bf16 e4m3fn N=2", e4m3("floor", "3 - r"), set()),
    ("c-as-c", "bf16 e4m3fn N=2 round=stochastic-c", e4m3("rint"), set()),
    ("b-as-c", "bf16 e4m3fn N=2 round=stochastic-c", e4m3("round"), BIAS),
    ("mirrored-as-a", "bf16 e4m3fn N=2 round=stochastic-a", e4m3("floor", "3 - r"), BIAS),
    ("saturates", "bf16 e4m3fn N=2 rule=ieee", e4m3("floor"), BIAS | {"overflow", "infinity"}),
    ("double", f"f64 e4m3fn N=4 {NORMAL}", "to_e4m3(x, r, 4, rint)", set()),
    (
        "integer",
        "bf16 i8 N=4 domain=-100..100",
        "(int)floor(fabs(from_bf16(x)) + r / 16.0) * (x >> 15 ? -1 : 1)",
        set(),
    ),
    ("eight", f"f32 bf16 N=8 {NORMAL}", "to_bf16(x, r << 8)", set()),
    ("twenty", f"f32 bf16 N=20 round=stochastic-a {NORMAL}", "to_bf16(x, r >> 4)", set()),
    ("word", f"f32 bf16 N=32 {NORMAL}", "to_bf16(x, r & 0xffff)", set()),
    ("word-as-a", f"f32 bf16 N=32 round=stochastic-a {NORMAL}", "to_bf16(x, r >> 16)", set()),
    ("word-low", f"f32 bf16 N=32 {NORMAL}", "to_bf16(x, r >> 17)", BIAS),
    ("low", f"f32 bf16 N=8 {NORMAL}", "to_bf16(x, r)", BIAS),
    ("high", f"f32 bf16 N=8 {NORMAL}", "to_bf16(x, r << 9)", BIAS),
    ("one-value", "f16 e5m2 N=8", "half_to_e5m2(x, r + (x == 0x4567 && r == 0x98))", BIAS),
    ("moves", "f16 e5m2 N=8 domain=1..1", "half_to_e5m2(x, r + 1)", BIAS),
    ("subnormal", "f32 f16 N=13 domain=0..1e-3", "to_half(x, r)", BIAS),
    ("nan", "f16 e5m2 N=8", "uint8_t((x + r) >> 8)", {"nan-lost"}),
    ("zero", "f16 e5m2 N=8", "x == 0x8000 ? 0 : half_to_e5m2(x, r)", {"negative-zero"}),
    (
        "crash",
        "f16 e5m2 N=8",
        "x == 0x4567 && r == 9 ? *(volatile uint8_t*)8 : half_to_e5m2(x, r)",
        {"crash"},
    ),
    ("array", "f16 e5m2 N=8", "to_e5m2s(in, r, out, n, 255, 0)", set()),
    ("tail", "f16 e5m2 N=8", "to_e5m2s(in, r, out, n, 127, 0)", {"environment"}),
    ("unwritten", f"f16 e5m2 N=8 {NORMAL}", "to_e5m2s(in, r, out, n, 255, n > 1)", {"position"}),
    ("overrun", "f16 e5m2 N=8", "to_e5m2s(in, r, out, n, 255, 0); out[n] = 0", {"position"}),
    (
        "lanes",
        "f16 e5m2 N=8",
        "to_e5m2s(in, r, out, n, 255, 0); if (n > 9) out[8] = half_to_e5m2(in[9], r[8])",
        BIAS,
    ),
    ("own", "f16 e5m2", "half_to_e5m2(x, draw() >> 24)", set()),
    ("own-few", f"f16 e5m2 generator-bits=3 {NORMAL}", "half_to_e5m2(x, draw() >> 29 << 5)", set()),
    ("own-fewer", f"f16 e5m2 {NORMAL}", "half_to_e5m2(x, draw() >> 26 << 2)", BIAS),
    ("own-low", f"f16 e5m2 {NORMAL}", "half_to_e5m2(x, draw() >> 25)", BIAS),
    ("own-high", f"f16 e5m2 {NORMAL}", "half_to_e5m2(x, draw() >> 23)", BIAS),
    ("own-nearest", f"f16 e5m2 {NORMAL}", "half_to_e5m2(x, 128)", BIAS),
    ("own-subnormal", "f32 f16 domain=0..1e-3", "to_half(x, draw() >> 19)", BIAS),
]


def manifest(subjects, defaults=f'file = "{HEADER}"\nflags = ["-O2"]'):
    text = f'[defaults]\nround = "stochastic"\n{defaults}\n'
    for name, keys, code, *_ in subjects:
        source, target, *others = keys.replace("N=", "random-bits=").split()
        text += f'[[cast]]\nname = "{name}"\nfrom = "{source}"\nto = "{target}"\n'
        text += f'{"array" if "out," in code else "expr"} = "{code}"\n'
        text += "".join('{} = "{}"\n'.format(*key.split("=")) for key in others)
    return text


@pytest.fixture(scope="module")
def survey(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("survey"))
    castcheck.write("lib.toml", manifest(SUBJECTS))
    _, _, results = castcheck.sweep("lib.toml", "--quick")
    return castcheck, {id.split("-", 2)[2]: result for id, result in results.items()}


@pytest.mark.parametrize(("name", "wanted"), [(one[0], one[3]) for one in SUBJECTS])
def test_right_subjects_pass_and_faults_are_named(survey, name, wanted):
    result = survey[1][name]
    assert (result["verdict"], causes(result)) == ("fail" if wanted else "pass", wanted)


# From bf16 to e4m3fn, four bits are discarded; from f32 to bf16, sixteen.
@pytest.mark.parametrize(
    ("name", "variants", "in_order", "bias"),
    [
        ("a", ["A"], True, -(2**-2 - 2**-4) / 2),
        ("b", ["B"], True, 2**-5),
        ("c", ["C"], True, 0),
        ("b-as-c", ["B"], True, 2**-5),
        ("ceiling", [], True, (2**-2 - 2**-4) / 2),
        ("mirrored", ["A"], False, -(2**-2 - 2**-4) / 2),
        ("eight", ["A"], True, -(2**-8 - 2**-16) / 2),
        ("low", [], True, (255 / 2 - 65535 / 2) / 65536),
        ("array", ["A", "B", "C", "C-odd"], True, 0),
    ],
)
def test_the_variant_is_named_and_the_bias_exact(survey, name, variants, in_order, bias):
    odds = survey[1][name]["stochastic"]
    assert (odds["variants"], odds["in_order"], odds["bias"]) == (variants, in_order, bias)


def test_only_all_pairs_are_exhaustive(survey):
    coverage = {
        name: survey[1][name]["coverage"] for name in ("a", "eight", "double", "word", "own")
    }
    assert list(coverage.values()) == ["exhaustive", "directed", "directed", "sampled", "sampled"]
    own = survey[1]["own"]["stochastic"]
    assert 0 < own["false_alarm"] * 10_000 < 1e-6  # A manifest has at most that many casts.
    assert "bias" not in own


def test_examples_say_what_was_due(survey):
    (one,) = survey[1]["one-value"]["examples"]
    assert (one["input"], one["got"], one["want"]) == ("0x4567", "104/256", "103/256")
    (moves,) = survey[1]["moves"]["examples"]
    assert (moves["input"], moves["got"], moves["want"]) == ("0x3c00, r=0xff", "0x3d", "0x3c")
    assert survey[1]["crash"]["examples"][0]["input"] == "0x4567, r=0x9"
    for name in ("subnormal", "own-subnormal"):
        result = survey[1][name]
        assert result["classes"]["subnormal"]["mismatches"] == result["mismatches"]


def test_a_replay_shows_the_fault(survey):
    castcheck, results = survey
    done = castcheck.run(*shlex.split(results["one-value"]["diagnosis"][0]["replay"])[1:])
    assert done.returncode == 1
    assert "1 of 1 inputs differ" in done.stdout
    assert "want    103/256" in done.stdout


def test_the_page_has_the_bias_of_a_pass(survey):
    page = (survey[0].folder / "the report/report.html").read_text()
    assert "-0.00194549560546875 last places" in page
    assert "draws were counted" in page
    assert "up to 0.02 more can go unseen" in page


def test_shards_merge_to_the_single_run(survey):
    castcheck, results = survey
    for shard in "123":
        castcheck.run(
            "sweep", "lib.toml", "--quick", "--from", "f32", "--shard", f"{shard}/3", "--out", shard
        )
    merged = read_report(castcheck.run("merge", *"123", "--json", "-").stdout)["results"]
    assert len(merged) == sum(one[1].startswith("f32") for one in SUBJECTS)
    for result in merged:
        single = results[result["id"].split("-", 2)[2]]
        steady = ("digest", "coverage", "inputs", "stochastic")
        for key in single if single["parts"]["random-bits"] != "none" else steady:
            assert result[key] == single[key], (result["id"], key)


def test_a_full_run_tries_every_float(castcheck):
    # Neither fault is at a directed input. Each result of the second is a neighbour.
    stray = "to_bf16(x, r) + 2 * (bits(x) == 0x4123abcd)"
    lazy = (
        "to_bf16(x, bits(x) >> 12 == 0x3fabc && (bits(x) + 1 & 0xfff) > 2 && bits(x) % 3 ? 0 : r)"
    )
    subjects = [
        ("stray", "f32 bf16 N=16", stray),
        ("exact", "f32 bf16 N=16 round=stochastic-a domain=8..16", stray),
        ("lazy", f"f32 bf16 N=20 {NORMAL}", lazy.replace(": r", ": r >> 4")),
    ]
    castcheck.write("lib.toml", manifest(subjects, f'file = "{HEADER}"'))
    stray, exact, lazy = castcheck.sweep("lib.toml")[1]["results"]
    assert (stray["inputs"], stray["coverage"]) == (ALL_FLOATS, "directed")
    assert (stray["stochastic"]["every_input"], stray["stochastic"]["bias"]) == (True, 0)
    for result in (stray, exact):
        assert result["mismatches"] == 1
        assert result["examples"][0]["input"].startswith("0x4123abcd")
    assert "0x3fab8001..0x3fabffff" in [one["input"] for one in lazy["examples"]]


def test_the_gate_is_steady_and_sees_changes(castcheck):
    subjects = {
        "own": (f"f16 e5m2 {NORMAL}", "half_to_e5m2(x, draw_anew() >> 24)"),
        "biased": (f"f16 e5m2 {NORMAL}", "half_to_e5m2(x, draw_anew() % 245)"),
        "variant": ("bf16 e4m3fn N=2", e4m3("floor")),
    }
    config = castcheck.write("castcheck.toml", manifest((k, *v) for k, v in subjects.items()))
    assert castcheck.run("gate").returncode == 1
    assert castcheck.run("gate", "--update").returncode == 0
    baseline = (castcheck.folder / "castcheck.baseline.json").read_text()
    assert json.loads(baseline)["casts"]["biased/f16-e5m2"]["mismatches"] > 0
    assert castcheck.run("gate", "--jobs", "3").returncode == 0
    castcheck.run("gate", "--update")
    assert (castcheck.folder / "castcheck.baseline.json").read_text() == baseline

    changed = config.read_text().replace(">> 24", ">> 25").replace("% 245", "% 256")
    config.write_text(changed.replace("floor", "rint"))
    done = castcheck.run("gate")
    assert "The gate fails on 3 of 3" in done.stdout
    assert "It conforms, and the baseline has" in done.stdout
    assert "other values of r round away" in done.stdout


def test_diff_compares_only_what_was_enumerated(survey):
    def diff(a, b):
        return survey[0].run("diff", f"the report:lib/{a}", f"the report:lib/{b}")

    assert diff("bf16-e4m3fn-a", "bf16-e4m3fn-a").returncode == 0
    assert diff("bf16-e4m3fn-a", "bf16-e4m3fn-b").returncode == 1
    assert diff("bf16-e4m3fn-a", "bf16-e4m3fn-mirrored").returncode == 1
    done = diff("f16-e5m2-own", "f16-e5m2-own")
    assert done.returncode == 2
    assert "only counted" in done.stdout + done.stderr


IN_PYTHON = """
import numpy as np

generator = np.random.default_rng(1)  # Each worker's process draws the same numbers.

def narrow(x, noise):
    return np.where(x & 0x7FFF > 0x7C00, 0x7E, (x + noise) >> 8).astype(np.uint8)

def draw(x, count):
    return generator.integers(0, count, x.shape, np.uint16)

def fussy(x, r):
    assert not np.any((x == 0x3C12) & (r == 7))
    return narrow(x, r)
"""


def test_python_subjects(castcheck):
    castcheck.env["CASTCHECK_PYTHON"] = sys.executable
    subjects = [
        ("right", "f16 e5m2 N=4", "narrow(x, r << 4)"),
        ("low", "f16 e5m2 N=4", "narrow(x, r)"),
        ("fussy", f"f16 e5m2 N=8 {NORMAL}", "fussy(x, r)"),
        ("own", "f16 e5m2 domain=1..1.25", "narrow(x, draw(x, 256))"),
        ("own-low", "f16 e5m2 domain=1..1.25", "narrow(x, draw(x, 128))"),
        ("no-r", "f16 e5m2", "narrow(x, r)"),
    ]
    castcheck.write("narrow.py", IN_PYTHON)
    castcheck.write("castcheck.toml", manifest(subjects, 'file = "narrow.py"'))
    report = read_report(castcheck.run("gate", "--json", "-").stdout)
    results = {one["subject"]: one for one in report["results"]}
    assert [causes(one) for one in results.values()] == [set(), BIAS, {"crash"}, set(), BIAS, set()]
    assert (results["right"]["coverage"], results["own"]["verdict"]) == ("exhaustive", "pass")
    odds = results["right"]["stochastic"]
    assert (odds["variants"], odds["bias"]) == (["A"], -(2**-4 - 2**-8) / 2)
    assert results["fussy"]["examples"][0]["input"] == "0x3c12, r=0x7"
    assert "with --random-bits" in results["no-r"]["message"]


CAST = "--expr f(x) --from f32 --to bf16"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"check {CAST} --random-bits 8", "for `round` stochastic"),
        (f"check {CAST} --round stochastic-a", "needs `random-bits`"),
        (f"check {CAST} --round stochastic-d", "stochastic-c-odd"),
        (f"check {CAST} --round stochastic --random-bits 33", "from 1 to 32, not '33'"),
        (f"check {CAST} --round stochastic --random-bits 0", "from 1 to 32, not '0'"),
        (f"check {CAST} --round stochastic --random-bits 8x", "from 1 to 32, not '8x'"),
        (f"check {CAST} --round stochastic --random-bits 8 --generator-bits 8", "not both"),
        (f"check {CAST} --round stochastic --rule x86", "does not round stochastic"),
        (f"check {CAST} --round stochastic --rule checked", "not checked for refusals"),
        (f"check {CAST} --round stochastic --matrix", "one right result"),
        (f"check {CAST} --round stochastic --device gpu", "on the CPU"),
        (f"fuzz {CAST} --round stochastic", "cannot be fuzzed"),
        ("check --expr f(x) --from i32 --to bf16 --round stochastic", "from a floating format"),
        ("check --expr f(x) --from complex64 --to complex32 --round stochastic", "real numbers"),
        ("check --type float --format f32 --round stochastic", "no one right result"),
        ("explain 1.1 --to bf16 --round stochastic", "no one right result"),
        ("check --expr x+r --from f32 --to bf16 --round stochastic", "with --random-bits, `r` is"),
    ],
)
def test_what_cannot_be_checked_is_refused(castcheck, command, message):
    assert message in castcheck.refusal(*command.split())
