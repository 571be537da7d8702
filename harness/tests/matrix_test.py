"""`check --matrix`, and the same from a manifest."""

import json
import shutil

import pytest
from driver import BUILD, CONVERTERS, causes, cpu_has, read_report

SOURCE = """
#include <math.h>
inline float never_called(uint32_t b) { return *reinterpret_cast<float*>(&b); }
#define AS(T, x) (*reinterpret_cast<T*>(&(x)))
inline uint16_t punned(float x) {
  const uint32_t b = AS(uint32_t, x);
  __builtin_memcpy(reinterpret_cast<uint32_t*>(&x), &b, 4);
  return (b & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (b + 0x7fff + (b >> 16 & 1)) >> 16;
}
inline uint8_t shifted(uint16_t h) { return half_to_e5m2(h) + (1u >> (h >> 10) >> 1); }
inline uint16_t scaled(float x) { volatile float one = 1; return to_bf16(x * one); }
inline uint16_t added(float x) { volatile float tiny = 0x1p-40f; return to_bf16(x + tiny); }
inline uint16_t asks_for_nan(float x) {
  return isnan(x) ? 0x7fc0 : (bits(x) + 0x7fff + (bits(x) >> 16 & 1)) >> 16;
}
"""

CASTS = {
    "to_bf16": "1..2",
    "punned": "1..2",
    "scaled": "0..1e-37",
    "added": "1..2",
    "asks_for_nan": "0x7f800001",
}
MANIFEST = """
[defaults]
file = "subject.hpp"
from = "f32"
to = "bf16"
matrix = ["g++"]

[[cast]]
name = "shifted"
expr = "shifted(x)"
from = "f16"
to = "e5m2"
""" + "".join(
    f'[[cast]]\nname = "{name}"\nexpr = "{name}(x)"\ndomain = "{domain}"\n'
    for name, domain in CASTS.items()
)


def line_of(text):
    lines = (CONVERTERS + SOURCE).splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def changed(result):
    return {cell["variant"] for cell in result["matrix"] if cell["changed"] or "undefined" in cell}


def sites(result):
    (found,) = result["diagnosis"]
    assert found["cause"] == "undefined-behaviour"
    return [(int(site["location"].split(":")[1]), site["text"]) for site in found["sites"]]


def test_a_projects_matrix_says_what_each_cast_depends_on(castcheck):
    castcheck.write("subject.hpp", CONVERTERS + SOURCE)
    castcheck.write("castcheck.toml", MANIFEST)

    def gate(status, *arguments):
        done = castcheck.run("gate", *arguments)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    report = read_report(gate(1, "--json", "-"))
    results = {result["subject"]: result for result in report["results"]}
    assert not any("unavailable" in cell for one in results.values() for cell in one["matrix"])
    assert (results["to_bf16"]["verdict"], changed(results["to_bf16"])) == ("pass", set())
    levels = ("-O2", "-O3 -march=native")
    fast_math = {"-O2 -ffast-math, inlined", "-O2 -ffast-math, one call each"}
    assert changed(results["scaled"]) == {f"{level}, FTZ/DAZ" for level in levels} | fast_math
    assert changed(results["added"]) == {f"{level}, rounding up" for level in levels}
    assert changed(results["asks_for_nan"]) == fast_math
    assert causes(results["scaled"]) == causes(results["added"]) == {"environment"}

    ((line, text),) = sites(results["punned"])
    assert (line, "std::bit_cast" in text) == (line_of("b = AS("), True)
    ((line, text),) = sites(results["shifted"])
    assert (line, "shift exponent 32" in text) == (line_of("1u >>"), True)
    assert results["punned"]["mismatches"] == 0

    for shard in (1, 2):
        gate(0, "--shard", f"{shard}/2", "--record", f"{shard}.json")
    merged = json.loads(gate(1, "--report", "1.json", "2.json", "--json", "-"))["results"]
    for whole, joined in zip(report["results"], merged, strict=True):
        for field in ("verdict", "mismatches", "digest", "variation"):
            assert whole.get(field) == joined.get(field)
        for ours, theirs in zip(whole["matrix"], joined["matrix"], strict=True):
            assert ours | {"ranges": None} == theirs | {"ranges": None}

    gate(0, "--update")
    assert "5 with accepted deviations" in gate(0, "--report", "1.json", "2.json")
    baseline = (castcheck.folder / "castcheck.baseline.json").read_text()
    assert "subject.hpp: const uint32_t b = AS(uint32_t, x);" in baseline
    castcheck.write("castcheck.toml", MANIFEST.replace('matrix = ["g++"]', ""))
    assert gate(1).count("Its matrix no longer runs with gcc") == len(results)


def test_each_compiler_on_the_path_is_tried(castcheck):
    folder = castcheck.folder / "bin"
    folder.mkdir()
    for program in ("c++", "g++", "clang++-19", "as", "ld", "readelf", "addr2line"):
        (folder / program).symlink_to(shutil.which(program))
    castcheck.env["PATH"] = str(folder)
    arguments = castcheck.arguments("punned(x)", "f32 bf16", "--domain=1..2", source=SOURCE)
    done = castcheck.run(*arguments, "--matrix")
    assert done.returncode == 1
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["pointer", "puns", "undefined", "undefined"] in rows
    assert "clang 19" in done.stdout
    assert "not run" not in done.stdout


def test_a_bad_access_before_the_first_call_fails(castcheck):
    source = "char* volatile table = new char[4];\nvolatile char past = table[4];\n"
    result = castcheck.check("half_to_e5m2(x)", "f16 e5m2", "--compilers", "g++", source=source)
    assert any("heap-buffer-overflow" in text for _, text in sites(result))


def test_a_compiler_that_is_asked_for_must_work(castcheck):
    arguments = castcheck.arguments("half_to_e5m2(x)", "f16 e5m2")
    assert "cannot run 'no-such++'" in castcheck.refusal(*arguments, "--compilers", "no-such++")
    assert "does not build with" in castcheck.refusal(*arguments, "--compilers", "false")


@pytest.mark.skipif(not cpu_has("avx2"), reason="it takes vector shifts, which do not wrap")
def test_hips_shift_count_wraps_unless_it_is_inlined_and_vectorised(castcheck):
    castcheck.env["CASTCHECK_PATH"] = str(BUILD / "hip-6.2")
    cast = "hip/f32-e5m2fnuz-satfinite"
    done = castcheck.run("check", cast, "--quick", "--compilers", "clang++-19", "--json", "-")
    (result,) = read_report(done.stdout)["results"]
    cells = {cell["variant"]: cell for cell in result["matrix"]}
    assert result["passes"][0]["new_mismatches"] == 0
    assert cells["-O3 -march=native, inlined"]["changed"] == 0
    assert cells["-O3 -march=native, one call each"]["wrong"] > 0
    (undefined,) = (one for one in result["diagnosis"] if one["cause"] == "undefined-behaviour")
    assert any(
        "amd_hip_fp8.h" in site["location"] and "shift exponent" in site["text"]
        for site in undefined["sites"]
    )
