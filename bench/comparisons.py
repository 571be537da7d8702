"""Times a comparison of all 2^32 pairs of a 16-bit type beside the subject alone, in CPU seconds.

Run `build/venv/bin/python bench/comparisons.py [WORD...]`. Words select rows.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from run import CASTCHECK, CXX, MIN_ROUNDS, NATIVE, ROOT, family_kilobytes

# The same loop as castcheck's, over 64 KiB of results that nothing reads.
ALONE = """
#include <bit>
#include <cstdint>
#include <{header}>
alignas(64) uint16_t codes[65536];
alignas(64) bool results[65536];
[[gnu::noinline]] void compare(uint16_t first) {{
  for (int i = 0; i < 65536; ++i)
    results[i] = std::bit_cast<{type}>(first) {sign} std::bit_cast<{type}>(codes[i]);
}}
int main() {{
  for (int i = 0; i < 65536; ++i) codes[i] = i;
  for (int first = 0; first < 65536; ++first) {{
    compare(first);
    asm volatile("" : : "r"(results) : "memory");
  }}
}}
"""


@dataclass(frozen=True)
class Comparison:
    type: str
    format: str
    header: str
    include: Path
    part: str = "lt"
    sign: str = "<"


C10 = ROOT / "build/include"
EIGEN = Path("/usr/include/eigen3")
COMPARISONS = [
    Comparison("c10::BFloat16", "bf16", "c10/util/BFloat16.h", C10),
    Comparison("c10::BFloat16", "bf16", "c10/util/BFloat16.h", C10, "eq", "=="),
    Comparison("Eigen::bfloat16", "bf16", "Eigen/Core", EIGEN),
    Comparison("c10::Half", "f16", "c10/util/Half.h", C10),
]


def cpu_seconds(command: list[str]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = used()
    subprocess.run(command, check=True, capture_output=True)
    return used() - start


def peak_megabytes(command: list[str]) -> float:
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            peak = max(peak, family_kilobytes(run.pid))
            time.sleep(0.01)
    return peak / 1000


def measure(one: Comparison, work: Path) -> str:
    source, program = work / "alone.cpp", str(work / "alone")
    source.write_text(ALONE.format(header=one.header, type=one.type, sign=one.sign))
    subprocess.run([CXX, *NATIVE, f"-I{one.include}", source, "-o", program], check=True)
    check = [str(CASTCHECK), "check", str(one.include / one.header), "--type", one.type]
    check += ["--format", one.format, "--part", one.part, "--json", "-", "--", f"-I{one.include}"]
    (result,) = json.loads(subprocess.run(check, capture_output=True, check=True).stdout)["results"]
    assert result["inputs"] == 1 << 32, result
    rounds = [(cpu_seconds(check), cpu_seconds([program])) for _ in range(MIN_ROUNDS)]
    ours, alone = (statistics.median(side) for side in zip(*rounds, strict=True))
    return f"{ours:.2f} | {alone:.2f} | {ours / alone:.2f}x | {peak_megabytes(check):.0f}"


def main(words: list[str]) -> None:
    print("| comparison | castcheck | the subject alone | castcheck takes | MB |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        os.environ["CASTCHECK_CACHE"] = work
        for one in COMPARISONS:
            name = f"{one.type} {one.sign}"
            if all(word in name for word in words):
                print(f"| {name} | {measure(one, Path(work))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
