"""Times the Python package beside its floors and rivals, in CPU seconds on one thread.

Run `PYTHONPATH=build/python build/venv/bin/python bench/python_api.py [WORD...]`.
Words select rows.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import castcheck
import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np
import torch

CHUNK = 1 << 17  # As castcheck's.
ROUNDS = 5

Job = Callable[[], object]
Function = Callable[[Any], Any]
Tensors = Literal["numpy", "torch"]


def truncate(x: Any) -> Any:
    return (x.view(np.uint32) >> 16).astype(np.uint16)


SUBJECTS: list[tuple[str, Function, Tensors, str, int]] = [
    ("torch bf16", torch.Tensor.bfloat16, "torch", "bf16", 0),
    ("torch e4m3fn", lambda x: x.to(torch.float8_e4m3fn), "torch", "e4m3fn", 0),
    ("ml_dtypes bf16", lambda x: x.astype(ml_dtypes.bfloat16), "numpy", "bf16", 0),
    ("NumPy bits >> 16", truncate, "numpy", "bf16", 2139193470),
]


def check(function: Function, tensors: Tensors, target: str, mismatches: int) -> None:
    result = castcheck.check(function, "f32", target, tensors=tensors)
    assert (result.inputs, result.mismatches) == (1 << 32, mismatches), result


def alone(function: Function, tensors: Tensors) -> None:
    """Each chunk is made in place, by one addition."""
    words = np.arange(CHUNK, dtype=np.uint32)
    x: Any = words.view(np.float32)
    x = torch.from_numpy(x) if tensors == "torch" else x
    for _ in range((1 << 32) // CHUNK):
        function(x)
        words += CHUNK


def rows() -> Iterator[tuple[str, Job, str, Job]]:
    for name, function, tensors, target, mismatches in SUBJECTS:
        ours = partial(check, function, tensors, target, mismatches)
        yield f"check {name}", ours, "the function alone", partial(alone, function, tensors)
    for target, dtype, info in (
        ("e4m3fn", ml_dtypes.float8_e4m3fn, gfloat.formats.format_info_ocp_e4m3),
        ("bf16", ml_dtypes.bfloat16, gfloat.formats.format_info_bfloat16),
    ):
        for size in (16, 1 << 10, 1 << 16, 1 << 22):
            for source in ("float32", "float64") if size == 1 << 16 else ("float32",):
                x = np.random.default_rng(1).standard_normal(size).astype(source)
                what = f"{size:,} {source} to {target}"
                encode, round_ = (
                    partial(f, x, target) for f in (castcheck.encode, castcheck.round)
                )
                yield f"encode {what}", encode, "ml_dtypes", partial(x.astype, dtype)
                yield f"round {what}", round_, "ml_dtypes", partial(x.astype, dtype)
                yield f"round {what}", round_, "gfloat", partial(gfloat.round_ndarray, info, x)


def seconds(job: Job) -> float:
    """Of one call, out of enough to take 20 ms."""
    calls = 1
    while True:
        start = time.process_time()
        for _ in range(calls):
            job()
        if (taken := time.process_time() - start) > 0.02:
            return taken / calls
        calls *= 4


def shown(taken: float) -> str:
    return f"{taken:.2f} s" if taken > 0.1 else f"{taken * 1e6:,.1f} µs"


def main(words: list[str]) -> None:
    torch.set_num_threads(1)
    np.seterr(all="ignore")
    print("| castcheck | time | beside | time | castcheck takes |\n|---|--:|---|--:|--:|")
    for name, ours, rival, theirs in rows():
        if all(word in f"{name} {rival}" for word in words):
            rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
            a, b = (statistics.median(side) for side in zip(*rounds, strict=True))
            ratio = f"{a / b:.2f}x" if a > b / 2 else f"1/{b / a:.1f}"
            print(f"| {name} | {shown(a)} | {rival} | {shown(b)} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
