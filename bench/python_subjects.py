"""Times `check` on Python subjects, beside the function alone and beside a comparison in NumPy.

Run `build/venv/bin/python bench/python_subjects.py [WORD...]`. Words select rows. Each side is a
whole process, so each pays for its imports. BENCH_CLOCK=cpu suits the rows with one job.
"""

import json
import os
import statistics
import subprocess
import sys
from functools import partial

from run import ALL_FLOATS, CASTCHECK, Job, seconds

ROUNDS = 3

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
    return partial(subprocess.run, [sys.executable, "-c", script], check=True)


def check(cast: str, jobs: int = 1) -> Job:
    def job() -> None:
        command = [str(CASTCHECK), "check", cast, "--full", "--jobs", str(jobs), "--json", "-"]
        done = subprocess.run(command, capture_output=True, check=True)
        assert json.loads(done.stdout)["results"][0]["inputs"] == ALL_FLOATS

    return job


ROWS = [
    ("torch/f32-e4m3fn", 1, "the function alone", loop("torch", E4M3)),
    ("torch/f32-bf16", 1, "the function alone", loop("torch", "torch.from_numpy(x).bfloat16()")),
    ("ml_dtypes/f32-bf16", 1, "the function alone", loop("ml_dtypes", "x.astype('bfloat16')")),
    ("torch/f32-e4m3fn", 1, "NumPy and ml_dtypes", loop("torch, ml_dtypes", COMPARISON, 1 << 16)),
    ("torch/f32-e4m3fn", 2, "one job", check("torch/f32-e4m3fn")),
    ("ml_dtypes/f32-bf16", 2, "one job", check("ml_dtypes/f32-bf16")),
]


def main(words: list[str]) -> None:
    os.environ.update(ENVIRONMENT)
    print("| castcheck | seconds | beside | seconds | castcheck takes |\n|---|--:|---|--:|--:|")
    for cast, jobs, other_name, other in ROWS:
        name = f"`{cast}`, --jobs {jobs}"
        if not all(word in f"{name} {other_name}" for word in words):
            continue
        rounds = [(seconds(check(cast, jobs)), seconds(other)) for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
        ratio = f"{ours / theirs:.2f}x" if ours > theirs * 0.6 else f"1/{theirs / ours:.2f}"
        print(f"| {name} | {ours:.2f} | {other_name} | {theirs:.2f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
