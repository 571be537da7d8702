"""Times the block oracle beside gfloat's, and a full check beside its subject, in CPU time.

Run `build/venv/bin/python bench/blocks.py [WORD...]`. Words select rows.
"""

import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gfloat
import numpy as np
from comparisons import cpu_seconds
from gfloat import formats
from run import CASTCHECK, CXX, MIN_ROUNDS, NATIVE, ROOT

GFLOAT_FORMATS = {
    "mxfp4": formats.format_info_mxfp4_e2m1,
    "mxfp6_e2m3": formats.format_info_mxfp6_e2m3,
    "mxfp8_e4m3": formats.format_info_mxfp8_e4m3,
}
PLAIN = ROOT / "harness/tests/planted_blocks.hpp"
QUANTISERS = {
    "mxfp4": (PLAIN, "planted::quantise<planted::E2m1>"),
    "nvfp4": (PLAIN, "planted::quantise<planted::E2m1, planted::Rule::kNv>"),
}
if "avx512f" in Path("/proc/cpuinfo").read_text().split():
    QUANTISERS["mxfp4 in AVX-512"] = (ROOT / "bench/fast_mxfp4.hpp", "fast::quantise")
SHARE = 16

# One in SHARE of a check's calls, on ordinary values that never change.
ALONE = """
#include <cmath>
#include "{header}"
alignas(64) float in[128 * {size}];
alignas(64) uint8_t scales[128], out[128 * {size}];
[[gnu::noipa]] void convert(float* in, uint8_t* scales, uint8_t* out, size_t n) {{ {call}; }}
int main() {{
  for (int i = 0; i < 128 * {size}; ++i) in[i] = std::sin(i);
  for (int row = 0; row < 0x7f800000 / 128 / {share}; ++row) convert(in, scales, out, 128 * {size});
}}
"""


def nanoseconds_each(job: Callable[[], object], count: int) -> float:
    start = time.process_time()
    job()
    return (time.process_time() - start) * 1e9 / count


def measure_oracle(name: str) -> str:
    shim = ctypes.CDLL(str(ROOT / "build/liboracle_shim.so"))
    blocks = np.random.default_rng(1).standard_normal((1 << 15, 32), np.float32)
    few = blocks[:256]

    def ours() -> None:
        words = blocks.view(np.uint32).astype(np.uint64)
        array = ctypes.c_void_p(words.ctypes.data), ctypes.c_size_t(words.size)
        shim.castcheck_expect_blocks(b"f32", name.encode(), b"floor", None, *array)

    def theirs() -> None:
        info = GFLOAT_FORMATS[name]
        for block in few:
            scale = gfloat.compute_scale_amax(info.etype.emax, block)
            list(gfloat.encode_block(info, scale, (block / scale).tolist()))

    rounds = [
        (nanoseconds_each(ours, blocks.size), nanoseconds_each(theirs, few.size))
        for _ in range(MIN_ROUNDS)
    ]
    fast, slow = (statistics.median(side) for side in zip(*rounds, strict=True))
    return f"{fast:.1f} | {slow:,.0f} | {slow / fast:.0f}x"


def measure_check(name: str, work: Path) -> str:
    header, function = QUANTISERS[name]
    target = name.split()[0]
    call = f"{function}(in, scales, out, n)"
    source, program, report = work / "alone.cpp", str(work / "alone"), work / "report.json"
    size = 16 if target == "nvfp4" else 32
    source.write_text(ALONE.format(header=header, call=call, size=size, share=SHARE))
    subprocess.run([CXX, *NATIVE, source, "-o", program], check=True)
    check = [str(CASTCHECK), "check", str(header), "--array", call, "--from", "f32", "--to", target]
    check += ["--ragged", "no", "--jobs", "1", "--json", str(report)]
    subprocess.run([*check, "--quick"], check=True, capture_output=True)
    before, ours, after = map(cpu_seconds, ([program], check, [program]))
    (result,) = json.loads(report.read_text())["results"]
    assert result["every_maximum"], result
    alone = SHARE * (before + after) / 2
    return f"{ours:.1f} | {alone:.1f} | {ours / alone:.2f}x"


def main(words: list[str]) -> None:
    def show(kind: str, name: str, measure: Callable[..., str], *more: Path) -> None:
        if all(word in f"{kind} {name}" for word in words):
            print(f"| {name} | {measure(name, *more)} |", flush=True)

    print("| f32 to | the oracle, ns an element | gfloat | gfloat takes |\n|---|--:|--:|--:|")
    for name in GFLOAT_FORMATS:
        show("oracle", name, measure_oracle)
    print("\n| f32 to | a full check, s | the subject alone | castcheck takes |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        os.environ["CASTCHECK_CACHE"] = work
        for name in QUANTISERS:
            show("check", name, measure_check, Path(work))


if __name__ == "__main__":
    main(sys.argv[1:])
