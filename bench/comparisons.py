"""Comparisons of all 2^32 pairs of a 16-bit type."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from timing import CASTCHECK, CXX, NATIVE, ROOT, Table, pair, peak_memory, run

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


def measure(one: Comparison, work: Path) -> str:
    source, program = work / "alone.cpp", str(work / "alone")
    source.write_text(ALONE.format(header=one.header, type=one.type, sign=one.sign))
    subprocess.run([CXX, *NATIVE, f"-I{one.include}", source, "-o", program], check=True)
    check = [CASTCHECK, "check", str(one.include / one.header), "--type", one.type]
    check += ["--format", one.format, "--part", one.part, "--json", "-", "--", f"-I{one.include}"]
    (result,) = json.loads(subprocess.run(check, capture_output=True, check=True).stdout)["results"]
    assert result["inputs"] == 1 << 32, result
    return f"{pair(run(check), run([program]))} | {peak_memory(check)}"


def tables(work: Path) -> Iterator[Table]:
    rows = [(f"`{one.type}` {one.sign}", partial(measure, one, work)) for one in COMPARISONS]
    yield Table("Comparisons", "| castcheck | the subject alone | castcheck takes | memory", rows)
