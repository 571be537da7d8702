"""`castcheck fuzz` beside a plain libFuzzer target, by the wall clock."""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from timing import CASTCHECK, ROOT, Table

CLANG = "clang++-19"
SEEDS = range(1, 6)
RATE_SECONDS = 3
LIMIT_SECONDS = 10
FAULTS = {
    "rounds_twice": "f64 double rounding",
    "loses_nan": "a NaN with a low payload becomes infinity",
    "hides_a_constant": "one 64-bit constant",
    "hides_a_value": "one constant, compared as a double",
    "hides_a_field": "48 bits of a constant",
    "shifts_too_far": "an oversized shift with right results",
    "bad_tail": "a bad array tail",
    "writes_past_end": "a write past the end",
}
ARRAYS = {"bad_tail", "writes_past_end"}


def ours(name: str, seed: int, seconds: int) -> tuple[dict[str, Any], float]:
    code = ["--array", f"{name}(in, out, n)"] if name in ARRAYS else ["--expr", f"{name}(x)"]
    with tempfile.TemporaryDirectory() as corpus:
        command = [CASTCHECK, "fuzz", str(ROOT / "harness/tests/fuzzed.h"), *code]
        command += ["--from", "f64", "--to", "f16", "--jobs", "1", "--json", "-"]
        command += ["--seed", str(seed), "--seconds", str(seconds), "--corpus", corpus]
        start = time.perf_counter()
        done = subprocess.run([*command, "--", "-xc++", "-O2"], capture_output=True)
        return json.loads(done.stdout)["results"][0], time.perf_counter() - start


def build_plain(name: str, work: Path) -> Path:
    define = f"-D{'ARRAY_' if name in ARRAYS else ''}SUBJECT={name}"
    flags = ["-O2", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", define]
    source = ROOT / "bench/plain_fuzzer.cpp"
    subprocess.run([CLANG, *flags, f"-I{ROOT}", source, "-o", work / name], check=True)
    return work / name


def plain(program: Path, seed: int, seconds: int) -> tuple[int | None, float]:
    """The runs that it made, or None for a finding; and the time."""
    length = 8 * 64 if program.name in ARRAYS else 8
    options = [f"-seed={seed}", f"-max_total_time={seconds}", f"-max_len={length}"]
    start = time.perf_counter()
    done = subprocess.run(
        [program, *options, "-len_control=0", "-exact_artifact_path=/dev/null"],
        capture_output=True,
        text=True,
        env=dict(os.environ, ASAN_OPTIONS="symbolize=0", UBSAN_OPTIONS="symbolize=0"),
    )
    runs = re.search(r"Done (\d+) runs", done.stderr)
    return int(runs[1]) if runs else None, time.perf_counter() - start


def median_text(times: list[float]) -> str:
    median = statistics.median(times)
    return f"{median:.2f}" if median < LIMIT_SECONDS else f"over {LIMIT_SECONDS}"


def measure_rate(work: Path) -> str:
    program = build_plain("right", work)
    ours("right", 1, 1)
    rates = []
    for seed in SEEDS:
        result, _ = ours("right", seed, RATE_SECONDS)
        runs, plain_elapsed = plain(program, seed, RATE_SECONDS)
        assert result["verdict"] == "pass"
        assert runs is not None
        searched = result["fuzz"]["conversions"] - result["inputs"]
        rates.append((searched / result["fuzz"]["search_seconds"], runs / plain_elapsed))
    fast, slow = (statistics.median(side) / 1e6 for side in zip(*rates, strict=True))
    return f"{fast:.1f} | {slow:.2f}"


def measure_finding(name: str, work: Path) -> str:
    program = build_plain(name, work)
    _, cold = ours(name, 1, LIMIT_SECONDS)
    own = [ours(name, seed, LIMIT_SECONDS)[1] for seed in SEEDS]
    other = [plain(program, seed, LIMIT_SECONDS)[1] for seed in SEEDS]
    return f"{median_text(own)} | {cold:.1f} | {median_text(other)}"


def tables(work: Path) -> Iterator[Table]:
    os.environ["CXX"] = CLANG
    rate = ("million conversions a second", partial(measure_rate, work))
    yield Table("Fuzzing", "| castcheck | plain libFuzzer", [rate])
    rows = [(title, partial(measure_finding, name, work)) for name, title in FAULTS.items()]
    yield Table(
        "Seconds to the first finding", "| castcheck | with its build | plain libFuzzer", rows
    )
