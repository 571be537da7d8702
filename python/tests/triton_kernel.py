import torch
import triton
import triton.language as tl


@triton.jit
def kernel(inputs, outputs, n, tie, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    bits = tl.load(inputs + at, mask=at < n).to(tl.int32, bitcast=True)
    tl.store(outputs + at, ((bits + tie + ((bits >> 16) & 1)) >> 16).to(tl.int16), mask=at < n)


def to_bf16(x, tie=0x7FFF):
    """Right for positive numbers."""
    codes = torch.empty_like(x, dtype=torch.int16)
    kernel[(1,)](x, codes, len(x), tie, BLOCK=triton.next_power_of_2(len(x)))
    return codes
