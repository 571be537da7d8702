"""`fuzz`, and the gate's replay of its findings."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from driver import CONVERTERS, ROOT, Castcheck, causes, read_report

FUZZED = ROOT / "harness/tests/fuzzed.h"
CONSTANT = "0x40591d2c3b4a5968"
# A search ends with its finding, so this bounds only a failing test.
LONG = ("--seconds", 60, "--seed", 1)
BRIEF = ("--seconds", 0.3, "--seed", 1)

# Each with its cause and its simplest input.
EXPRESSIONS = {
    "rounds_twice": ("double-rounding", "0x3ff0020000000001"),
    "loses_nan": ("nan-lost", "0x7ff0000000000001"),
    "hides_a_constant": ("unexplained", CONSTANT),
    "hides_a_value": ("unexplained", "0x40934a4584f4c6e7"),
    "hides_a_field": ("subnormal", "0x00591d2c3b4a5000"),
    "shifts_too_far": ("undefined-behaviour", "0x0000000000000000"),
}
# Each with the length of its shortest call.
ARRAYS = {
    "bad_tail": 13,
    "writes_past_end": 3,
    "reads_past_end": 9,
    "needs_alignment": 1,
    "skips_one": 20,
    "ignores_zero": 1,
    "swaps_after_nan": 2,
}
DEFAULTS = '[defaults]\nfile = "fuzzed.hpp"\nfrom = "f64"\nto = "f16"\nflags = ["-O2"]\n'


def entry(name, code=None):
    key, call = ("array", "in, out, n") if name in {*ARRAYS, "right_array"} else ("expr", "x")
    return f'[[cast]]\nname = "{name}"\n{key} = "{code or f"{name}({call})"}"\n'


def fuzz(castcheck, status, *arguments):
    done = castcheck.run("fuzz", "--json", "-", *arguments)
    assert done.returncode == status, done.stdout + done.stderr
    results = read_report(done.stdout)["results"]
    assert {result["coverage"] for result in results} == {"sampled"}
    return {result["subject"]: result for result in results}


def fuzz_one(castcheck, status, code, cast, *options, **subject):
    (result,) = fuzz(
        castcheck, status, *castcheck.arguments(code, cast, *options, **subject)[1:]
    ).values()
    return result


def line_of(text):
    lines = FUZZED.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.fixture(scope="module")
def planted(program, tmp_path_factory):
    castcheck = Castcheck(program, tmp_path_factory.mktemp("planted faults"))
    shutil.copy(FUZZED, castcheck.folder / "fuzzed.hpp")
    castcheck.write("castcheck.toml", DEFAULTS + "".join(map(entry, [*EXPRESSIONS, *ARRAYS])))
    return castcheck, fuzz(castcheck, 1, *LONG)


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_a_fault_is_found_named_and_shrunk(planted, name):
    (found,) = planted[1][name]["diagnosis"]
    assert (found["cause"], found["example"]["input"]) == EXPRESSIONS[name]


@pytest.mark.parametrize("name", ARRAYS)
def test_an_arrays_fault_is_shrunk_to_its_shortest_call(planted, name):
    (found,) = planted[1][name]["diagnosis"]
    assert (found["cause"], len(found["call"]["inputs"])) == ("position", ARRAYS[name])
    assert found["call"].get("output_offset") == (3 if name == "needs_alignment" else None)


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("shifts_too_far", "1 >> -exponent", "shift exponent 1023 is too large"),
        ("writes_past_end", "out[n] = 0", "writes outside `out`"),
        ("reads_past_end", "in[n] ==", "reads outside `in`"),
    ],
)
def test_a_sanitizers_finding_has_its_line(planted, name, source, words):
    (found,) = planted[1][name]["diagnosis"]
    assert words in found["text"]
    assert found["sites"][0]["location"].split("/")[-1].split(":")[:2] == [
        "fuzzed.hpp",
        str(line_of(source)),
    ]


@pytest.mark.parametrize("name", ["shifts_too_far", "needs_alignment"])
def test_the_replay_command_shows_it_again(planted, name):
    castcheck, results = planted
    (found,) = results[name]["diagnosis"]
    words = shlex.split(found["replay"])
    again = fuzz(castcheck, 1, *words[words.index("fuzz") + 1 :])[name]
    assert again["diagnosis"][0]["text"] == found["text"]


def test_each_pasted_test_fails_until_its_fault_is_fixed(planted):
    castcheck, results = planted
    names = ["hides_a_constant", "shifts_too_far", "bad_tail", "writes_past_end"]
    names += ["needs_alignment", "ignores_zero"]
    broken = "".join(results[name]["regression_test"] for name in names)
    fixed = broken.replace("TEST(Castcheck", "TEST(Fixed")
    for name in names:
        fixed = fixed.replace(f"{name}(", "right_array(" if name in ARRAYS else "right(")
    includes = '#include <bit>\n#include <gtest/gtest.h>\n#include "fuzzed.hpp"\n'
    source = castcheck.write("pasted.cpp", includes + broken + fixed)
    flags = ["-std=c++20", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    program = castcheck.folder / "pasted"
    subprocess.run(
        ["clang++-19", *flags, source, "-lgtest_main", "-lgtest", "-o", program], check=True
    )

    def passes(pattern):
        environment = dict(os.environ, ASAN_OPTIONS="symbolize=0:detect_leaks=0")
        return (
            subprocess.run([program, f"--gtest_filter={pattern}"], env=environment).returncode == 0
        )

    assert passes("Fixed.*")
    assert not any(passes(f"Castcheck.{name.title().replace('_', '')}*") for name in names)


def test_right_converters_give_nothing_and_the_corpus_persists(castcheck):
    shutil.copy(FUZZED, castcheck.folder / "fuzzed.hpp")
    castcheck.write("castcheck.toml", DEFAULTS + entry("right") + entry("right_array"))
    for result in fuzz(castcheck, 0, *BRIEF).values():
        assert result["verdict"] == "pass"
        assert result["fuzz"]["guided_runs"] > 0
        assert result["fuzz"]["conversions"] > result["inputs"] > 0
    corpus = castcheck.folder / "castcheck-fuzz/right.f64-f16/corpus"
    assert len(list(corpus.iterdir())) > 10
    # A file of the corpus is an input, as the machine stores it.
    (corpus / "mine").write_bytes(int(CONSTANT, 16).to_bytes(8, "little"))
    hashed = f"right(x) ^ (bits_of(x) % 1000000007 == {CONSTANT} % 1000000007)"
    castcheck.write("castcheck.toml", DEFAULTS + entry("right", hashed))
    assert fuzz(castcheck, 1, *BRIEF)["right"]["examples"][0]["input"] == CONSTANT


def test_both_default_builds_are_fuzzed_within_the_domain(castcheck):
    source = """
        #include <stdlib.h>
        uint16_t narrow(float x) {
          if (!(x >= 1 && x <= 2)) abort();
        #ifndef __SSE4_2__
          if (bits(x) == 0x3fa5c3d7) return 0;
        #endif
          return to_bf16(x);
        }"""
    file = castcheck.write("subject.c", CONVERTERS + source)
    result = fuzz_one(castcheck, 1, "narrow(x)", "f32 bf16", "--domain=1..2", *LONG, file=file)
    (example,) = result["examples"]
    assert (example["input"], example["build"]) == ("0x3fa5c3d7", "portable")


def test_undefined_behaviour_before_the_first_call_is_a_finding(castcheck):
    source = "volatile int far = 48;\nconst unsigned table = 1u << far;\n"
    result = fuzz_one(castcheck, 1, "half_to_e5m2(x)", "f16 e5m2", "--", "-O2", source=source)
    (site,) = result["diagnosis"][0]["sites"]
    assert site["source"] == "subject.hpp: const unsigned table = 1u << far;"


def test_integers_and_refusals(castcheck):
    source = """
        inline int32_t checked(int64_t x) {
          if (x != int32_t(x) && x != 0x1234567890abcdef) throw 1;
          return x;
        }"""
    options = ("--refuse", "out-of-range", *LONG, "--", "-O2")
    result = fuzz_one(castcheck, 1, "checked(x)", "i64 i32", *options, source=source)
    assert result["examples"][0]["input"] == "0x1234567890abcdef"


def test_a_refusal_that_only_the_vector_body_misses(castcheck):
    source = """
        inline void narrow(const int16_t* in, int8_t* out, size_t n) {
          for (size_t i = 0; i < n; ++i)
            out[i] = in[i] < -128 || in[i] > (i < n / 64 * 64 ? 128 : 127) ? throw 1 : in[i];
        }"""
    options = ("--rule", "checked", "--domain=100..200", *LONG, "--", "-O2")
    result = fuzz_one(castcheck, 1, "narrow(in, out, n)", "i16 i8", *options, source=source)
    assert result["examples"][0]["input"] == "0x0080"


def test_a_refusal_does_not_vouch_for_the_next_input(castcheck):
    """It leaves no output, and the word in its place must not count as a right one."""
    source = "inline int8_t checked(int16_t x) { return x == 1001 ? 0 : throw 1; }"
    finding = {"schema": 1, "from": "i16", "inputs": ["0x03e8", "0x03e9"]}
    file = castcheck.write("finding.json", json.dumps(finding))
    options = ("--rule", "checked", "--domain=1000..1010", "--replay", file, "--", "-O2")
    result = fuzz_one(castcheck, 1, "checked(x)", "i16 i8", *options, source=source)
    assert result["examples"][0]["input"] == "0x03e9"


FATAL = {
    "crash": ("*(volatile int*)8 = 1", "crash", "crashed with SIGSEGV"),
    "throws": ("throw 1", "crash", "crashed with SIGABRT"),
    "exits": ("exit(0)", "crash", "exited"),
    "hang": ("for (;;) usleep(1000)", "hang", "made no progress"),
    "allocates": ("sink = (char*)malloc(1ull << 40)", "crash", "MB of memory"),
    "overruns": ("sink = (char*)malloc(1); sink[1] = 0", "undefined-behaviour", "heap-buffer"),
}


def test_a_subject_that_does_not_return_is_a_finding_with_its_input(castcheck):
    source = "#include <stdlib.h>\n#include <unistd.h>\nchar* volatile sink;\nint main() {}\n"
    manifest = DEFAULTS.replace("f64", "f32").replace("f16", "bf16") + 'domain = "1..2"\n'
    for name, (action, _, _) in FATAL.items():
        source += (
            f"int {name}(float x) {{ if (x == 1.2345f) {{ {action}; }} return to_bf16(x); }}\n"
        )
        manifest += entry(name)
    castcheck.write("fuzzed.hpp", CONVERTERS + source)
    castcheck.write("castcheck.toml", manifest)
    results = fuzz(castcheck, 1, *LONG, "--timeout", 0.5)
    for name, (_, cause, words) in FATAL.items():
        (found,) = results[name]["diagnosis"]
        assert (found["cause"], found["example"]["input"]) == (cause, "0x3f9e0419")
        assert words in found["text"]
    assert not list(castcheck.folder.glob("crash-*"))


class TestWithTheGate:
    @pytest.fixture
    def plant(self, castcheck):
        castcheck.write("castcheck.toml", DEFAULTS + entry("narrow") + 'domain = "64..2048"\n')

        def write(code):
            narrow = f"inline uint16_t narrow(double x) {{ return {code}; }}"
            castcheck.write("fuzzed.hpp", FUZZED.read_text() + narrow)

        return write

    def gate(self, castcheck, status, *arguments):
        done = castcheck.run("gate", *arguments)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def test_a_finding_fails_the_gate_until_it_is_fixed(self, castcheck, plant):
        plant("hides_a_constant(x)")
        self.gate(castcheck, 0, "--update")
        self.gate(castcheck, 0, "--record", "before.json")
        fuzz(castcheck, 1, *LONG)
        text = self.gate(castcheck, 1)
        assert "FAIL narrow/f64-f16@fuzz: new deviation" in text
        assert CONSTANT in text
        assert "skipped" in self.gate(castcheck, 1, "--report", "before.json")
        for shard in (1, 2):
            self.gate(castcheck, 0, "--shard", f"{shard}/2", "--record", f"{shard}.json")
        assert CONSTANT in self.gate(castcheck, 1, "--report", "1.json", "2.json")
        plant("right(x)")
        self.gate(castcheck, 0)

    def test_what_the_baseline_accepts_does_not_stop_the_search(self, castcheck, plant):
        plant("rounds_twice(x)")
        assert causes(fuzz(castcheck, 1, *LONG)["narrow"]) == {"double-rounding"}
        self.gate(castcheck, 0, "--update")
        result = fuzz(castcheck, 0, *BRIEF)["narrow"]
        assert result["fuzz"]["accepted"] == ["double-rounding"]
        assert result["fuzz"]["guided_runs"] > 0

        plant(f"rounds_twice(x) ^ (bits_of(x) == {CONSTANT})")
        assert fuzz(castcheck, 1, *LONG)["narrow"]["examples"][0]["input"] == CONSTANT
        self.gate(castcheck, 0, "--update")
        assert fuzz(castcheck, 0, *BRIEF)["narrow"]["fuzz"]["guided_runs"] > 0

    def test_an_accepted_variation_hides_nothing_else(self, castcheck, plant):
        """A baseline with a bad tail, and with a dependence on the matrix's modes."""
        entry = {"rule": "ieee", "coverage": "directed", "inputs": 1, "digest": "0" * 16}
        everywhere = {"inputs": 10**7, "extent": ["0x0000000000000000..0x7fefffffffffffff"]}

        def accept(cause, **fields):
            accepted = entry | fields | {"mismatches": 10**7}
            accepted["causes"] = [everywhere | {"cause": cause}]
            baseline = {"schema": 1, "casts": {"narrow/f64-f16": accepted}}
            castcheck.write("castcheck.baseline.json", json.dumps(baseline))

        accept("position")
        plant("hides_a_field(x)")
        (found,) = fuzz(castcheck, 1, *LONG)["narrow"]["diagnosis"]
        assert found["example"]["input"].startswith("0x40591d2c3b4a5")
        assert found["cause"] != "position"
        fuzz(castcheck, 1, "castcheck.toml:narrow/f64-f16", "--input", CONSTANT)
        accept("environment", matrix_mismatches=10**7)
        plant("rounds_twice(x)")
        assert causes(fuzz(castcheck, 1, *LONG)["narrow"]) == {"double-rounding"}

    def test_a_stored_finding_is_read_and_a_damaged_one_refused(self, castcheck, plant):
        plant("hides_a_constant(x)")
        stored = (ROOT / "harness/tests/stored/finding-schema-1.json").read_text()
        path = "castcheck-fuzz/narrow.f64-f16/mine.json"
        castcheck.write(path, "\ufeff" + stored.replace("\n", "\r\n"))
        assert CONSTANT in self.gate(castcheck, 1)
        castcheck.write(path, json.dumps(json.loads(stored) | {"inputs": ["0x1"]}))
        assert "@fuzz" not in self.gate(castcheck, 0)
        for change, words in [
            ({"inputs": []}, "from 1 to"),
            ({"from": "f32"}, "are not f64"),
            ({"input": []}, "did you mean 'inputs'"),
            ({"schema": 2}, "schema"),
        ]:
            castcheck.write(path, json.dumps(json.loads(stored) | change))
            done = castcheck.run("gate")
            assert done.returncode == 2
            assert words in done.stderr
            assert "mine.json" in done.stderr


def test_without_clang_or_its_runtime_it_names_the_package(castcheck):
    arguments = ["fuzz", "--expr", "x", "--from", "f32", "--to", "f32"]
    folder = castcheck.folder / "bin"
    folder.mkdir()
    (folder / "c++").symlink_to(shutil.which("c++"))
    castcheck.env["PATH"] = str(folder)
    assert "apt install clang-19 libclang-rt-19-dev" in castcheck.refusal(*arguments)
    bare = f'#!/bin/sh\nexec {shutil.which("clang++-19")} -resource-dir=/nowhere "$@"\n'
    castcheck.write("bin/clang++", bare).chmod(0o755)
    assert "apt install libclang-rt-19-dev" in castcheck.refusal(*arguments)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "say what to fuzz"),
        ("--expr x --from f32 --to f32 --seconds 0", "--seconds must be above 0"),
        ("--expr x --from f32 --to f32 --device gpu", "only casts on the CPU"),
        ("--expr x --from f32 --to f32 --replay none.json", "no such file"),
        ("--expr y --from f32 --to f32", "does not build"),
    ],
)
def test_bad_input(castcheck, arguments, words):
    assert words in castcheck.refusal("fuzz", *arguments.split())


def test_only_what_the_conversion_calls_has_to_link(castcheck):
    source = "int elsewhere(int); int unused(int n) { return n > 3 ? elsewhere(n) : 0; }"
    result = fuzz_one(
        castcheck, 0, "half_to_e5m2(x)", "f16 e5m2", *BRIEF, "--", "-O1", source=source
    )
    assert result["verdict"] == "pass"


def test_an_interrupt_stops_the_search(castcheck):
    arguments = castcheck.arguments("half_to_e5m2(x)", "f16 e5m2", "--seconds", 600, "--", "-O2")
    corpus = castcheck.folder / "castcheck-fuzz/subject.f16-e5m2/corpus"
    with castcheck.start("fuzz", *arguments[1:]) as process:
        while process.poll() is None and not list(corpus.glob("*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == -signal.SIGINT
