"""Makes a subject's arguments, and reads what it returns.

This needs only NumPy: the command line also runs it in a Python that lacks the castcheck package.
"""

from __future__ import annotations

import importlib
import re
import sys
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The types that hold one format's codes, as NumPy, ml_dtypes, torch and JAX all name them.
_FORMATS = {
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3": "e4m3ieee",
    "float4_e2m1fn_x2": "e2m1fn",
}
_NARROW = ("float8_", "float6_", "float4_")
_PLAIN = {"float32", "float64"} | {f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}


class UnusableError(TypeError):
    """An argument cannot be made, or a result cannot be read. That is not a finding."""


def jax_device(name: str) -> Any:
    """Such as "gpu" or "cuda:1"."""
    platform, _, index = name.partition(":")
    jax = importlib.import_module("jax")
    try:
        return jax.devices(platform)[int(index or 0)]
    except (RuntimeError, IndexError, ValueError) as error:
        raise ValueError(f"JAX cannot use the device '{name}': {error}") from error


def argument_maker(tensors: str, device: str = "cpu") -> Callable[[Array], Any]:
    """From a NumPy array to one of `tensors` with the same bits. They may share memory, so a
    subject that writes to its argument spoils the NumPy array: fill it again before each call."""
    if tensors == "numpy":
        return lambda array: array
    if tensors == "torch":
        torch = importlib.import_module("torch")
        if device == "cpu":
            return torch.from_numpy  # type: ignore[no-any-return]
        return lambda array: torch.from_numpy(array).to(device)
    jax = importlib.import_module("jax")
    place = jax_device(device)

    def to_jax(array: Array) -> Any:
        made = jax.device_put(array, place)
        if made.dtype != array.dtype:
            raise UnusableError(
                f"JAX would narrow the {array.dtype} inputs to {made.dtype}; first call "
                'jax.config.update("jax_enable_x64", True)'
            )
        return made

    return to_jax


@cache
def carrier(dtype: object, target: str) -> tuple[str, bool]:
    """The plain type that stands for results of `dtype`, a type of any of the libraries, and
    whether it takes their bits rather than their values. `target` is castcheck's own name."""
    name = str(getattr(dtype, "name", dtype)).removeprefix("torch.")
    if name in _PLAIN or (name == "bool" and re.fullmatch(r"bool|[iu]\d+", target)):
        return name, False
    if name in ("int2", "int4", "uint2", "uint4"):
        return f"{name[:-1]}8", False
    is_half = name in ("float16", "bfloat16")
    if is_half or name.startswith(_NARROW):
        if _FORMATS.get(name, name.partition("_")[2]) == target:
            return "uint16" if is_half else "uint8", True
        if is_half and target not in ("f16", "bf16", "tf32", "f32", "f64"):
            return "float32", False  # Rounded values, which this holds exactly.
    raise UnusableError(
        f"the result's type, {name}, is unusable for {target}; return codes as integers, an array "
        f"of {target}'s own type, or rounded values as float32 or float64"
    )


def read_result(result: Any, target: str, shape: tuple[int, ...] | None = None) -> Array:
    """A C-contiguous array on the host, of integers, bools, float32 or float64. It may share the
    result's memory. Results in the target's own narrow type become its codes."""
    torch = sys.modules.get("torch")
    try:
        if torch is not None and isinstance(result, torch.Tensor):
            name, as_bits = carrier(result.dtype, target)
            plain = getattr(torch, name)
            array: Array = (result.view(plain) if as_bits else result.to(plain)).numpy(force=True)
        else:
            array = _as_array(result)
            name, as_bits = carrier(array.dtype, target)
            if not array.dtype.isnative:
                array = array.astype(array.dtype.newbyteorder("="))
            array = array.view(name) if as_bits else array.astype(name, copy=False)
    except UnusableError:
        raise
    except Exception as error:
        raise UnusableError(f"cannot read the {type(result).__name__} result: {error}") from error
    if shape is not None and array.shape != shape:
        raise UnusableError(f"the result has the shape {array.shape}, but must have {shape}")
    return array if array.flags.c_contiguous else array.copy()


def _as_array(result: Any) -> Array:
    if type(result) is np.ndarray:
        return result
    if hasattr(result, "mask") and np.ma.is_masked(result):
        raise UnusableError("the result is a masked array, and some of it is masked")
    if not (hasattr(result, "__array__") or isinstance(result, list)):
        what = "None" if result is None else f"of the type {type(result).__name__}"
        raise UnusableError(f"the result is {what}, not an array")
    return np.asarray(result)


class Leftovers:
    """The memory of a call's results. The allocator hands it to the next call, where an output that
    is never written would find a right code in its place. So it is inverted as it is freed."""

    _WIDEST = 8  # Beyond this many times a result's size, the memory is something else's.

    def __init__(self) -> None:
        self._owners: list[Any] = []

    def hold(self, result: Any) -> None:
        """Before read_result(), after which torch no longer tells its own memory from borrowed."""
        torch = sys.modules.get("torch")
        owner: Any = result
        if isinstance(result, np.ndarray):
            while isinstance(owner.base, np.ndarray):
                owner = owner.base
            if owner.flags.owndata and owner.flags.carray and not owner.dtype.hasobject:
                self._hold(owner, owner.nbytes, result)
        elif torch is not None and type(result) is torch.Tensor and result.layout == torch.strided:
            owner = result.untyped_storage()
            if owner.resizable():
                self._hold(owner, owner.nbytes(), result)

    def _hold(self, owner: Any, size: int, result: Any) -> None:
        if size <= self._WIDEST * result.nbytes:
            self._owners.append(owner)

    def release(self) -> None:
        """What the subject turns out to keep is put back as it was."""
        while self._owners:
            kept = weakref.ref(self._owners[-1])
            try:
                _invert(self._owners.pop())
            finally:  # Ctrl-C is raised as that call ends.
                if (owner := kept()) is not None:
                    _invert(owner)


def _invert(owner: Any) -> None:
    if isinstance(owner, np.ndarray):
        data = np.ndarray(owner.nbytes, np.uint8, owner)
        np.invert(data, out=data)
    else:
        torch = sys.modules["torch"]
        torch.empty(0, dtype=torch.uint8, device=owner.device).set_(owner).bitwise_not_()
