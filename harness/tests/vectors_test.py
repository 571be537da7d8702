"""`vectors` and `verify`. Expected outputs come from ml_dtypes, and diagnoses from `check`."""

import csv
import json
import random
import re
import shutil
import signal
import subprocess
import time

import ml_dtypes
import numpy as np
import pytest
from driver import EXIT_STATUS, ROOT, causes, read_report

BF16 = ["--from", "f32", "--to", "bf16"]
E5M2 = ["--from", "f16", "--to", "e5m2", "--rule", "ieee"]
CLEAN = ["3c00 3c", "3c80 3c", "3d80 3e", "7e01 7e", "fbff fc", "00ff 01", "3c81 3c"]
SAME_FIELDS = ["verdict", "coverage", "rule", "inputs", "classes", "digest", "fits", "probes"]


def vectors(castcheck, *options):
    done = castcheck.run("vectors", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def verify(castcheck, text, *options):
    (castcheck.folder / "results.txt").write_bytes(text.encode() if type(text) is str else text)
    done = castcheck.run("verify", "results.txt", "--json", "-", *options)
    (result,) = read_report(done.stdout)["results"]
    assert done.returncode == EXIT_STATUS[result["verdict"]], done.stderr
    return result


def lines_of(inputs, outputs):
    """As wide as their types."""
    digits = [
        np.frombuffer(words.byteswap().tobytes().hex().encode(), np.uint8).reshape(len(words), -1)
        for words in (inputs, outputs)
    ]
    gap, end = (np.full((len(inputs), 1), ord(one), np.uint8) for one in " \n")
    return np.hstack([digits[0], gap, digits[1], end]).tobytes()


def columns_of(text, *types):
    rows = np.frombuffer(bytes.fromhex(text), [("", np.dtype(t).newbyteorder(">")) for t in types])
    return [rows[name].astype(one) for name, one in zip(rows.dtype.names, types, strict=True)]


def to_bf16(inputs):
    with np.errstate(invalid="ignore"):
        return inputs.view(np.float32).astype(ml_dtypes.bfloat16).view(np.uint16)


def truncated(inputs):
    return (inputs >> 16).astype(np.uint16)


def assert_like_check(result, checked):
    assert [result.get(key) for key in SAME_FIELDS] == [checked.get(key) for key in SAME_FIELDS]
    for ours, theirs in zip(result["diagnosis"], checked["diagnosis"], strict=True):
        for key in ("cause", "inputs", "text", "ranges"):
            assert ours[key] == theirs[key]
        assert ours["example"]["input"] == theirs["example"]["input"]


def test_directed_vectors_are_right_and_verify_as_check_does(castcheck):
    inputs, expected = columns_of(vectors(castcheck, *BF16), np.uint32, np.uint16)
    is_nan = np.isnan(inputs.view(np.float32))
    assert np.array_equal(expected[~is_nan], to_bf16(inputs)[~is_nan])
    assert np.all(expected[is_nan] & 0x7FFF > 0x7F80)
    right = verify(castcheck, lines_of(inputs, to_bf16(inputs)), *BF16, "--require", "directed")
    assert_like_check(right, castcheck.check("to_bf16(x)", "f32 bf16", "--quick"))

    mixed = np.random.default_rng(1).permutation(np.concatenate([inputs, inputs[:1000]]))
    wrong = verify(castcheck, lines_of(mixed, truncated(mixed)), *BF16)
    assert_like_check(wrong, castcheck.check("bits(x) >> 16", "f32 bf16", "--quick"))

    short = verify(castcheck, lines_of(inputs[:-1], expected[:-1]), *BF16)
    assert (short["coverage"], short["inputs"]) == ("sampled", len(inputs) - 1)


def test_a_sweep_in_pieces_is_diagnosed_as_check_does(castcheck):
    domain = ["--domain", "1..1.25"]
    inputs = np.arange(0x3F800000, 0x3FA00001, dtype=np.uint32)
    written, _ = columns_of(vectors(castcheck, *BF16, *domain, "--full"), np.uint32, np.uint16)
    assert np.array_equal(written, inputs)
    pieces = np.concatenate([inputs[1_000_000:], inputs[:1_000_500], inputs[:3] - 3])
    result = verify(castcheck, lines_of(pieces, truncated(pieces)), *BF16, *domain)
    assert_like_check(result, castcheck.check("bits(x) >> 16", "f32 bf16", *domain))
    assert "3 line(s) outside the domain" in result["message"]


def test_shuffled_batches_are_exhaustive_only_with_each_input_once(castcheck):
    options = [*BF16, "--domain", "1..1.125"]
    inputs = np.random.default_rng(2).permutation(np.arange(0x3F800000, 0x3F900001, dtype="u4"))
    result = verify(castcheck, lines_of(inputs, truncated(inputs)), *options)
    assert (result["coverage"], causes(result)) == ("exhaustive", {"truncation"})
    assert result["mismatches"] == np.count_nonzero(truncated(inputs) != to_bf16(inputs))
    inputs[0] = inputs[-1]
    result = verify(castcheck, lines_of(inputs, to_bf16(inputs)), *options)
    assert (result["verdict"], result["coverage"]) == ("pass", "sampled")
    assert "may count twice" in result["message"]


def test_directed_inputs_count_after_batches_of_others(castcheck):
    options = [*BF16, "--domain", "1..1e9"]
    directed, _ = columns_of(vectors(castcheck, *options), np.uint32, np.uint16)
    others = np.arange(0x3F800003, 0x40800000, 56, dtype=np.uint32)  # None is a directed one.
    for last, coverage in ((None, "directed"), (-1, "sampled")):
        inputs = np.concatenate([others, others + 8, directed[:last]])
        assert (
            verify(castcheck, lines_of(inputs, to_bf16(inputs)), *options)["coverage"] == coverage
        )


@pytest.mark.parametrize("seed", range(4))
def test_overlapping_runs_count_each_input_once(castcheck, seed):
    generator = random.Random(seed)
    lines, seen, wrong = [], set(), set()
    for _ in range(60):
        first, output = generator.randrange(300), generator.choice([0x3F80] * 5 + [0x3F81, 0])
        for one in range(0x3F800100 + first, 0x3F800100 + first + generator.randrange(1, 20)):
            lines.append(f"{one:x} {output:x}\n")
            seen.add(one)
            wrong |= {one} if output != 0x3F80 else set()
    result = verify(castcheck, "".join(lines), *BF16)
    assert (result["inputs"], result["mismatches"]) == (len(seen), len(wrong))


@pytest.mark.parametrize(
    "cast",
    ["f64 f16", "tf32 e2m1fn --full", "e4m3fn f32", "i16 e3m2fn", "bf16 i8", "f16 tf32", "u8 bool"],
)
def test_its_own_vectors_pass_in_every_form(castcheck, cast):
    source, target, *more = cast.split()
    options = ["--from", source, "--to", target, *(["--domain=1..1.5"] * (source == "f64"))]
    text = vectors(castcheck, *options, *more)
    result = verify(castcheck, text, *options)
    coverage = "directed" if source == "f64" else "exhaustive"
    assert (result["verdict"], result["coverage"]) == ("pass", coverage)
    assert result["inputs"] == text.count("\n")
    assert (
        verify(castcheck, vectors(castcheck, *options, *more, "--format", "csv"), *options)
        == result
    )


def test_the_three_forms_and_the_shards_agree(castcheck):
    text = vectors(castcheck, *E5M2)
    assert text.splitlines()[0x3D80] == "3D80 3E"
    assert "".join(vectors(castcheck, *E5M2, "--shard", f"{i}/3") for i in (1, 2, 3)) == text
    for name in ("a.csv", "a.json"):
        assert vectors(castcheck, *E5M2, "--out", name) == ""
    rows = list(csv.DictReader((castcheck.folder / "a.csv").read_text().splitlines()))
    document = json.loads((castcheck.folder / "a.json").read_text())
    assert (document["vectors"], document["coverage"]) == (rows, "exhaustive")
    assert [
        f"{row['input'][2:]} {row['expected'][2:]}" for row in rows
    ] == text.lower().splitlines()
    assert [rows[code]["accept"] for code in (0x7C00, 0x7C01)] == ["exact", "any-nan"]


def test_vectors_need_one_rule_and_leave_an_old_file_alone(castcheck):
    old = castcheck.write("old.hex", "kept")
    assert "--rule" in castcheck.refusal("vectors", "--from", "f32", "--to", "e4m3fn", "-o", old)
    assert [path.read_text() for path in castcheck.folder.glob("old*")] == ["kept"]
    assert "too many" in castcheck.refusal("vectors", "--from", "f64", "--to", "f16", "--full")
    for command in ("vectors", "verify"):
        assert "no vectors" in castcheck.refusal(command, "--from", "f32", "--to", "mxfp4")


def spelled(template):
    return "".join(template.format(*line.split()) for line in CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        spelled("{} {}\n").upper().strip(),
        spelled("0x{},0X{}\r\n"),
        spelled("{};{};;\r"),
        spelled(" \t{}\t\t0000{}  \n\n"),
        spelled('"0x{}", "{}"\n,,\n'),
        spelled("16'h{} 8'h0_{} // x, z\n# 0 1\n"),
        "\ufeffx,y\n" + spelled("{},{}\n"),
        "F16,e5m2\n" + spelled("{},{}\n"),
        "Got\tInput\n" + spelled("{1}\t{0}\n"),
        ("input,expected output,output,note\n" + spelled('{},00,{},"a, b"\n')) * 2,
    ],
    ids=range(10),
)
def test_any_spelling_gives_the_same_result(castcheck, text):
    clean = verify(castcheck, spelled("{} {}\n"), *E5M2)
    assert (clean["inputs"], clean["mismatches"], clean["coverage"]) == (7, 1, "sampled")
    assert verify(castcheck, text, *E5M2) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no results"),
        ("input output\n# none\n", "no results"),
        ("xxxx xx\n3c00 3c\n", "line 1: the input 'xxxx' has an x or z digit"),
        ("3c00 3c\r\n\r\n3c01 0xZc\r\n", "line 3: the output '0xZc' has an x or z digit"),
        ("3c00 3c\n" * 9000 + "3c01\n", "line 9001: '3c01' has 1 column"),
        ("3c00 3c\r\n" * 70000 + "Error: oops\n", "line 70001: the input 'Error:' is no hex"),
        ("3c00 3g\n3c00 3c\n", "line 1: the output '3g' is no hex"),
        ("3c00 3c\n3c00 3c 00\n", "line 2: '3c00 3c 00' has 3 column"),
        ("3c00 3c 00\n", "--columns"),
        ("in,expected,out\n3c00,3c,\n", "line 2"),
        ("3c 3c00\n", "line 1: the output '3c00' is too wide for e5m2"),
        ("0 0\n10000000000003c00 3c\n", "line 2: the input"),
        ("0 0\n" + "0" * 200_000, "line 2: it is longer"),
        ("3c00 3c\n".encode("utf-16"), "UTF-16"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_is_named(castcheck, text, cause):
    result = verify(castcheck, text, *E5M2)
    assert (result["verdict"], result["inputs"]) == ("error", 0)
    assert cause in result["message"]


def test_the_chosen_column_is_the_one_judged(castcheck):
    verdicts = [
        verify(castcheck, "3c00 3c 3d\n", *E5M2, "--columns", columns)["verdict"]
        for columns in ("1,2", "1,3", "1,4")
    ]
    assert verdicts == ["pass", "fail", "error"]


def test_repeats_neither_fill_a_gap_nor_hide_a_wrong_result(castcheck):
    lines = vectors(castcheck, *E5M2).splitlines(keepends=True)
    gapped = "".join(lines[:-1] + lines[:1])
    assert verify(castcheck, gapped, *E5M2)["coverage"] == "sampled"
    assert verify(castcheck, gapped, *E5M2, "--require", "exhaustive")["verdict"] == "error"
    for text in ("3c00 3d\n" + "".join(lines), "".join(lines) + "3c00 3d\n"):
        result = verify(castcheck, text, *E5M2)
        assert (result["coverage"], result["mismatches"]) == ("exhaustive", 1)
    assert "--rule" in verify(castcheck, "7bff 7c\n7bff 7b\n", *E5M2[:4])["message"]


def test_ctrl_c_stops_a_wait_for_lines(castcheck):
    with castcheck.start("verify", *E5M2, stdin=subprocess.PIPE) as process:
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT


def test_the_gate_holds_a_file_of_results_to_its_baseline(castcheck):
    text = vectors(castcheck, *E5M2)
    castcheck.write("castcheck.toml", '[[cast]]\nresults = "rtl.txt"\nfrom = "f16"\nto = "e5m2"\n')
    statuses = []
    for results in (text, text.replace("3C00 3C", "3C00 3D"), text[:800]):
        castcheck.write("rtl.txt", results)
        statuses.append(castcheck.run("gate", *["--update"] * (not statuses)).returncode)
    assert statuses == [0, 1, 2]
    assert "no matrix" in castcheck.refusal("check", "castcheck.toml:rtl/f16-e5m2", "--matrix")


def test_each_shard_of_a_gate_reads_the_whole_file(castcheck):
    text = vectors(castcheck, *E5M2)
    castcheck.write("castcheck.toml", '[[cast]]\nresults = "rtl.txt"\nfrom = "f16"\nto = "e5m2"\n')
    castcheck.write("rtl.txt", text.replace("3C00 3C", "3C00 3D"))
    whole = read_report(castcheck.run("gate", "--update", "--json", "-").stdout)["results"]
    assert castcheck.run("gate", "--shard", "1/2").returncode == 1
    for shard in "12":
        assert castcheck.run("gate", "--shard", f"{shard}/2", "--record", shard).returncode == 0
        read_report((castcheck.folder / shard).read_text())
    assert castcheck.run("gate", "--report", "1", "2").returncode == 0
    assert read_report(castcheck.run("merge", "1", "2", "--json", "-").stdout)["results"] == whole
    castcheck.write("rtl.txt", text)
    castcheck.run("gate", "--shard", "2/2", "--record", "2")
    assert "another run" in castcheck.refusal("gate", "--report", "1", "2")


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "", "PASS stdin/f16-e4m3fn: all 65,536 inputs conform (exhaustive)"),
        ("half && (sticky || aligned[16])", "half", "ties-away"),
    ],
    ids=["right", "spoiled"],
)
def test_the_verilog_example_as_documented(castcheck, old, new, verdict):
    shutil.copytree(ROOT / "examples/verilog", castcheck.folder / "verilog")
    design = castcheck.folder / "verilog/f16_to_e4m3fn.v"
    design.write_text(design.read_text().replace(old, new))
    commands = re.search(r"```sh\n(.*?)```", (ROOT / "docs/vectors.md").read_text(), re.DOTALL)[1]
    env = castcheck.env | {"PATH": f"{castcheck.program.parent}:{castcheck.env['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", commands], cwd=castcheck.folder, env=env, capture_output=True, text=True
    )
    assert verdict in done.stdout, done.stderr
    assert done.returncode == (1 if old else 0)
