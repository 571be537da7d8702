"""The Python package, on one thread."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import castcheck
import gfloat
import gfloat.formats
import ml_dtypes
import numpy as np
import torch
from timing import ALL_FLOATS, Table, medians, pair, pairs, time_text

CHUNK = 1 << 17  # As castcheck's.
ROUNDED = {
    "e4m3fn": (ml_dtypes.float8_e4m3fn, gfloat.formats.format_info_ocp_e4m3),
    "bf16": (ml_dtypes.bfloat16, gfloat.formats.format_info_bfloat16),
}

Function = Callable[[Any], Any]
Tensors = Literal["numpy", "torch"]


def truncate(x: Any) -> Any:
    return (x.view(np.uint32) >> 16).astype(np.uint16)


SUBJECTS: list[tuple[str, Function, Tensors, str, int]] = [
    ("torch bf16", torch.Tensor.bfloat16, "torch", "bf16", 0),
    ("torch e4m3fn", lambda x: x.to(torch.float8_e4m3fn), "torch", "e4m3fn", 0),
    ("ml_dtypes bf16", lambda x: x.astype(ml_dtypes.bfloat16), "numpy", "bf16", 0),
    ("torch f16", torch.Tensor.half, "torch", "f16", 0),
    ("NumPy f32 to i32", lambda x: x.astype(np.int32), "numpy", "i32", 0),
    ("NumPy bits >> 16, diagnosed", truncate, "numpy", "bf16", 2139193470),
    (
        "NumPy noise, diagnosed",
        lambda x: truncate(x.view(np.uint32) * 2654435761),
        "numpy",
        "bf16",
        4294836998,
    ),
]


def check(function: Function, tensors: Tensors, target: str, mismatches: int) -> None:
    result = castcheck.check(function, "f32", target, tensors=tensors)
    assert (result.inputs, result.mismatches) == (ALL_FLOATS, mismatches), result


def alone(function: Function, tensors: Tensors) -> None:
    """Each chunk is made in place, by one addition."""
    words = np.arange(CHUNK, dtype=np.uint32)
    x: Any = words.view(np.float32)
    x = torch.from_numpy(x) if tensors == "torch" else x
    for _ in range(ALL_FLOATS // CHUNK):
        function(x)
        words += CHUNK


def measure_rounding(target: str, size: int, source: str) -> str:
    dtype, info = ROUNDED[target]
    x = np.random.default_rng(1).standard_normal(size).astype(source)
    ours = (partial(function, x, target) for function in (castcheck.encode, castcheck.round))
    taken = medians(*ours, partial(x.astype, dtype), partial(gfloat.round_ndarray, info, x))
    return " | ".join(map(time_text, taken))


def tables(_work: Path) -> Iterator[Table]:
    torch.set_num_threads(1)
    np.seterr(all="ignore")
    checks = [
        (
            name,
            partial(
                pair,
                partial(check, function, tensors, target, mismatches),
                partial(alone, function, tensors),
            ),
        )
        for name, function, tensors, target, mismatches in SUBJECTS
    ]
    yield pairs("`castcheck.check`", "the function alone", checks)
    arrays = [(size, "float32") for size in (16, 1 << 10, 1 << 16, 1 << 22)] + [
        (1 << 16, "float64")
    ]
    rows = [
        (f"{size:,} {source} to {target}", partial(measure_rounding, target, size, source))
        for target in ROUNDED
        for size, source in arrays
    ]
    yield Table("Rounding arrays", "| `encode` | `round` | ml_dtypes | gfloat", rows)
