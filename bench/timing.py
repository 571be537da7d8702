"""What the benchmark's sections share: clocks, rounds, memory and the shape of a table."""

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CASTCHECK = str(ROOT / "build/bin/castcheck")
CXX = os.environ.get("CXX", "c++")
NATIVE = ["-std=gnu++20", "-O3", "-march=native"]
ALL_FLOATS = 1 << 32
ROUNDS = 5
ROW_SECONDS = float(os.environ.get("BENCH_SECONDS", "10"))
LEAST_SECONDS = 0.02

Job = Callable[[], object]
Clock = Callable[[], float]
Row = tuple[str, Callable[[], str]]  # Its name, and what measures its other cells.


@dataclass(frozen=True)
class Table:
    title: str
    columns: str
    rows: Sequence[Row]


def cpu_clock() -> float:
    """Of this process and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def run(command: Sequence[str | Path]) -> Job:
    return partial(subprocess.run, command, check=True, capture_output=True)


def seconds(job: Job, clock: Clock = cpu_clock) -> float:
    """Of one call, out of enough for the clock."""
    calls = 1
    while True:
        start = clock()
        for _ in range(calls):
            job()
        if (taken := clock() - start) > LEAST_SECONDS:
            return taken / calls
        calls *= 4


def medians(*jobs: Job, clock: Clock = cpu_clock) -> list[float]:
    """The jobs run in turn, ROUNDS times or until they have taken ROW_SECONDS."""
    rounds: list[list[float]] = []
    end = clock() + ROW_SECONDS
    while not rounds or (len(rounds) < ROUNDS and clock() < end):
        rounds.append([seconds(job, clock) for job in jobs])
    return [statistics.median(side) for side in zip(*rounds, strict=True)]


def time_text(taken: float) -> str:
    if taken >= 0.1:
        return f"{taken:.2f} s"
    return f"{taken * 1e3:.1f} ms" if taken >= 1e-3 else f"{taken * 1e6:.1f} µs"


def pair_text(ours: float, theirs: float) -> str:
    ratio = f"{ours / theirs:.2f}x" if ours > theirs * 0.6 else f"1/{theirs / ours:.1f}"
    return f"{time_text(ours)} | {time_text(theirs)} | {ratio}"


def pair(ours: Job, theirs: Job, clock: Clock = cpu_clock) -> str:
    return pair_text(*medians(ours, theirs, clock=clock))


def pairs(title: str, other: str, rows: Sequence[Row]) -> Table:
    """A table of rows that `pair` measures."""
    return Table(title, f"| castcheck | {other} | castcheck takes", rows)


def family_kilobytes(pid: int) -> int:
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:  # It has just ended.
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(family_kilobytes(int(child)) for child in children)


def peak_memory(command: Sequence[str]) -> str:
    """The highest sum of the proportional set sizes of a command and its children."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, family_kilobytes(process.pid))
            time.sleep(0.01)
    return f"{peak / 1000:.0f} MB"
