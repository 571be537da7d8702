"""The command on Python subjects. Each side is a whole process, so each pays for its imports."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import ALL_FLOATS, CASTCHECK, Job, Table, pair, pairs, run

# In castcheck's own chunks, with one thread and its settings of malloc.
ENVIRONMENT = {
    "CASTCHECK_PYTHON": sys.executable,
    "OMP_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 28),
}
LOOP = """
import numpy as np, {imports}
np.seterr(all="ignore")
bits = np.arange({chunk}, dtype=np.uint32)
x = bits.view(np.float32)
for _ in range(2**32 // len(bits)):
    {body}
    bits += np.uint32(len(bits))
"""
E4M3 = "torch.from_numpy(x).to(torch.float8_e4m3fn)"
COMPARISON = f"""got = {E4M3}.view(torch.uint8).numpy()
    want = np.clip(x, -448, 448).astype(ml_dtypes.float8_e4m3fn).view(np.uint8)
    differ = got != want
    assert not differ.any() or np.all(got[differ] & want[differ] & 0x7f == 0x7f)"""


def loop(imports: str, body: str, chunk: int = 1 << 18) -> Job:
    script = LOOP.format(imports=imports, body=body, chunk=chunk)
    return run([sys.executable, "-c", script])


def check(cast: str, jobs: int = 1) -> Job:
    def job() -> None:
        command = [CASTCHECK, "check", cast, "--full", "--jobs", str(jobs), "--json", "-"]
        done = subprocess.run(command, capture_output=True, check=True)
        assert json.loads(done.stdout)["results"][0]["inputs"] == ALL_FLOATS

    return job


ALONE = {
    "torch/f32-e4m3fn": loop("torch", E4M3),
    "torch/f32-bf16": loop("torch", "torch.from_numpy(x).bfloat16()"),
    "ml_dtypes/f32-bf16": loop("ml_dtypes", "x.astype('bfloat16')"),
}


def tables(_work: Path) -> Iterator[Table]:
    os.environ.update(ENVIRONMENT)
    rows = [(f"`{cast}`", partial(pair, check(cast), alone)) for cast, alone in ALONE.items()]
    rival = loop("torch, ml_dtypes", COMPARISON, 1 << 16)
    rows.append(
        (
            "`torch/f32-e4m3fn`, beside NumPy and ml_dtypes",
            partial(pair, check("torch/f32-e4m3fn"), rival),
        )
    )
    yield pairs("Python subjects", "the function alone", rows)
    rows = [
        (f"`{cast}`", partial(pair, check(cast, 2), check(cast), time.perf_counter))
        for cast in ALONE
    ]
    yield pairs("Two cores", "one job", rows)
