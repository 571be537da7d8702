"""The block oracle, and full checks of quantisers."""

import ctypes
import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gfloat
import numpy as np
from gfloat import formats
from timing import CASTCHECK, CXX, NATIVE, ROOT, Table, medians, pair_text, pairs, run, seconds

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

    fast, slow = medians(ours, theirs)
    return pair_text(fast / blocks.size * 1e6, slow / few.size * 1e6)


def measure_check(name: str, work: Path) -> str:
    header, function = QUANTISERS[name]
    target = name.split()[0]
    call = f"{function}(in, scales, out, n)"
    source, program, report = work / "alone.cpp", str(work / "alone"), work / "report.json"
    size = 16 if target == "nvfp4" else 32
    source.write_text(ALONE.format(header=header, call=call, size=size, share=SHARE))
    subprocess.run([CXX, *NATIVE, source, "-o", program], check=True)
    check = [CASTCHECK, "check", str(header), "--array", call, "--from", "f32", "--to", target]
    check += ["--ragged", "no", "--jobs", "1", "--json", str(report)]
    subprocess.run([*check, "--quick"], check=True, capture_output=True)
    before, ours, after = (seconds(run(one)) for one in ([program], check, [program]))
    (result,) = json.loads(report.read_text())["results"]
    assert result["every_maximum"], result
    return pair_text(ours, SHARE * (before + after) / 2)


def tables(work: Path) -> Iterator[Table]:
    rows = [(name, partial(measure_oracle, name)) for name in GFLOAT_FORMATS]
    yield pairs("The block oracle, on a million elements", "gfloat", rows)
    rows = [(name, partial(measure_check, name, work)) for name in QUANTISERS]
    yield pairs("Block quantisers", "the subject alone", rows)
