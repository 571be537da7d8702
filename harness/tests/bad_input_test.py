"""Bad arguments get exit 2 and the cause. A subject that does not return is a finding."""

import os
import pty
import signal
import time
from pathlib import Path

import pytest
from driver import ROOT, causes, example_inputs, read_report

HEADERS = "#include <cassert>\n#include <cstdio>\n#include <cstdlib>\n#include <stdexcept>\n"
HANG = "for (volatile int spin = 0;;) spin = spin"


def failing_at(input_bits, action):
    return f"{HEADERS}uint16_t f(float x) {{ if (bits(x) == {input_bits}) {{ {action}; }} return to_bf16(x); }}"  # noqa: E501


@pytest.mark.parametrize(
    ("cast", "options", "cause"),
    [
        ("f32 fp8", [], "ambiguous; choose from e5m2, e4m3fn"),
        ("f32 e4m3", [], "e4m3ieee"),
        ("f33 bf16", [], "unknown format 'f33'; choose from f64, f32"),
        ("f32 bf16", ["--rule", "clamp"], "ieee, saturate, saturate-finite"),
        ("f32 bf16", ["--round", "even"], "nearest-even"),
        ("f32 bf16", ["--device", "tpu"], "cpu, gpu"),
        ("f32 bf16", ["--jobs", "0"], "--jobs"),
        ("f32 bf16", ["--timeout", "0"], "--timeout"),
        ("f32 bf16", ["-O2"], "flags go after --"),
        ("f32 bf16", ["--json", "."], "it is a folder"),
        ("f32 bf16", ["--json", "subject.hpp"], "would overwrite"),
        ("f32 bf16", ["--", "--no-such-flag"], "--no-such-flag"),
        ("f32 bf16", ["--", "-lnothing"], "cannot find -lnothing"),
    ],
)
def test_bad_arguments(castcheck, cast, options, cause):
    assert cause in castcheck.refusal(*castcheck.arguments("to_bf16(x)", cast, *options))


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("to_bf17(x)", "error: 'to_bf17' was not declared"),
        ("declared(x)", "undefined reference to `declared(float)'"),
        ("(void)x", "void"),
        ("x > 0", "bool"),
        ("&x", "pointer"),
        ("(long double)x", "16 byte"),
        ("Three{}", "3 byte"),
        ("Copied{}", "trivially copyable"),
        ("", "--expr"),
    ],
)
def test_unusable_expressions(castcheck, code, cause):
    source = (
        "int declared(float); struct Three { char c[3]; }; struct Copied { short s; ~Copied() {} };"
    )
    assert cause in castcheck.refusal(*castcheck.arguments(code, source=source))


def test_missing_things(castcheck):
    assert "no such file: 'gone.h'" in castcheck.refusal(*castcheck.arguments("x", file="gone.h"))
    assert "lists the commands" in castcheck.refusal("chek")
    assert "choose a command" in castcheck.refusal()
    castcheck.env["CXX"] = "no-such-compiler"
    assert "cannot run 'no-such-compiler'" in castcheck.refusal(*castcheck.arguments("x"))


def test_an_error_does_not_leave_an_earlier_pass_in_place(castcheck):
    for code, verdict in [("half_to_e5m2(x)", "pass"), ("typo(x)", "error")]:
        castcheck.run(*castcheck.arguments(code, "f16 e5m2", "--json", "new/report.json"))
        report = read_report((castcheck.folder / "new/report.json").read_text())
        assert report["results"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("arguments", "is_emptied"),
    [
        ("check --shard 0 --json old/report.json", True),
        ("check --json=old/report.json --from f33", True),
        ("chek --json old/report.json", True),
        ("gate -p old --typo --record old/report.json", True),
        ("merge gone.json --out old", True),
        ("check --json old/report.json --help", False),
        ("check -- --json old/report.json", False),
        ("merge old --out old --typo", False),
        ("diff old/report.json:id gone.json --json old/report.json", False),
        ("gate --json old/report.json --report=old/report.json", False),
    ],
)
def test_a_usage_error_empties_an_earlier_report_but_no_input(castcheck, arguments, is_emptied):
    earlier = (ROOT / "harness/tests/stored/report-schema-1.json").read_text()
    report = castcheck.write("old/report.json", earlier)
    castcheck.run(*arguments.split())
    assert report.read_text() == ("" if is_emptied else earlier)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('#include "elsewhere.h"', "`-- -Iinclude`"),
        ('extern "C" int f(float);', "the source or library that defines it"),
        ("int f(float);", 'its header lacks extern "C"'),
        ("#ifdef IMPLEMENTATION\nint f(float);\n#endif", "`-- -DNAME`"),
        ("struct Word { int bits; }; int f(Word);", "std::bit_cast<T>(x)"),
    ],
)
def test_a_build_error_names_the_way_out(castcheck, source, words):
    file = castcheck.write("f.hpp", source)
    assert words in castcheck.refusal(
        *castcheck.arguments("f(x)", "f32 bf16", "--", "-O0", file=file)
    )


@pytest.mark.parametrize(
    ("action", "cause", "text"),
    [
        ("*(volatile int*)8 = 1", "crash", "SIGSEGV"),
        ('assert(!"no such value")', "crash", "no such value"),
        ('throw std::range_error("bad \\xff\\x1b value")', "crash", 'threw "bad'),
        ("throw 5", "crash", "unknown type"),
        ("std::exit(0)", "crash", "exited with status 0"),
        (HANG, "hang", "no progress for 1 s"),
    ],
)
@pytest.mark.parametrize("code", ["f(x)", "for (size_t i = 0; i < n; ++i) out[i] = f(in[i])"])
def test_a_subject_that_does_not_return(castcheck, code, action, cause, text):
    result = castcheck.check(
        code, "f32 bf16", "--timeout", "1", source=failing_at(0x01234567, action)
    )
    assert (result["verdict"], result["coverage"]) == ("fail", "sampled")
    assert (causes(result), example_inputs(result)) == ({cause}, ["0x01234567"])
    assert text in result["diagnosis"][0]["text"]


def test_a_crash_only_in_vector_code_names_its_input(castcheck):
    code = "for (size_t i = 0; i < n; ++i) out[i] = i < (n & ~31) ? f(in[i]) : to_bf16(in[i])"
    result = castcheck.check(code, source=failing_at(0x01234567, "abort()"))
    assert example_inputs(result) == ["0x01234567"]


def test_a_crash_that_no_single_input_causes(castcheck):
    code = "if (n == 333) abort(); for (size_t i = 0; i < n; ++i) out[i] = to_bf16(in[i])"
    result = castcheck.check(code, "f32 bf16", "--quick", source=HEADERS)
    assert "a call of 333 inputs" in result["diagnosis"][0]["text"]


def test_a_subject_that_dies_while_loading(castcheck):
    source = HEADERS + "int early = (std::exit(0), 1);"
    assert "before any input" in castcheck.refusal(*castcheck.arguments("x", source=source))


def test_a_subject_that_prints_does_not_spoil_the_json(castcheck):
    source = HEADERS + 'int early = puts("loading");'
    code = '(puts("{"), fputs("chatter\\n", stderr), half_to_e5m2(x))'
    assert castcheck.check(code, "f16 e5m2", source=source)["verdict"] == "pass"


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder:
                found.append((process / "comm").read_text().strip())
        except OSError:
            continue
    return found


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("busy", ["compiler", "subject"])
def test_an_interrupt_leaves_no_process_and_no_report(castcheck, busy, number):
    marker = castcheck.folder / "started"
    source = failing_at(0, f'fopen("started", "w"); {HANG}')
    if busy == "compiler":
        compiler = castcheck.write("slow c++", "#!/bin/sh\nsleep 600 &\ntouch started\nwait\n")
        compiler.chmod(0o755)
        castcheck.env["CXX"] = str(compiler)
    arguments = castcheck.arguments("f(x)", "f32 bf16", "--json", "r.json", source=source)
    with castcheck.start(*arguments, "--timeout", "600") as run:
        while not marker.exists():
            assert run.poll() is None
            time.sleep(0.01)
        run.send_signal(number)
        assert run.wait(30) == -number
    assert processes_in(castcheck.folder) == []
    assert list(castcheck.folder.glob("r.json*")) == []


def test_a_long_run_shows_a_bar_with_the_time_left(castcheck):
    source = "#include <unistd.h>\n"
    code = "(bits(x) % (1 << 24) == 12345 && usleep(12000), to_bf16(x))"
    screen, terminal = pty.openpty()
    arguments = castcheck.arguments(code, "f32 bf16", "--jobs", "2", source=source)
    with castcheck.start(*arguments, stderr=terminal) as run:
        os.close(terminal)
        shown = ""
        while "left" not in shown:
            shown += os.read(screen, 1000).decode()
        run.terminate()
    os.close(screen)
    assert "%" in shown
