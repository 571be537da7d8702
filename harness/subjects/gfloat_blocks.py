"""The subjects of gfloat.toml."""

import gfloat
import numpy as np
from gfloat import formats
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
FORMATS = {one.name: one for one in formats.all_block_formats}


def quantise(x: NDArray[np.float32], name: str) -> tuple[Bytes, Bytes]:
    """The steps of quantize_block, without its decoding."""
    block_format = FORMATS[name]
    scales: list[int] = []
    elements: list[int] = []
    for first in range(0, x.size, block_format.k):
        block = x[first : first + block_format.k]
        scale = gfloat.compute_scale_amax(block_format.etype.emax, block)
        codes = iter(gfloat.encode_block(block_format, scale, (block / scale).tolist()))
        scales.append(next(codes))
        # Under a NaN scale they mean nothing, and gfloat raises for a format without NaN.
        elements += [0] * block.size if np.isnan(scale) else codes
    return np.array(scales, np.uint8), np.array(elements, np.uint8)


def dequantise(x: Bytes, scales: Bytes, name: str) -> NDArray[np.float32]:
    block_format = FORMATS[name]
    values: list[float] = []
    for index, scale in enumerate(scales.tolist()):
        block = x[index * block_format.k :][: block_format.k]
        values += gfloat.decode_block(block_format, [scale, *block.tolist()])
    return np.array(values).astype(np.float32)
