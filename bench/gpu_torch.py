"""Prints the milliseconds in which PyTorch finds the steps of a cast from f32 on the GPU.

That is the job of castcheck's kernel, and less than a check: no reference is computed.
"""

import sys
import time

import torch


def find_steps(dtype: torch.dtype, chunk: int, device: str, inputs: int = 1 << 32) -> int:
    offsets = torch.arange(chunk, dtype=torch.int32, device=device)
    steps = 0
    for first in range(-inputs // 2, inputs // 2, chunk):
        outputs = (offsets + first).view(torch.float32).to(dtype)
        codes = outputs.view(torch.int16 if dtype.itemsize == 2 else torch.int8)
        steps += len((codes[1:] != codes[:-1]).nonzero())
    return steps


def milliseconds(dtype: torch.dtype, chunk: int) -> float:
    torch.cuda.synchronize()
    started = time.perf_counter()
    find_steps(dtype, chunk, "cuda")  # Each nonzero() waits for the device.
    return 1000 * (time.perf_counter() - started)


def main(target: str) -> None:
    if not torch.cuda.is_available():
        sys.exit("it has no GPU")
    name = {"f16": "float16", "bf16": "bfloat16"}.get(target, f"float8_{target}")
    chunks = [1 << 22, 1 << 24, 1 << 26, 1 << 28]
    print(min(milliseconds(getattr(torch, name), chunk) for chunk in 3 * chunks))


if __name__ == "__main__":
    main(sys.argv[1])
