"""`explain`, on the real libraries and on planted ones."""

import json

import pytest
from driver import BUILD, CONVERTERS

MANIFEST = """
[defaults]
file = "mine.hpp"
from = "f16"
to = "e5m2"
rule = "ieee"
[[cast]]
name = "right"
expr = "half_to_e5m2(x)"
[[cast]]
name = "builds"
expr = "half_to_e5m2(x) + NATIVE"
[[cast]]
name = "crashes"
expr = "(__builtin_trap(), x)"
[[cast]]
name = "broken"
expr = "typo(x)"
[[cast]]
name = "elsewhere"
expr = "(__builtin_trap(), x)"
domain = "non-negative"
"""


def explain(castcheck, *arguments):
    done = castcheck.run("explain", *arguments, "--json", "-")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def by(key, items, field):
    return {item[key]: item.get(field) for item in items}


def test_rules_and_libraries_part_ways_above_the_largest_value(castcheck):
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    shown = explain(castcheck, "464.5", "--to", "e4m3fn")
    assert (shown["input"]["code"], shown["below"]["value"], shown["above"]) == (
        "0x43e84000",
        "448",
        None,
    )
    wants = by("rule", shown["rules"], "want")
    assert [wants[name] for name in ("ieee", "saturate", "onnx-24", "riscv")] == [
        "nan",
        "0x7e",
        "0x7e",
        "0x7f",
    ]
    assert by("round", shown["directions"], "want")["toward-zero"] == "0x7e"
    got = by("id", shown["libraries"], "got")
    assert (got["c10/f32-e4m3fn"], got["llvm/f32-e4m3fn"]) == ("0x7e", "0x7f")
    text = castcheck.run("explain", "0x1.dp8", "--to", "e4m3fn").stdout
    assert "halfway, and ties go to the even code" in text
    assert "onnx-19..25" in text
    assert len(text.splitlines()) <= 40


@pytest.mark.parametrize(
    ("arguments", "source", "code"),
    [
        ("0x3f800000", "f32", "0x3f800000"),
        ("0x3ff0000000000000", "f64", "0x3ff0000000000000"),
        ("0x3c00 --from f16", "f16", "0x3c00"),
        ("-0", "f32", "0x80000000"),
        ("-inf", "f32", "0xff800000"),
        ("-.5", "f32", "0xbf000000"),
        ("-0x1.8p1", "f32", "0xc0400000"),
        ("-1e-3", "f32", "0xba83126f"),
        ("NaN", "f32", "0x7fc00000"),
    ],
)
def test_each_way_to_write_a_value(castcheck, arguments, source, code):
    shown = explain(castcheck, *arguments.split(), "--to", "binary6p3se")
    assert (shown["from"], shown["input"]["code"], shown["libraries"]) == (source, code, [])


def test_one_librarys_trouble_does_not_hide_the_others(castcheck):
    native = "\n#ifdef __SSE4_2__\n#define NATIVE 1\n#else\n#define NATIVE 0\n#endif\n"
    castcheck.write("mine.hpp", CONVERTERS + native)
    arguments = ["-1.1", castcheck.write("mine.toml", MANIFEST), "--from", "f16", "--to", "e5m2"]
    shown = explain(castcheck, *arguments)
    assert (shown["below"]["value"], shown["above"]["value"], shown["input_was_rounded"]) == (
        "-1.25",
        "-1",
        True,
    )
    assert [
        (one["id"].split("-")[-1], one.get("got"), one.get("right_by"))
        for one in shown["libraries"]
    ] == [
        *[("right", "0xbc", ["ieee"])] * 2,
        ("builds", "0xbd", []),
        ("builds", "0xbc", ["ieee"]),
        *[("crashes", "crash", [])] * 2,
        ("broken", None, None),
    ]
    text = castcheck.run("explain", *arguments).stdout
    assert text.count("-right") == 1
    assert "-builds (native)" in text
    assert "WRONG by ieee" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("abc --to f16", "cannot read 'abc' as a value"),
        ("1,5 --to f16", "cannot read '1,5'"),
        ("0x3c00 --to e5m2", "say with --from"),
        ("0x13c00 --from f16 --to e5m2", "does not fit the 16 bits"),
        ("1e39 --to f16", "outside the range of the source format, f32"),
        ("1 --to fp8", "ambiguous"),
        ("1", "--to is required"),
        ("1 torchh --to f16", "unknown library 'torchh'"),
        ("1 --to f16 --rule onnx-24", "says nothing"),
    ],
)
def test_what_cannot_be_read(castcheck, arguments, cause):
    assert cause in castcheck.refusal("explain", *arguments.split())
