"""Times `vectors` and `verify` beside a plain scanf loop, in million lines a CPU second.

Run `build/venv/bin/python bench/vectors.py [WORD...]`. Words select rows.
"""

import os
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from comparisons import cpu_seconds, peak_megabytes
from run import CASTCHECK, CXX, MIN_ROUNDS, ROOT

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


def measure(options: str, path: Path, is_written: bool) -> str:
    program, file = shlex.quote(str(CASTCHECK)), shlex.quote(str(path))
    cast = options.replace("--format csv", "").replace("--full", "")
    verify = shell(f"{program} verify {file} {cast}; [ $? -le 1 ]")
    commands = {"verify": verify}
    if is_written:
        commands["vectors"] = shell(f"{program} vectors {options} >/dev/null")
    if "csv" not in options:
        commands["scanf"] = shell(f"{shlex.quote(str(path.with_name('reader')))} <{file}")
    with path.open("rb") as text:
        millions = sum(block.count(b"\n") for block in iter(lambda: text.read(1 << 20), b"")) / 1e6
    rounds = [{k: cpu_seconds(one) for k, one in commands.items()} for _ in range(MIN_ROUNDS)]
    rates = [
        f"{millions / statistics.median(one[name] for one in rounds):.0f}"
        if name in commands
        else ""
        for name in ("vectors", "verify", "scanf")
    ]
    return f"{millions:.0f} | {' | '.join(rates)} | {peak_megabytes(verify):.0f}"


def main(words: list[str]) -> None:
    print("| lines | millions | `vectors` | `verify` | `scanf` alone | `verify`, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        subprocess.run([CXX, "-O2", ROOT / "bench/plain_reader.cpp", "-o", "reader"], check=True)
        path = Path(work, "lines")
        for name in WRITTEN | TO_BF16:
            if not all(word in name for word in words):
                continue
            if name in WRITTEN:
                command = [str(CASTCHECK), "vectors", *WRITTEN[name].split(), "--out", str(path)]
                subprocess.run(command, check=True, capture_output=True)
            else:
                draw = random.Random(1).randrange
                inputs = (draw(0x7F800000) | draw(2) << 31 for _ in range(RANDOM_LINES))
                with path.open("w") as file:
                    file.writelines(f"{bits:08x} {TO_BF16[name](bits):04x}\n" for bits in inputs)
            row = measure(WRITTEN.get(name, BF16), path, name in WRITTEN)
            print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
