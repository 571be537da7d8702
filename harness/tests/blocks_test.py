"""Block quantisers and dequantisers: right ones under each rule, and planted faults."""

import json
import shlex
import subprocess
import sys

import pytest
from driver import ROOT, Castcheck, causes, read_report

HEADER = ROOT / "harness/tests/planted_blocks.hpp"
ELEMENTS = {"mxfp8_e4m3": "E4m3", "mxfp8_e5m2": "E5m2", "mxfp6_e2m3": "E2m3", "mxfp6_e3m2": "E3m2"}
MX_RULES = {
    "floor": "mxfp8_e4m3",
    "ceil": "mxfp6_e2m3",
    "rceil": "mxfp8_e5m2",
    "even": "mxfp6_e3m2",
}


def call(target, rule="Floor", faults="kRight", function="quantise"):
    scale = ", tensor_scale" if target == "nvfp4" else ""
    arguments = f"{ELEMENTS.get(target, 'E2m1')}, Rule::k{rule}, {faults}"
    return f"using namespace planted; {function}<{arguments}>(in, scales, out, n{scale})"


def quantiser(target="mxfp4", rule="Floor", faults="kRight", source="f32", **keys):
    return {"from": source, "to": target, "array": call(target, rule, faults), **keys}


def declared(name, *arguments):
    return quantiser(*arguments) | {"rule": name}


def dequantiser(source="mxfp4", rule="Floor", faults="kRight", **keys):
    return {"from": source, "to": "f32", "array": call(source, rule, faults, "dequantise"), **keys}


def spoiled(cast, statement):
    return cast | {"array": f"{cast['array']}; {statement}"}


def in_halves(cast, size=32):
    """Its elements are repacked before a dequantiser's call, or after a quantiser's."""
    if cast["to"] == "f32":
        return cast | {"array": f"planted::repack<{size}, false>(in, n); {cast['array']}"}
    return spoiled(cast, f"repack<{size}, true>(out, n)")


RIGHT = {
    **{rule: quantiser(target, rule.title()) for rule, target in MX_RULES.items()},
    **{f"{rule}4": quantiser("mxfp4", rule.title()) for rule in MX_RULES},
    "nearest": quantiser("nvfp4", "Nv"),
    "nearest-normal": quantiser("nvfp4", "NvNormal"),
}
OTHERS = {
    "high": quantiser(faults="kSwaps", packing="high-first"),
    "halves": in_halves(quantiser(packing="halves")),
    "decodes-halves": in_halves(dequantiser("nvfp4", "Nv", packing="halves"), 16),
    "bytes": quantiser(faults="kUnpacked", packing="none"),
    "whole": quantiser(faults="kDropsTail", ragged=False),
    "refuses": quantiser(faults="kRefusesTail"),
    "fmax": quantiser(faults="kUsesFmax"),
    "away": quantiser(faults="kTiesAway", round="nearest-away"),
    "bf16": quantiser(source="bf16", faults="kScribbles", quick=False),
    "pads": spoiled(quantiser(), "if (n % 32 == 2) out[n / 2] = 0"),
    "decodes": dequantiser(quick=False),
    "decodes8": dequantiser("mxfp8_e5m2"),
    "decodes-nv": dequantiser("nvfp4", "Nv", quick=False),
}
# Each has exactly one cause.
FAULTS = {
    "log": (
        quantiser(faults="kLogarithm"),
        "block-scale",
        "one too high just below a power of two",
    ),
    "last": (quantiser(faults="kMissesLast"), "position", "misses a maximum at index 31 "),
    "swaps": (quantiser(faults="kSwaps"), "nibble-order", "--packing high-first"),
    "in-halves": (in_halves(quantiser(ragged=False)), "nibble-order", "--packing halves"),
    "from-halves": (in_halves(dequantiser(ragged=False)), "nibble-order", "--packing halves"),
    "not-halves": (quantiser(packing="halves"), "nibble-order", "--packing low-first"),
    "overflows": (quantiser("mxfp4", "Even", "kScaleOverflows"), "overflow", "overflows to NaN"),
    "overflows-nv": (quantiser("nvfp4", "Nv", "kScaleOverflows"), "overflow", "overflows to NaN"),
    "ties": (quantiser(faults="kTiesAway"), "ties-away", "--round nearest-away"),
    "ties-nv": (quantiser("nvfp4", "Nv", "kTiesAway"), "ties-away", "--round nearest-away"),
    "forgets": (quantiser(faults="kForgetsAtNan"), "block-scale", "hides the maximum"),
    "clamp": (quantiser("mxfp8_e4m3", faults="kNotClamped"), "overflow", "is not clamped"),
    "nan": (quantiser("mxfp8_e4m3", faults="kLosesNan"), "nan-lost", "NaN becomes a number"),
    "tail": (quantiser(faults="kDropsTail"), "position", "--ragged no"),
    "throws": (spoiled(quantiser(), "if (n == 7) throw 0"), "crash", "a call of length 7"),
    "skips-zeros": (
        spoiled(
            dequantiser(),
            "for (size_t i = 0; i + 32 <= n; i += 32)"
            " if (std::count(in + i / 2, in + i / 2 + 16, 0) == 16) std::fill_n(out + i, 32, 0)",
        ),
        "nan-lost",
        "NaN becomes a number",
    ),
    "reads": (quantiser(faults="kReadsOn"), "position", "ragged block"),
    "unpacked": (quantiser(faults="kUnpacked"), "position", "--packing none"),
    "rule": (declared("floor", "mxfp4", "Rceil"), "block-scale", "one too high"),
    "least": (
        spoiled(dequantiser(), "for (size_t i = 0; i < n; ++i) if (!scales[i / 32]) out[i] *= 2"),
        "subnormal",
        "under the least scale",
    ),
    "unswaps": (dequantiser(faults="kSwaps"), "nibble-order", "swapped"),
    "no-nan": (dequantiser(faults="kLosesNan"), "nan-lost", "NaN becomes a number"),
}
MIXED = {
    "both": declared("ceil", "mxfp4", "Floor", "kSwaps"),
    "ties-and-zeros": spoiled(
        quantiser(faults="kTiesAway | kUnpacked", packing="none"),
        "std::replace(out, out + n, 8, 0)",
    ),
    "keeps": quantiser(faults="kKeepsMaximum"),
    "log16": quantiser(source="bf16", rule="Even", quick=False) | {"rule": "floor"},
    "noise": spoiled(quantiser(quick=False), "static int calls; *out = ++calls"),
    "alone": spoiled(quantiser(), "if (n == 32 && std::isnan(*in)) out[16] = 0"),
    "traps": {"from": "f32", "to": "mxfp4", "array": "if (n == 35) __builtin_trap()"},
}
CASTS = RIGHT | OTHERS | {name: fault[0] for name, fault in FAULTS.items()} | MIXED


def manifest(casts, flags=("-O1",)):
    text = f"[defaults]\nfile = {json.dumps(str(HEADER))}\nflags = {json.dumps(flags)}\n"
    for name, keys in casts.items():
        keys = {"name": name, "quick": True} | keys
        text += "[[cast]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())
    return text


def observed(result):
    return {one["topic"]: one["text"] for one in result["observed"]}


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("blocks"))
    castcheck.write("castcheck.toml", manifest(CASTS))
    done = castcheck.run("gate", "--record", "all.json")
    castcheck.report = read_report((castcheck.folder / "all.json").read_text())
    castcheck.results = {one["subject"]: one for one in castcheck.report["results"]}
    assert len(castcheck.results) == len(CASTS), done.stderr
    return castcheck


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_quantiser_passes_and_its_rule_is_named(project, name):
    result = project.results[name]
    assert (result["verdict"], result["rule"]) == ("pass", name.removesuffix("4")), result
    assert result["rule_inferred"]
    assert result["coverage"] == "directed"
    assert "every_maximum" not in result


@pytest.mark.parametrize("name", OTHERS)
def test_what_is_declared_or_open_passes(project, name):
    assert project.results[name]["verdict"] == "pass", project.results[name]["diagnosis"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught_and_named(project, name):
    _, cause, words = FAULTS[name]
    result = project.results[name]
    assert causes(result) == {cause}, result["diagnosis"]
    assert words in result["diagnosis"][0]["text"]


def test_a_wrong_scale_does_not_hide_wrong_elements(project):
    assert causes(project.results["both"]) == {"block-scale", "nibble-order"}


def test_a_lost_sign_of_zero_does_not_hide_the_way_of_rounding(project):
    assert causes(project.results["ties-and-zeros"]) == {"ties-away", "negative-zero"}


def test_a_maximum_that_is_kept_from_block_to_block_fails(project):
    assert "block-scale" in causes(project.results["keeps"])


def test_a_noisy_subject_fails_without_all_maxima(project):
    result = project.results["noise"]
    assert (result["verdict"], "every_maximum" in result) == ("fail", False)
    assert "two results" in observed(result)["noise"]


def test_an_overrun_in_a_call_of_one_block_fails(project):
    assert causes(project.results["alone"]) == {"environment"}


def test_a_crash_names_the_call(project):
    (crash,) = project.results["traps"]["diagnosis"]
    assert crash["cause"] == "crash"
    assert "a call of length 35" in crash["text"]


def test_the_report_says_what_the_subject_did(project):
    facts = observed(project.results["floor"])
    assert facts["zeros"].endswith("0x00")
    assert "0xf7" in facts["NaN"]  # Exponent 255, less e4m3fn's 8.
    assert facts["infinity"].endswith("0x7e (448)")
    assert "refuses" in observed(project.results["refuses"])["ragged"]
    assert "padding" in observed(project.results["pads"])
    assert "padding" not in facts
    assert project.results["refuses"]["inputs"] < project.results["floor4"]["inputs"]
    facts = observed(project.results["nearest"])
    assert facts["tensor scale"] == "1, 0.0009765625, 0.3"
    assert "ties" in facts
    assert "ties" not in observed(project.results["floor"])


def test_only_a_dequantiser_with_one_tensor_scale_is_exhaustive(project):
    coverage = {name: one["coverage"] for name, one in project.results.items()}
    assert [name for name in coverage if coverage[name] == "exhaustive"] == ["decodes"]
    assert project.results["bf16"]["every_maximum"]


def test_each_wrong_maximum_counts_in_each_position_and_sign(project):
    # Even exceeds floor from 1.75 on: in 32 of a binade's 128 maxima, from exponent field 2 to 254.
    sweep = 32 * 253 * 32 * 2
    quick = project.run("check", "castcheck.toml:log16/bf16-mxfp4", "--quick", "--json", "-")
    (directed,) = read_report(quick.stdout)["results"]
    full = project.results["log16"]
    further = full["inputs"] - directed["inputs"] - 255 * 128 * 32 * 2
    assert 0 < further < 10_000
    assert sweep <= full["mismatches"] - directed["mismatches"] <= sweep + further


def test_a_replay_shows_the_fault_again(project):
    (diagnosis,) = project.results["last"]["diagnosis"]
    command = shlex.split(diagnosis["replay"])
    done = subprocess.run(
        command, cwd=project.folder, env=project.env, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert f"position, {diagnosis['inputs']:,} blocks: {diagnosis['text']}" in done.stdout


def test_shards_merge_to_the_whole_and_make_a_page(project):
    cast = "castcheck.toml:log16/bf16-mxfp4"
    for index in (1, 2, 3):
        project.run("check", cast, "--shard", f"{index}/3", "--json", f"{index}.json")
    project.run("merge", "1.json", "2.json", "3.json", "--out", "merged")
    (merged,) = read_report((project.folder / "merged/report.json").read_text())["results"]
    assert merged == project.results["log16"]
    page = (project.folder / "merged/report.html").read_text()
    assert "mxfp4" in page
    assert "no run can try every block" in page
    project.run("check", cast, "--shard", "3/3", "--quick", "--json", "3.json")
    assert "another run" in project.refusal("merge", "1.json", "2.json", "3.json")


def test_the_gate_sees_a_new_rule_a_new_fault_and_fewer_blocks(castcheck):
    def gate(change, *options):
        castcheck.write("castcheck.toml", manifest({"q": CASTS[change]}))
        return castcheck.run("gate", *options)

    assert gate("floor4", "--update").returncode == 0
    assert gate("floor4").returncode == 0
    for change, words in {
        "ceil4": "It follows the rule ceil, and the baseline has floor",
        "high": "packing high-first",
        "log": "block-scale",
        "refuses": "less coverage",
    }.items():
        done = gate(change)
        assert done.returncode == 1
        assert words in done.stdout


def test_a_fault_at_one_float_maximum_is_found_among_them_all(castcheck):
    code = call("mxfp4", faults="kOneMaximum")
    result = castcheck.check(code, "f32 mxfp4", file=HEADER)
    assert (result["mismatches"], result["every_maximum"]) == (1, True)
    assert result["inputs"] > 0x7F800000
    assert int(result["examples"][0]["input"], 16) & 0x7FFFFFFF == 0x4AB3C5D7


def test_a_c_subject_that_writes_nothing_fails(castcheck):
    file = castcheck.write("idle.c", "static void idle(float* in, void* out) {}\n")
    result = castcheck.check("idle(in, out)", "f32 nvfp4", "--quick", file=file)
    assert causes(result) == {"position"}
    assert result["mismatches"] == result["inputs"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--from f32 --to mxfp8", "ambiguous block format 'mxfp8'; choose from mxfp8_e4m3"),
        ("--from f64 --to mxfp4", "f32, bf16 and f16, not f64"),
        ("--from nvfp4 --to mxfp4", "not nvfp4"),
        ("--from f32 --to mxfp4 --rule ieee", "choose from floor, ceil, rceil, even"),
        ("--from f32 --to nvfp4 --rule floor", "choose from nearest"),
        ("--from f32 --to mxfp4 --overflow nan", "takes round, zero and flush"),
        ("--from f32 --to mxfp4 --round stochastic", "cannot round by chance"),
        ("--from f32 --to mxfp6_e2m3 --packing low-first", "only 4-bit"),
        ("--from f32 --to mxfp4 --packing halves --ragged yes", "only whole blocks"),
        ("--from f32 --to mxfp4 --tensor-scale 2", "only nvfp4"),
        ("--from f32 --to nvfp4 --tensor-scale 0", "must be from 2^-60"),
        ("--from f32 --to mxfp4 --domain finite", "some inputs"),
        ("--from f32 --to e2m1fn --packing none", "is for block formats"),
    ],
)
def test_bad_options_are_refused(castcheck, options, words):
    assert words in castcheck.refusal("check", "--array", "f(in, out, n)", *options.split())


def test_other_commands_say_what_a_block_format_is(castcheck):
    assert "is a block format" in castcheck.refusal("explain", 1, "--to", "MXFP4")


NUMPY = """
import numpy as np
GRID = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6])

def quantise(x, seen=32):
    blocks = x.reshape(-1, 32).astype(np.float64)
    maxima = np.abs(blocks[:, :seen]).max(1, keepdims=True)
    scales = 2.0 ** np.clip(np.frexp(maxima)[1] - 3, -127, 127)
    scales[~np.isfinite(maxima)] = np.nan
    exact = np.clip(np.nan_to_num(blocks) / scales, -6, 6)
    step = 2.0 ** np.maximum(np.frexp(exact)[1] - 2, -1)
    return scales, np.rint(exact / step) * step

def dequantise(x, scales):
    codes = np.stack([x & 15, x >> 4], 1).ravel()
    factors = np.where(scales == 255, np.nan, 2.0 ** (scales - 127.0)).repeat(32)[: codes.size]
    return (np.append(GRID, -GRID)[codes] * factors).astype(np.float32)
"""


def python_cast(castcheck, expr, cast, *options):
    castcheck.env["CASTCHECK_PYTHON"] = sys.executable
    file = castcheck.write("blocks.py", NUMPY)
    return castcheck.arguments(expr, cast, *options, file=file)[1:]


@pytest.mark.parametrize(
    ("expr", "cast", "found"),
    [
        ("quantise(x)", "f32 mxfp4", set()),
        ("quantise(x, 31)", "f32 mxfp4", {"position"}),
        ("dequantise(x, scales)", "mxfp4 f32", set()),
        ("dequantise(x << 4 | x >> 4, scales)", "mxfp4 f32", {"nibble-order"}),
    ],
)
@pytest.mark.parametrize("command", ["check --quick", "fuzz --seconds 0.2 --seed 1"])
def test_python_subjects(castcheck, command, expr, cast, found):
    options = ["--packing", "none"] if expr.startswith("q") else []
    arguments = python_cast(castcheck, expr, cast, *options, "--jobs", 1, "--json", "-")
    (result,) = read_report(castcheck.run(*command.split(), *arguments).stdout)["results"]
    assert (result["verdict"], causes(result)) == ("fail" if found else "pass", found), result


@pytest.mark.parametrize(
    ("expr", "words"),
    [
        ("quantise(x)", "--packing says whether two share a byte"),
        ("x", "a tuple, (scales, elements)"),
        ("quantise(x)[::-1]", "scales, which come first"),
    ],
)
def test_python_results_of_another_size_are_refused(castcheck, expr, words):
    done = castcheck.run("check", *python_cast(castcheck, expr, "f32 mxfp4", "--jobs", 1))
    assert done.returncode == 2
    assert words in done.stdout + done.stderr


def test_a_python_quantiser_gets_every_float_maximum_only_on_demand(castcheck):
    cast = python_cast(castcheck, "quantise(x, 31)", "f32 mxfp4", "--packing", "none", "--jobs", 1)
    (result,) = read_report(castcheck.run("check", *cast, "--json", "-").stdout)["results"]
    assert "--full runs every block maximum" in result["message"]
    assert not {"--quick", "--full"} & set(shlex.split(result["diagnosis"][0]["replay"]))


FUZZED = {
    "right": quantiser("nvfp4", "Nv"),
    "decodes": dequantiser(),
    "rare": quantiser(faults="kOneMaximum"),
    "reads": quantiser(faults="kReadsOn"),
    "swaps": dequantiser(faults="kSwaps"),
    "ties": quantiser("nvfp4", "Nv", "kTiesAway"),
    "throws": FAULTS["throws"][0],
}


def test_fuzzing_finds_saves_and_replays(castcheck):
    def fuzz(*arguments):
        done = castcheck.run("fuzz", *arguments, "--seed", 1, "--jobs", 1, "--json", "-")
        return {one["subject"]: one for one in read_report(done.stdout)["results"]}

    castcheck.write("castcheck.toml", manifest(FUZZED))
    results = fuzz("--seconds", 0.5)
    for name in ("right", "decodes"):
        assert (results[name]["verdict"], results[name]["coverage"]) == ("pass", "sampled")
        assert results[name]["fuzz"]["guided_runs"] > 0
    assert causes(results["swaps"]) == {"nibble-order"}
    assert causes(results["ties"]) == {"ties-away"}
    assert causes(results["throws"]) == {"crash"}
    (reads,) = results["reads"]["diagnosis"]
    assert "heap-buffer-overflow" in reads["text"]
    assert "planted_blocks.hpp" in reads["sites"][0]["location"]
    # It ends at the finding, however busy the machine is.
    (rare,) = fuzz("castcheck.toml:rare/f32-mxfp4", "--seconds", 60)["rare"]["diagnosis"]
    assert int(rare["example"]["input"], 16) & 0x7FFFFFFF == 0x4AB3C5D7

    # The quick check cannot see it, so the gate fails by the saved finding alone.
    done = castcheck.run("gate")
    assert "FAIL rare/f32-mxfp4@fuzz" in done.stdout
    assert "FAIL rare/f32-mxfp4:" not in done.stdout
