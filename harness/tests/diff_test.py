"""`diff`, between casts and between saved reports."""

import json

import pytest
from driver import ALL_FLOATS, BUILD, CONVERTERS, ROOT, SCHEMA

# As the first release wrote it: no rule parts, and no causes.
STORED = ROOT / "harness/tests/stored/report-schema-1.json"
NOISE = "(x * 2654435761u >> 28)"


def save(castcheck, name, code, cast="f16 e5m2", *options, source=""):
    castcheck.run(*castcheck.arguments(code, cast, "--json", name, *options, source=source))
    return name


def diff(castcheck, status, *arguments):
    done = castcheck.run("diff", "--json", "-", *arguments)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)["comparisons"]


def ranges(comparison):
    return [(one["first"], one["last"], one["a"], one["b"]) for one in comparison["ranges"]]


def test_two_releases_of_a_library(castcheck):
    old = ["--json", "old.json", "--", f"-I{BUILD}/c10-2.10/include"]
    castcheck.run("check", "c10/f32-e4m3fn", *old)
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    (found,) = diff(castcheck, 1, "old.json", "c10/f32-e4m3fn")
    assert (found["differing"], found["inputs"]) == (1_999_634_432, ALL_FLOATS)
    assert ranges(found) == [
        ("0x43e80001", "0x7f7fffff", "0x7f", "0x7e"),
        ("0x7f800000", "0x7f800000", "0x7f", "0x7e"),
        ("0xc3e80001", "0xff7fffff", "0xff", "0xfe"),
        ("0xff800000", "0xff800000", "0xff", "0xfe"),
    ]
    text = castcheck.run("diff", "old.json", "c10/f32-e4m3fn").stdout
    assert "0x7f (nan)  0x7e (448)" in text
    assert diff(castcheck, 0, "old.json", "c10/f32-e4m3fn", "--domain=-464..464")
    assert "A converts f32 to e4m3fn, and B f32 to bf16" in castcheck.refusal(
        "diff", "old.json", "c10/f32-bf16"
    )


def test_every_range_is_listed(castcheck):
    a = save(castcheck, "a.json", "to_bf16(x)", "f32 bf16")
    b = save(castcheck, "b.json", "bits(x) >> 16", "f32 bf16")
    (found,) = diff(castcheck, 1, a, b)
    assert found["differing"] == sum(one["inputs"] for one in found["ranges"]) == 2_139_193_470
    assert found["range_count"] == len(found["ranges"]) == 2 * 0x7F80 + 2
    assert len(castcheck.run("diff", a, b).stdout.splitlines()) <= 24


def test_which_nan_counts_only_on_request(castcheck):
    a = save(castcheck, "a.json", "half_to_e5m2(x)")
    b = save(castcheck, "b.json", "x == 0x7c01 ? 0xff : half_to_e5m2(x)")
    assert diff(castcheck, 0, a, b)[0]["open"] == 1
    assert ranges(diff(castcheck, 1, a, b, "--bits")[0]) == [("0x7c01", "0x7c01", "0x7e", "0xff")]


def test_only_inputs_that_both_ran_are_compared(castcheck):
    wrong = "to_bf16(x) + (bits(x) == 0x3f9d70a4 || x == -2)"
    quick = save(castcheck, "quick.json", "to_bf16(x)", "f32 bf16", "--quick")
    full = save(castcheck, "full.json", wrong, "f32 bf16")
    part = save(castcheck, "part.json", "to_bf16(x)", "f32 bf16", "--domain", "1..2")
    (found,) = diff(castcheck, 1, quick, full)
    assert (found["coverage"], found["differing"]) == ("directed", 1)
    (found,) = diff(castcheck, 1, part, full)
    assert (found["inputs"], ranges(found)[0][0]) == (2**23 + 1, "0x3f9d70a4")
    assert diff(castcheck, 0, quick, part)[0]["inputs"] == 128 * 60 + 1


def test_what_no_trace_holds_is_never_called_the_same(castcheck):
    right = save(castcheck, "right.json", "half_to_e5m2(x)")
    source = "#ifdef __SSE4_2__\n#define OFF 0\n#else\n#define OFF (x == 9)\n#endif"
    portable = save(castcheck, "portable.json", "half_to_e5m2(x) + OFF", source=source)
    assert "B on 1" in diff(castcheck, 1, right, portable)[0]["message"]

    other = save(castcheck, "other.json", "half_to_e5m2(x) + 2 * OFF", source=source)
    assert diff(castcheck, 1, portable, other)
    assert diff(castcheck, 2, portable, other, "--domain", "1..2")

    noise = save(castcheck, "noise.json", NOISE, "f16 e5m2", "--rule", "ieee")
    other = save(castcheck, "other.json", NOISE, "f16 e5m2", "--rule", "saturate")
    assert "by digest" in diff(castcheck, 1, right, noise)[0]["message"]
    assert diff(castcheck, 0, noise, noise)
    assert "change too often" in castcheck.refusal("diff", noise, other)

    crash = save(castcheck, "crash.json", "(__builtin_trap(), x)")
    assert "B crashed or hung" in castcheck.refusal("diff", right, crash)
    broken = save(castcheck, "broken.json", "typo(x)")
    assert "B was not checked" in castcheck.refusal("diff", right, broken)


def test_two_sweeps_are_paired_by_id(castcheck):
    castcheck.write("mine.hpp", CONVERTERS)

    def sweep(folder, **casts):
        manifest = '[defaults]\nfile = "mine.hpp"\nfrom = "f16"\nto = "e5m2"\n'
        for name, code in casts.items():
            manifest += f'[[cast]]\nname = "{name}"\nexpr = "{code}"\n'
        castcheck.run("sweep", castcheck.write("mine.toml", manifest), "--out", folder)

    sweep("here", same="x >> 8", changed="x >> 8", gone="x >> 8")
    sweep("there", same="x >> 8", changed="(x + (x == 255)) >> 8")
    found = diff(castcheck, 1, "here", "there/report.json")
    assert [one["outcome"] for one in found] == ["different", "unmatched", "same"]
    assert "1 the same, 1 different" in castcheck.run("diff", "here", "there").stdout
    assert len(diff(castcheck, 0, "here", "mine.toml:mine/f16-e5m2-same")) == 1
    report = "there/report.json:mine/f16-e5m2-"
    assert diff(castcheck, 1, report + "same", report + "changed")[0]["differing"] == 1


def test_a_report_of_the_first_release_opens_whole(castcheck):
    SCHEMA.validate(json.loads(STORED.read_text()))
    assert [one["outcome"] for one in diff(castcheck, 2, STORED, STORED)] == [
        "unknown",
        "same",
        "same",
    ]
    same = save(castcheck, "same.json", "(x & 0x7fff) > 0x7c00 ? 0x7e : x >> 8")
    assert diff(castcheck, 0, f"{STORED}:old/f16-e5m2", same)
    digests = [
        json.loads(path.read_text())["results"][0]["digest"]
        for path in (STORED, castcheck.folder / same)
    ]
    assert digests[0] == digests[1]
    right = save(castcheck, "right.json", "to_bf16(x)", "f32 bf16")
    assert diff(castcheck, 1, f"{STORED}:old/f32-bf16", right)[0]["differing"] == 1_925_960


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"schema": 1', '"schema": 2', "its schema is 2"),
        ('"results"', '"other"', "key 'results' not found"),
        ('"seconds"', "", "parse error at line"),
        ('"from": "f16"', '"from": "f17"', "result 1: unknown format 'f17'"),
        ('"from": "f16"', '"from": "f64"', "cannot have been checked exhaustively"),
        ('"digest": "', '"digest": "z', "cannot read"),
        ('"steps": ', '"steps": 9999999', "bad number of steps"),
        ('"steps": ', '"steps": -', "is not a count"),
        ('"0x100"', '"0x0"', "do not ascend"),
        ('"stride": "0x1"', '"stride": "0x100"', "does not fit the formats"),
        ('"id": "old/f32-bf16"', '"id": "old/f16-e5m2"', "there twice"),
        ("{", "[" * 100_000, "nests over"),
    ],
    ids=range(12),
)
def test_a_damaged_report_is_refused(castcheck, old, new, cause):
    assert old in STORED.read_text()
    castcheck.write("bad.json", STORED.read_text().replace(old, new))
    message = castcheck.refusal("diff", "bad.json", STORED)
    assert "cannot read 'bad.json'" in message
    assert cause in message


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.json", "no such file: 'absent.json'"),
        ("nothing", "neither a report nor a cast's id"),
        ("torchh/f32-f16", "unknown library 'torchh'"),
        ("eigen/f32-bf17", "it has eigen/f32-bf16"),
        (f"{STORED}:old/f32-f16", "has no result for 'old/f32-f16'"),
    ],
    ids=range(5),
)
def test_a_bad_name_is_refused(castcheck, name, cause):
    assert cause in castcheck.refusal("diff", name, STORED)


def test_the_output_cannot_replace_an_input(castcheck):
    report = castcheck.write("a.json", STORED.read_text())
    assert "would overwrite" in castcheck.refusal("diff", report, STORED, "--json", "./a.json")
