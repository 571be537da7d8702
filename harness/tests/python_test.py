"""Python subjects on the command line, in a Python that has NumPy."""

import json
import os
import select
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from driver import causes, example_inputs, read_report

QUANT = """
import os, signal, sys, time
import numpy as np

def to_e5m2(h):
    rounded = (h.astype(np.uint32) + 0x7F + (h >> 8 & 1)) >> 8
    return np.where(h & 0x7FFF > 0x7C00, 0x7E, rounded).astype(np.uint8)

def to_bf16(x):
    b = x.view(np.uint32)
    return np.where(np.isnan(x), 0x7FC0, (b + 0x7FFF + (b >> 16 & 1)) >> 16).astype(np.uint16)

def unless(wanted, h, act):
    if (h == wanted).any():
        act()
    return to_e5m2(h)

def refuse():
    raise ValueError("not this\\none")

def crash():
    os.kill(os.getpid(), signal.SIGSEGV)

def hang():
    while True:
        time.sleep(1)

with open("loads", "a") as log:
    print(os.getpid(), file=log)

if __name__ == "__main__":
    sys.exit("it was run as a script")
"""
HALF = "f16 e5m2"


@pytest.fixture
def castcheck(castcheck):
    castcheck.env["CASTCHECK_PYTHON"] = sys.executable
    castcheck.write("quant.py", QUANT)
    return castcheck


def check(castcheck, code, cast=HALF, *options, source="", jobs=1):
    castcheck.write("quant.py", QUANT + source)
    return castcheck.check(code, cast, "--jobs", jobs, *options, file="quant.py")


def loads(castcheck):
    return [int(pid) for pid in (castcheck.folder / "loads").read_text().split()]


def survivors(pids):
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


def test_codes_and_values_have_the_digest_of_the_same_cast_in_c(castcheck):
    in_c = castcheck.check("half_to_e5m2(x)", HALF, "--", "-O1")
    for code in (
        "to_e5m2(x)",
        "to_e5m2(x).astype('>i8')",
        "to_e5m2(x[::-1])[::-1];",
        "(to_e5m2(x).astype(np.uint16) << 8).view(np.float16)",
        "(to_e5m2(x).astype(np.uint16) << 8).view(np.float16).astype(float).tolist()",
    ):
        result = check(castcheck, code)
        assert (result["verdict"], result["coverage"]) == ("pass", "exhaustive")
        assert (result["inputs"], result["digest"]) == (65536, in_c["digest"])
    (build,) = result["builds"]
    assert (build["name"], build["compiler"]) == ("python", sys.executable)


def test_each_job_loads_once_and_the_result_is_the_same(castcheck):
    options = ("(x.view(np.uint32) >> 16)", "f32 bf16", "--domain", "1..4")
    one = check(castcheck, *options)
    assert len(loads(castcheck)) == 1
    three = check(castcheck, *options, jobs=3)
    assert len(loads(castcheck)) == 4
    assert survivors(loads(castcheck)) == []
    # Of 256 gaps, each has 0x7fff inputs above its midpoint, and half have a tie that goes up.
    assert one["mismatches"] == three["mismatches"] == 256 * 0x7FFF + 128
    assert (causes(one), one["digest"]) == ({"truncation"}, three["digest"])
    assert "regression_test" not in one


def test_one_wrong_input_is_found_and_replayed(castcheck):
    code = "to_bf16(x) ^ (x.view(np.uint32) == 0x3F912345)"
    result = check(castcheck, code, "f32 bf16", "--domain", "1..2")
    assert (result["mismatches"], example_inputs(result)) == (1, ["0x3f912345"])
    replay = shlex.split(result["diagnosis"][0]["replay"])
    done = subprocess.run(replay, cwd=castcheck.folder, capture_output=True, text=True)
    assert (done.returncode, "0x3f912345" in done.stdout) == (1, True)


def test_a_result_that_needs_sorted_inputs_fails(castcheck):
    assert causes(check(castcheck, "to_e5m2(np.sort(x))")) == {"position"}


def test_overwriting_the_input_changes_no_verdict(castcheck):
    source = "def spoil(x, convert):\n    y = convert(x)\n    x[:] = 0\n    return y\n"
    assert check(castcheck, "spoil(x, to_e5m2)", source=source)["verdict"] == "pass"
    # Zero is right for the input as it is left.
    zeros = check(castcheck, "spoil(x, lambda x: x)", source=source)
    assert zeros["mismatches"] == check(castcheck, "x * 0")["mismatches"] > 60000


@pytest.mark.parametrize(
    ("act", "cause", "text"),
    [
        ("refuse", "crash", "raised ValueError: not this one (quant.py:19)"),
        ("crash", "crash", "crashed with SIGSEGV"),
        ("sys.exit", "crash", "exited with status 0"),
        ("hang", "hang", "made no progress"),
    ],
)
def test_a_subject_that_does_not_return_is_traced_to_its_input(castcheck, act, cause, text):
    timeout = 1 if act == "hang" else 10
    result = check(castcheck, f"unless(0x0123, x, {act})", HALF, "--timeout", timeout, jobs=2)
    assert (causes(result), example_inputs(result)) == ({cause}, ["0x0123"])
    assert text in result["diagnosis"][0]["text"]
    assert survivors(loads(castcheck)) == []


def test_a_failure_on_the_first_call_is_a_finding_or_an_error(castcheck):
    assert example_inputs(check(castcheck, "unless(0x3C00, x, refuse)")) == ["0x3c00"]
    replay = check(castcheck, "unless(0x3C00, x, refuse)", HALF, "--input", "0x3c00")
    assert causes(replay) == {"crash"}
    once = check(castcheck, "(to_e5m2(x), acts.pop()() if acts else 0)[0]", source="acts=[refuse]")
    assert (once["verdict"], "never again" in once["message"]) == ("error", True)


@pytest.mark.parametrize(
    ("code", "source", "text"),
    [
        ("to_e5m2(x)[:-1]", "", "has the shape (256,), but the result has (255,)"),
        ("to_e5m2(x)[:256]", "", "but the result has (256,)"),
        ("to_e5m2(x)[None]", "", "but the result has (1, 256)"),
        ("to_e5m2(x)[0]", "", "but the result has ()"),
        ("None", "", "the result is None, not an array"),
        ("to_e5m2(x), 1.0", "", "of the type tuple, not an array"),
        ("x > 0", "", "type, bool, is unusable for e5m2"),
        ("x.astype(complex)", "", "type, complex128, is unusable"),
        ("np.ma.masked_equal(to_e5m2(x), 3)", "", "masked"),
        ("to_e5m2(x).astype('u1' if x[0] else 'u2')", "", "type changed from uint8 to uint16"),
        ("to_e5m2(x", "", "the expression is not Python"),
        ("to_fp8(x)", "", "NameError: name 'to_fp8' is not defined"),
        ("x.to(1)", "", "`x` is a numpy array of uint16, the codes of f16; --tensors"),
        ("x", "import absent", "ModuleNotFoundError: No module named 'absent' (quant.py:33)"),
        ("x", "def f(:", "SyntaxError"),
        ("x", "crash()", "Python crashed with SIGSEGV"),
        ("x", "sys.exit(0)", "SystemExit"),
    ],
)
def test_what_cannot_be_checked_is_named(castcheck, code, source, text):
    result = check(castcheck, code, source=source)
    assert result["verdict"] == "error"
    assert text in result["message"]


def test_only_an_exception_is_a_refusal(castcheck):
    source = "def narrow(x, act):\n    return act() if (x > 127).any() else x.astype(np.int8)\n"
    for act, verdict in (("refuse", "pass"), ("crash", "fail"), ("list", "error")):
        result = check(castcheck, f"narrow(x, {act})", "u8 i8", "--rule", "checked", source=source)
        assert result["verdict"] == verdict


def test_options_for_compiled_subjects_are_refused(castcheck):
    cast = ("quant.py", "--from", "f16", "--to", "e5m2")
    for options, text in (
        (("--array", "f(x, out)"), "is an expression"),
        (("--expr", "x", "--matrix"), "matrix varies compilers"),
        (("--expr", "x", "--device", "gpu"), "castcheck.check()"),
        (("--expr", "x", "--", "-O2"), "no -p, --symbol or compiler flags"),
        (("--expr", "x", "--tensors", "cupy"), "choose from numpy, torch, jax"),
    ):
        assert text in castcheck.refusal("check", *cast, *options)
    assert "fuzzer" in castcheck.refusal("fuzz", *cast, "--expr", "x")
    in_c = castcheck.arguments("x", HALF, "--tensors", "torch")
    assert "--tensors is for a Python file" in castcheck.refusal(*in_c)


def test_a_module_of_a_package_loads_as_users_save_it(castcheck):
    castcheck.write("my lib/pkg/__init__.py", "")
    castcheck.write("my lib/pkg/core.py", QUANT)
    text = (
        "\ufefffrom .core import to_e5m2\r\nprint('é' * 100000, file=__import__('sys').stderr)\r\n"
    )
    file = castcheck.write("my lib/pkg/front.py", text)
    assert castcheck.check("to_e5m2(x)", HALF, "-j1", file=file)["verdict"] == "pass"


def test_an_edit_that_keeps_a_modules_size_and_time_is_seen(castcheck):
    castcheck.env.pop("PYTHONDONTWRITEBYTECODE", None)
    for text, verdict in (("FLIP = 0", "pass"), ("FLIP = 1", "fail")):
        castcheck.write("flip.py", text)
        os.utime(castcheck.folder / "flip.py", (1e9, 1e9))
        result = check(castcheck, "to_e5m2(x) ^ FLIP", source="from flip import FLIP")
        assert result["verdict"] == verdict


def test_the_active_environment_is_used(castcheck):
    bare = castcheck.folder / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    castcheck.env["CASTCHECK_PYTHON"] = str(bare / "bin/python")
    assert "needs a Python with NumPy" in check(castcheck, "to_e5m2(x)")["message"]
    assert "pip install ml_dtypes" in castcheck.refusal("sweep", "ml_dtypes")
    del castcheck.env["CASTCHECK_PYTHON"]
    castcheck.env["VIRTUAL_ENV"] = sys.prefix
    assert check(castcheck, "to_e5m2(x)")["builds"][0]["compiler"] == f"{sys.prefix}/bin/python3"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("when", ["loading", "running"])
def test_an_interrupt_leaves_no_process(castcheck, when, number):
    source = "def stall():\n    open('stalled', 'w').close()\n    hang()\n"
    castcheck.write("quant.py", QUANT + source + ("stall()" if when == "loading" else ""))
    arguments = castcheck.arguments("stall()", HALF, "--timeout", 600, file="quant.py")
    with castcheck.start(*arguments) as process:
        while not (castcheck.folder / "stalled").exists():
            assert process.poll() is None
            time.sleep(0.02)
        python = os.pidfd_open(loads(castcheck)[0])
        process.send_signal(number)
        assert process.wait(timeout=30) == -number
    assert select.select([python], [], [], 0 if number == signal.SIGINT else 30)[0]
    os.close(python)


PROJECT = """
[defaults]
file = "quant.py"
from = "f16"
to = "e5m2"
flags = ["-O1"]

[[cast]]
name = "broken"
expr = "unless(7, x, crash)"

[[cast]]
name = "mine"
expr = "to_e5m2(x)"

[[cast]]
name = "c"
file = "half.h"
expr = "x >> 8"

[[cast]]
library = "numpy/f16-f32"
"""


def test_the_gate_notices_an_edit(castcheck):
    castcheck.write("castcheck.toml", PROJECT)
    castcheck.write("half.h", "")
    done = castcheck.run("gate", "-j1", "--json", "-")
    verdicts = [result["verdict"] for result in read_report(done.stdout)["results"]]
    assert (done.returncode, verdicts) == (1, ["fail", "pass", "fail", "pass"])
    castcheck.write("castcheck.toml", PROJECT.replace("unless(7, x, crash)", "x * 0"))
    assert castcheck.run("gate", "-j1", "--update").returncode == 0
    assert castcheck.run("gate", "-j1").returncode == 0
    pair = ("castcheck.toml:mine/f16-e5m2", "castcheck.toml:c/f16-e5m2")
    assert castcheck.run("diff", "-j1", *pair).returncode == 1
    castcheck.write("quant.py", QUANT.replace("+ 0x7F +", "+ 0x80 +"))
    done = castcheck.run("gate", "-j1")
    assert (done.returncode, "mine/f16-e5m2" in done.stdout) == (1, True)


def test_shards_merge_only_if_every_module_is_the_same(castcheck):
    castcheck.write("shift.py", "BITS = 8")
    subject = {"source": "from shift import BITS"}

    def shard(index):
        path = f"{index}.json"
        options = ("-j1", "--shard", f"{index}/2", "--json", path)
        castcheck.run(*castcheck.arguments("x >> BITS", HALF, *options, file="quant.py"))
        return path

    whole = check(castcheck, "x >> BITS", **subject)
    done = castcheck.run("merge", shard(1), shard(2), "--json", "-")
    (merged,) = json.loads(done.stdout)["results"]
    assert (merged["digest"], merged["mismatches"]) == (whole["digest"], whole["mismatches"])
    castcheck.write("shift.py", "BITS = 4 + 4")
    assert "hash of the sources" in castcheck.refusal("merge", "1.json", shard(2))


def test_the_last_results_memory_does_not_stand_in_for_an_unwritten_output(castcheck):
    source = """import numpy as np
mask = np.zeros(1 << 19, bool)  # Kept: a freed one would hold the right results too.
def f(x):
    where = np.not_equal(x, 1.2345, mask[: len(x)])
    return np.not_equal(x, 0, np.empty(len(x), bool), where=where)
"""
    file = castcheck.write("skips.py", source)
    assert castcheck.check("f(x)", "f32 bool", "--domain", "1..2", file=file)["mismatches"] == 1
