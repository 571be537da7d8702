"""The subjects of torchao.toml."""

import torch
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import to_dtype, to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor, nvfp4_quantize

Element = torch.dtype | str  # The 6-bit formats have only names.
Blocks = tuple[torch.Tensor, torch.Tensor]


def quantise(x: torch.Tensor, element: Element, rule: str) -> Blocks:
    scales, elements = to_mx(x, element, 32, ScaleCalculationMode(rule))
    return scales, elements


def dequantise(x: torch.Tensor, scales: torch.Tensor, element: Element) -> torch.Tensor:
    codes = x.view(element) if element in (torch.float8_e4m3fn, torch.float8_e5m2) else x
    values: torch.Tensor = to_dtype(codes, scales, element, 32, torch.float32)
    return values


def quantise_nv(x: torch.Tensor, tensor_scale: torch.Tensor | None = None) -> Blocks:
    scales, elements = nvfp4_quantize(x[None], 16, tensor_scale)
    return scales, elements


def dequantise_nv(
    x: torch.Tensor, scales: torch.Tensor, tensor_scale: torch.Tensor
) -> torch.Tensor:
    scales = scales.view(torch.float8_e4m3fn)
    blocks = NVFP4Tensor(x[None], scales[None], 16, torch.float32, tensor_scale)
    values: torch.Tensor = blocks.dequantize(torch.float32)
    return values
