"""`gate` and `init`, as a maintainer would use them."""

# ruff: noqa: E501 (a table reads best with one case in a line)

import json
import re
import shutil
import subprocess

import pytest
import tomllib
from driver import BUILD, CONVERTERS, ROOT

BASELINE = "castcheck.baseline.json"
STORED = ROOT / "harness/tests/stored/baseline-schema-1.json"

CONFIG = """
[defaults]
file = "include/narrow.hpp"
from = "f16"
to = "e5m2"

[[cast]]
name = "narrow"
expr = "narrow(x)"

[[cast]]
name = "wide"
expr = "to_bf16(x)"
from = "f32"
to = "bf16"
domain = "1..2"
"""


class Project:
    def __init__(self, castcheck):
        self.castcheck = castcheck
        self.baseline = castcheck.folder / BASELINE
        castcheck.write("include/narrow.hpp", '#include "detail/fault.hpp"')
        self.configure(CONFIG)
        self.plant("0")

    def configure(self, text):
        self.castcheck.write("castcheck.toml", text)

    def plant(self, offset):
        """The header that this edits is included only indirectly."""
        narrow = f"inline uint8_t narrow(uint16_t x) {{ return half_to_e5m2(x) + ({offset}); }}"
        native = "\n#ifdef __SSE4_2__\n#define NATIVE 1\n#else\n#define NATIVE 0\n#endif\n"
        self.castcheck.write("include/detail/fault.hpp", CONVERTERS + native + narrow)

    def gate(self, status, *arguments):
        before = self.baseline.read_bytes() if self.baseline.exists() else None
        done = self.castcheck.run("gate", *arguments)
        assert done.returncode == status, done.stdout + done.stderr
        if "--update" not in arguments or status == 2:
            assert (self.baseline.read_bytes() if self.baseline.exists() else None) == before
        return done.stdout + done.stderr

    def casts(self):
        return json.loads(self.baseline.read_text())["casts"]


@pytest.fixture
def project(castcheck):
    return Project(castcheck)


def test_without_a_baseline_every_cast_must_conform(project):
    assert "The gate passes: 2 casts" in project.gate(0)
    project.plant("x == 0x3c01")
    shown = project.gate(1)
    assert "FAIL narrow/f16-e5m2: new deviation" in shown
    assert "gate --update" in shown
    (replay,) = (line.split("replay ")[1] for line in shown.splitlines() if "replay " in line)
    castcheck = project.castcheck
    again = subprocess.run(["bash", "-c", replay], cwd=castcheck.folder, env=castcheck.env)
    assert again.returncode == 1


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("0", "x == 0x3c01", "new deviation"),
        ("x == 0x3c01", "x == 0x3c02", "changed"),
        ("x == 0x3c01", "2 * (x == 0x3c01)", "changed"),
        ("x == 0x3c01", "0", "fixed"),
        ("x == 0x3c01 && !NATIVE", "2 * (x == 0x3c01 && !NATIVE)", "changed"),
        ("x == 0x3c01", "x == 0x3c01 && NATIVE", "changed"),
        ("0", "-((x & 0x7fff) >= 0x7b80 && (x & 0x7fff) < 0x7c00)", "new rule"),
        ("0", "0 * sizeof(char[2 * NATIVE - 1])", "less coverage"),
    ],
)
def test_every_change_fails_until_it_is_accepted(project, before, after, status):
    project.plant(before)
    project.gate(0, "--update")
    project.gate(0)
    project.plant(after)
    assert f"FAIL narrow/f16-e5m2: {status}\n" in project.gate(1)
    assert status in project.gate(0, "--update")
    project.gate(0)


def test_an_upgrade_of_c10_is_noticed(castcheck):
    castcheck.write(
        "castcheck.toml", '[[cast]]\nlibrary = "c10"\nfrom = "f32"\nto = ["e4m3fn", "bf16"]'
    )
    castcheck.env["CASTCHECK_PATH"] = str(BUILD / "c10-2.10")
    assert castcheck.run("gate", "--update").returncode == 0
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    done = castcheck.run("gate")
    assert done.returncode == 1
    assert "FAIL c10/f32-e4m3fn: new rule\n  e4m3fn now saturates" in done.stdout
    assert "fails on 1 of 2 casts" in done.stdout


def test_a_declared_rule_that_no_longer_holds_is_put_into_words(project):
    project.configure(CONFIG.replace('"narrow(x)"', '"narrow(x)"\nrule = "ieee"'))
    project.gate(0, "--update")
    project.plant("-((x & 0x7fff) >= 0x7b80 && (x & 0x7fff) <= 0x7c00)")
    assert "e5m2 now saturates" in project.gate(1)


def test_what_is_not_checked_as_before_fails(project):
    project.gate(0, "--update")
    assert "wide/f32-bf16: less coverage" in project.gate(1, "--quick")
    assert "less coverage" in project.gate(1, "--shard", "1/2")
    assert "excludes" in project.gate(2, "--shard", "1/2", "--update")
    for old, new, status in [
        ("1..2", "1..1.5", "less coverage"),
        ('"wide"', '"renamed"', "missing"),
        ('domain = "1..2"', 'domain = "1..2"\nwhen = "0"', "skipped"),
    ]:
        project.configure(CONFIG.replace(old, new))
        assert f"FAIL wide/f32-bf16: {status}" in project.gate(1)
    before = project.casts()
    assert "cannot be accepted" in project.gate(1, "--update")
    assert project.casts() == before


def test_a_crash_or_a_build_error_is_never_accepted(project):
    project.gate(0, "--update")
    before = project.casts()
    project.plant("x == 7 ? __builtin_trap(), 0 : 0")
    assert "did not return" in project.gate(1, "--update")
    assert project.casts() == before
    project.plant("typo")
    assert "does not build" in project.gate(2)
    project.gate(2, "--update")


def test_the_baseline_is_stable_and_keeps_its_reasons(project):
    project.plant("-((x & 0xff) > 0x80 && (x & 0x7fff) < 0x7c00)")
    project.gate(0, "--update")
    stored = STORED.read_text()
    assert project.baseline.read_text() == stored.replace("Old checkpoints need it.", "")

    project.baseline.write_bytes(b"\xef\xbb\xbf" + stored.replace("\n", "\r\n").encode())
    config = project.castcheck.folder / "castcheck.toml"
    config.write_bytes(b"\xef\xbb\xbf" + CONFIG.replace("\n", "\r\n").encode())
    assert "Old checkpoints need it." in project.gate(0)
    project.gate(0, "--update", "--jobs", "3")
    assert project.baseline.read_text() == stored
    project.plant("x == 9")
    project.gate(0, "--update")
    assert project.casts()["narrow/f16-e5m2"]["reason"] == "Old checkpoints need it."


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"schema": 1', '"schema": 2', ":2: schema: its schema is 2, and this castcheck reads schema 1; a newer"),
        ('"rule"', '<<<<<<< HEAD\n"rule"', ":5: parse error"),
        ('"reason": ""', '"reasn": ""', "unknown key 'reasn'; did you mean 'reason'?"),
        ('"inputs": 65536', '"inputs": "many"', ':7: inputs: "many" is not a count'),
        ('"digest": "', '"digest": "0', ":9: digest:"),
        ('"coverage": "exhaustive",', "", ":4: narrow/f16-e5m2: the key 'coverage' is missing"),
        ("wide/f32-bf16", "narrow/f16-e5m2", "stands twice"),
        ('"casts": {', '"casts": ' + "[" * 100_000, "nests over"),
        ("{", " " * 2**24, "over 16 MiB"),
    ],
    ids=range(9),
)  # fmt: skip
def test_a_damaged_baseline_is_refused_and_left_alone(project, old, new, cause):
    project.baseline.write_text(STORED.read_text().replace(old, new, 1))
    shown = project.gate(2, "--update")
    assert BASELINE in shown
    assert cause in shown


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("domain =", "domian =", ":16: unknown key 'domian'; did you mean 'domain'?"),
        ('"wide"', '"narrow"', ":12: duplicate name 'narrow': the cast at line 7"),
        ('"wide"', "7", ":12: 'name' must be a string"),
        ('domain = "1..2"', "timeout = 0", ":16: 'timeout' must be a number above 0"),
        ('domain = "1..2"', 'library = "c10"', "unknown key"),
        ("include/narrow", r"include\fast", ":3: 'file' has a control character; write paths with /"),
        ("[defaults]", '[formats]\nf16 = "bf16"\n[defaults]', ":3: 'f16' is already a format"),
        ("[defaults]", '[formats]\nmine = "custom:e0m1"\n[defaults]', ":3: mine: bad format"),
        ("[defaults]", '[[cast]]\nlibrary = "c11"\n[defaults]', ":3: library: unknown library 'c11'"),
        ("[defaults]", '[[cast]]\nlibrary = "eigen"\nto = "e5m2"\n[defaults]', ":2: eigen has no such cast"),
        ('"1..2"', "[" * 10_000, ":16: "),
    ],
    ids=range(11),
)  # fmt: skip
def test_a_bad_project_file(project, old, new, cause):
    project.configure(CONFIG.replace(old, new))
    shown = project.gate(2)
    assert "castcheck.toml" in shown
    assert cause in shown


def test_paths_that_would_lose_or_hide_something(project):
    assert "no such file: 'typo.json'" in project.gate(2, "--baseline", "typo.json")
    assert "would overwrite an input" in project.gate(2, "--json", BASELINE)
    assert "would overwrite an input" in project.gate(2, "--junit", "castcheck.toml")
    assert "would overwrite another output" in project.gate(2, "--junit", "a", "--markdown", "a")
    assert "already exists" in project.castcheck.refusal("init")


def test_init_writes_a_start_that_works(castcheck):
    assert "`castcheck init`" in castcheck.refusal("gate")
    assert castcheck.run("init", "--config", "sub/casts.toml").returncode == 0
    assert castcheck.run("gate", "--update", "-c", "sub/casts.toml").returncode == 0
    assert (castcheck.folder / "sub/casts.baseline.json").exists()
    start = (castcheck.folder / "sub/casts.toml").read_text()
    assert len(tomllib.loads(re.sub(r"(?m)^# (?=\[\[|\w+ = )", "", start))["cast"]) == 4


def test_the_example_passes_its_gate(castcheck):
    shutil.copytree(ROOT / "examples", castcheck.folder, dirs_exist_ok=True)
    assert castcheck.run("gate", "--quick").returncode == 0


def test_a_format_of_ones_own(project):
    own = '[formats]\nmy8 = "custom:e5m2,bias=15"\n' + CONFIG.replace('"e5m2"', '"my8"')
    project.configure(own)
    assert "narrow/f16-my8" in project.gate(0)


CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(p C CXX)
add_library(mine SHARED src/convert.cpp src/plain.c src/table.c)
target_include_directories(mine PRIVATE "the headers")
target_compile_definitions(mine PRIVATE "SHIFT=sizeof \\"1 3 5 7\\"")
"""
BUILT = """
[defaults]
from = "e5m2"
to = "f16"
[[cast]]
name = "header"
file = "the headers/convert.hpp"
expr = "widen(x)"
[[cast]]
name = "c"
file = "src/plain.c"
expr = "hidden(x)"
sources = ["src/table.c"]
[[cast]]
name = "symbol"
file = "build/libmine.so"
symbol = "exported"
[[cast]]
name = "declared"
symbol = "void exported_array(unsigned char*, int, unsigned short*)"
array = "exported_array(in, n, out)"
link = ["mine"]
flags = ["-Lbuild"]
"""


def test_subjects_build_the_way_the_project_does(castcheck):
    castcheck.write("CMakeLists.txt", CMAKE)
    header = "#if defined(__clang__) && defined(NDEBUG)\ninline int widen(int x) { return x << SHIFT; }\n#endif"
    castcheck.write("the headers/convert.hpp", header)
    castcheck.write("src/convert.cpp", '#include "convert.hpp"')
    castcheck.write("src/table.c", "int shift(void) { return 8; }")
    plain = """int shift(void);
    static int hidden(int class) { return class << shift(); }
    unsigned short exported(unsigned char x) { return hidden(x); }
    void exported_array(unsigned char* in, int n, unsigned short* out) { while (n--) out[n] = hidden(in[n]); }
    """
    castcheck.write("src/plain.c", plain)
    castcheck.write("castcheck.toml", BUILT)
    options = [
        "-DCMAKE_CXX_COMPILER=clang++-19",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    ]
    subprocess.run(["cmake", "-B", "build", *options], cwd=castcheck.folder, check=True)
    subprocess.run(["cmake", "--build", "build"], cwd=castcheck.folder, check=True)

    assert castcheck.run("gate").returncode == 2
    done = castcheck.run("gate", "-p", "build", "--json", "-")
    assert done.returncode == 0, done.stderr
    (build,) = json.loads(done.stdout)["results"][0]["builds"]
    assert "clang" in build["compiler_version"]
    assert "-O3" in build["flags"]
    cast = ["--from", "e5m2", "--to", "f16"]
    assert castcheck.run("check", "build/libmine.so", "--symbol", "exported", *cast).returncode == 0
    assert "absent" in castcheck.refusal("check", "build/libmine.so", "--symbol", "absent", *cast)
    assert "CMAKE_EXPORT_COMPILE_COMMANDS" in castcheck.refusal("gate", "-p", "src")

    castcheck.write("src/table.c", "int shift(void) { return 7; }")
    subprocess.run(["cmake", "--build", "build"], cwd=castcheck.folder, check=True)
    assert "fails on 3 of 4" in castcheck.run("gate", "-p", "build").stdout


WRONG_IF_BUG = "#ifndef BUG\n#define BUG 0\n#endif\nint widen(int x) { return (x << 8) + BUG; }\n"


@pytest.mark.parametrize(
    ("keys", "commands", "status"),
    [
        ('file = "a.cpp"', ["c++ -c ../a.cpp", "c++ -DBUG -o bad.o -c ../a.cpp"], 2),
        ('file = "a.cpp"\nlike = "bad"', ["c++ -c ../a.cpp", "c++ -DBUG -o bad.o -c ../a.cpp"], 1),
        ('file = "a.cpp"', ["c++ -c ../a.cpp", "c++ -fPIC -Da_EXPORTS -Wall -c ../a.cpp"], 0),
        ('file = "a.cpp"', ["c++ -c ../other.cpp"], 2),
        ('file = "w.h"', ["c++ -c ../other.cpp", "c++ -DBUG -c ../a.cpp"], 1),
        ('headers = "w.h"', ["c++ -I.. -DBUG -c ../a.cpp"], 1),
        ('file = "api.h"\nsources = "a.cpp"', ["c++ -c ../other.cpp", "c++ -DBUG -c ../a.cpp"], 1),
        ('file = "a.cpp"', ["ccache c++ @flags.rsp -D S=a.c -Wp,-MMD,no/x.d -oa.o -c ../a.cpp"], 1),
        ('file = "as.c"', ["c++ -c ../as.c"], 1),
        ('file = "as.c"', ["cc -c ../as.c"], 0),
    ],
    ids=range(10),
)  # fmt: skip
def test_the_right_command_is_taken_or_none(castcheck, keys, commands, status):
    for name, text in {
        "w.h": WRONG_IF_BUG,
        "a.cpp": '#include "w.h"',
        "as.c": '#ifdef __cplusplus\n#define BUG 1\n#endif\n#include "w.h"',
        "api.h": "int widen(int);",
        "other.cpp": '#include "api.h"',
        "b/gen/config.h": "#define BUG 1",
        "b/flags.rsp": "-Igen\n-include config.h",
    }.items():
        castcheck.write(name, text)
    (castcheck.folder / "link").symlink_to("b")
    entries = [{"directory": ".", "file": one.split()[-1], "command": one} for one in commands]
    castcheck.write("b/compile_commands.json", json.dumps(entries))
    castcheck.write(
        "castcheck.toml", f'[[cast]]\n{keys}\nexpr = "widen(x)"\nfrom = "e5m2"\nto = "f16"'
    )
    done = castcheck.run("gate", "-p", "link")
    assert done.returncode == status, done.stdout + done.stderr
    assert status != 2 or "with `like`" in done.stderr


def test_a_symbol_comes_from_the_library_that_is_named(castcheck):
    castcheck.write("w.c", WRONG_IF_BUG)
    (castcheck.folder / "old").mkdir()
    for options in (["-o", "old/libw.so.1"], ["-o", "libw.so", "-DBUG"]):
        command = ["cc", "-shared", "-fPIC", "-Wl,-soname,libw.so.1", "w.c", *options]
        subprocess.run(command, cwd=castcheck.folder, check=True)
    castcheck.env["LD_LIBRARY_PATH"] = str(castcheck.folder / "old")
    check = ["check", "libw.so", "--from", "e5m2", "--to", "f16", "--symbol"]
    assert castcheck.run(*check, "int widen(int)").returncode == 1
    assert "does not export toascii" in castcheck.refusal(*check, "int toascii(int)")
    assert "would overwrite" in castcheck.refusal(*check, "int widen(int)", "--json", "libw.so")


def test_a_reason_follows_a_rename_and_is_never_dropped_in_silence(project):
    project.plant("-((x & 0xff) > 0x80 && (x & 0x7fff) < 0x7c00)")
    shutil.copy(STORED, project.baseline)
    project.configure(CONFIG.replace('name = "narrow"', 'name = "new"'))
    project.gate(0, "--update")
    assert project.casts()["new/f16-e5m2"]["reason"] == "Old checkpoints need it."
    project.configure(CONFIG)
    project.plant("0")
    assert "its reason: Old checkpoints need it." in project.gate(0, "--update")


def test_a_run_that_stops_early_leaves_no_earlier_verdict(project):
    project.gate(0, "--junit", "j.xml")
    project.configure("typo")
    project.gate(2, "--junit", "j.xml")
    assert (project.castcheck.folder / "j.xml").read_text() == ""
