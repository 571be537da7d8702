"""`vectors` and `verify` beside a plain scanf loop."""

import random
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from timing import CASTCHECK, CXX, ROOT, Table, medians, peak_memory, run

RANDOM_LINES = 10_000_000
BF16 = "--from f32 --to bf16"
WRITTEN = {
    "f32 to bf16, directed": BF16,
    "f32 to bf16, directed, CSV": f"{BF16} --format csv",
    "f32 to e4m3fn, all of 1..64": "--from f32 --to e4m3fn --rule saturate --domain 1..64 --full",
    "f64 to f16, directed": "--from f64 --to f16",
    "f32 to i32, all of 1e6..1e8": "--from f32 --to i32 --domain 1e6..1e8 --full",
}
TO_BF16: dict[str, Callable[[int], int]] = {
    "f32 to bf16, random": lambda bits: (bits + 0x7FFF + (bits >> 16 & 1)) >> 16,
    "f32 to bf16, random, truncated": lambda bits: bits >> 16,
}


def shell(command: str) -> list[str]:
    return ["sh", "-c", command]


def write_lines(name: str, path: Path) -> None:
    if name in WRITTEN:
        run([CASTCHECK, "vectors", *WRITTEN[name].split(), "--out", path])()
        return
    draw = random.Random(1).randrange
    inputs = (draw(0x7F800000) | draw(2) << 31 for _ in range(RANDOM_LINES))
    with path.open("w") as file:
        file.writelines(f"{bits:08x} {TO_BF16[name](bits):04x}\n" for bits in inputs)


def measure(name: str, work: Path) -> str:
    options, path, reader = WRITTEN.get(name, BF16), work / "lines", work / "reader"
    write_lines(name, path)
    run([CXX, "-O2", ROOT / "bench/plain_reader.cpp", "-o", reader])()
    program, file = shlex.quote(CASTCHECK), shlex.quote(str(path))
    cast = options.replace("--format csv", "").replace("--full", "")
    verify = shell(f"{program} verify {file} {cast}; [ $? -le 1 ]")
    commands = {"verify": verify}
    if name in WRITTEN:
        commands["vectors"] = shell(f"{program} vectors {options} >/dev/null")
    if "csv" not in options:
        commands["scanf"] = shell(f"{shlex.quote(str(reader))} <{file}")
    with path.open("rb") as text:
        millions = sum(block.count(b"\n") for block in iter(lambda: text.read(1 << 20), b"")) / 1e6
    taken = dict(zip(commands, medians(*map(run, commands.values())), strict=True))
    rates = [
        f"{millions / taken[one]:.0f}" if one in taken else ""
        for one in ("vectors", "verify", "scanf")
    ]
    return f"{millions:.0f} | {' | '.join(rates)} | {peak_memory(verify)}"


def tables(work: Path) -> Iterator[Table]:
    rows = [(name, partial(measure, name, work)) for name in WRITTEN | TO_BF16]
    yield Table(
        "Million lines a second", "| millions | `vectors` | `verify` | `scanf` | memory", rows
    )
