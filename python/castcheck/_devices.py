"""Makes a long call's inputs on a device, and finds there where the outputs change.

Outputs are compared as integers with the same bits, so no NaN or zero hides a step.
"""

import importlib
from typing import Any, Protocol

import numpy as np

from castcheck._arrays import Array, jax_device

LONG_CALL = 1 << 24
MOST_STEPS = 1 << 14  # A call with more is copied to the host whole.


class Device(Protocol):
    place: str  # As the library names it.
    name: str

    def inputs(self, first: int, length: int, dtype: str) -> Any:
        """The 32-bit words from `first` on, as `dtype`."""

    def steps(self, result: Any, length: int) -> tuple[Any, Array] | None:
        """The first output and each that differs from the one before, and their indices.
        None if there are too many, or the result is no array of this library and length."""


def is_host(device: str) -> bool:
    return device.partition(":")[0] == "cpu"


def open_device(tensors: str, device: str) -> Device | None:
    """None for the host, where the engine reads the outputs in place."""
    if is_host(device):
        return None
    if tensors == "torch":
        return _Torch("cuda" if device == "gpu" else device)
    if tensors == "jax":
        return _Jax(device)
    raise ValueError(f"device='{device}' needs tensors='torch' or tensors='jax'")


class _Torch:
    def __init__(self, place: str) -> None:
        self._torch = torch = importlib.import_module("torch")
        try:
            self._indices = torch.arange(LONG_CALL, dtype=torch.int32, device=place)
        except (RuntimeError, AssertionError) as error:
            raise ValueError(f"torch cannot use the device '{place}': {error}") from error
        self.place = str(self._indices.device)
        self.name = torch.cuda.get_device_name(self.place) if self._indices.is_cuda else self.place

    def inputs(self, first: int, length: int, dtype: str) -> Any:
        words = self._indices[:length] + int(np.uint32(first).view(np.int32))
        return words.view(getattr(self._torch, dtype))

    def steps(self, result: Any, length: int) -> tuple[Any, Array] | None:
        torch = self._torch
        if not isinstance(result, torch.Tensor) or result.shape != (length,):
            return None
        bits = result.detach().resolve_neg().view(getattr(torch, f"int{8 * result.itemsize}"))
        is_start = torch.ones(length, dtype=torch.bool, device=bits.device)
        torch.ne(bits[1:], bits[:-1], out=is_start[1:])
        starts = is_start.nonzero()[:, 0]
        if len(starts) > MOST_STEPS:
            return None
        return bits[starts].view(result.dtype), starts.contiguous().numpy(force=True)


class _Jax:
    def __init__(self, place: str) -> None:
        self._jax = jax = importlib.import_module("jax")
        self._device = jax_device(place)
        self.place = place
        self.name = str(self._device.device_kind)
        # Compiled apart from the subject, so that the compiler cannot merge them with it.
        self._inputs = jax.jit(self._make_inputs, static_argnums=(1, 2))
        self._steps = jax.jit(self._find_steps)

    def _make_inputs(self, first: Any, length: int, dtype: str) -> Any:
        lax = self._jax.lax
        return lax.bitcast_convert_type(lax.iota("uint32", length) + first, dtype)

    def _find_steps(self, result: Any) -> Any:
        jnp = self._jax.numpy
        width = self._jax.dtypes.itemsize_bits(result.dtype)
        if result.dtype == bool:
            bits = result
        else:
            bits = self._jax.lax.bitcast_convert_type(result, f"uint{width}")
        is_start = jnp.concatenate([jnp.ones(1, bool), bits[1:] != bits[:-1]])
        (starts,) = jnp.nonzero(is_start, size=MOST_STEPS)
        return is_start.sum(), bits[starts], starts

    def inputs(self, first: int, length: int, dtype: str) -> Any:
        return self._inputs(self._jax.device_put(np.uint32(first), self._device), length, dtype)

    def steps(self, result: Any, length: int) -> tuple[Any, Array] | None:
        if not isinstance(result, self._jax.Array) or result.shape != (length,):
            return None
        count, bits, starts = self._jax.device_get(self._steps(result))
        if count > MOST_STEPS:
            return None
        return bits[:count].view(result.dtype), starts[:count].astype(np.int64)
