"""A function as the engine calls it; python/native/function.cpp is the other side."""

import mmap
import platform
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from castcheck import _core, _devices
from castcheck._arrays import Array, Leftovers, UnusableError, argument_maker, read_result

_FIRST_CALL = 4096  # A length that later calls have too.
_NO_STARTS = np.empty(0, np.int64)
_RAISED = object()


def _aligned_room(dtype: str) -> Array:
    memory = mmap.mmap(-1, _core.ROOM * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE)
    return np.frombuffer(memory, dtype)


class Subject:
    """`convert` and `enumerate` return text where the function raised."""

    def __init__(
        self, function: Callable[..., Any], cast: _core.Cast, tensors: str, device: str
    ) -> None:
        self._function = function
        self._target = cast.target.name
        self.inputs = _aligned_room(cast.source.dtype)
        self.random = _aligned_room(_core.dtype_of_r(tensors))
        self._rooms = (self.inputs, self.random) if cast.takes_r else (self.inputs,)
        self._device = _devices.open_device(tensors, device)
        self._argument = argument_maker(tensors, self._device.place if self._device else device)
        # Copied to a device, an array is aligned anew. JAX has no other kind.
        self._slices_there = self._device is not None and tensors == "torch"
        self._leftovers = Leftovers()
        self.exception: Exception | None = None
        self.first_failure = ""
        self.device_call = _devices.LONG_CALL if self._device else 0
        self.device_name = self._device.name if self._device else ""
        self.library = f"{tensors} {sys.modules[tensors].__version__}"
        self.versions = f"Python {platform.python_version()}, {self.library}"
        self.dtype = self._learn_dtype(cast.plain_words())

    def _learn_dtype(self, words: list[int]) -> np.dtype[Any]:
        """A function that raises on every plain input is broken, which is not a finding."""
        errors = []
        for word in words:
            self.inputs.view(f"u{self.inputs.itemsize}")[:_FIRST_CALL] = word
            self.random[:_FIRST_CALL] = 0
            result = self._call(self._arguments(0, _FIRST_CALL))
            if result is not _RAISED:
                return read_result(result, self._target, (_FIRST_CALL,)).dtype
            assert self.exception is not None
            errors.append(self.exception)
            self.first_failure = self.first_failure or self._failure()
        raise errors[0]

    def _arguments(self, offset: int, length: int) -> list[Any]:
        if self._slices_there:
            return [self._argument(room[: offset + length])[offset:] for room in self._rooms]
        return [self._argument(room[offset : offset + length]) for room in self._rooms]

    def _call(self, arguments: list[Any]) -> Any:
        """Returns _RAISED if the function raised."""
        self._leftovers.release()
        try:
            result = self._function(*arguments)
        except SystemExit as error:  # Its status could pass for the check's.
            raise RuntimeError("the function exits the interpreter") from error
        except Exception as error:
            self.exception = error
            return _RAISED
        self._leftovers.hold(result)
        return result

    def _failure(self) -> str:
        text = " ".join(str(self.exception).split())[:200].encode(errors="replace").decode()
        return f"raised {type(self.exception).__name__}{f' ({text})' if text else ''}"

    def _read(self, result: Any, length: int) -> Array:
        array = read_result(result, self._target, (length,))
        if array.dtype != self.dtype:
            raise UnusableError(f"the result's type changed from {self.dtype} to {array.dtype}")
        return array if array.flags.aligned else array.copy()

    def convert(self, offset: int, length: int) -> Array | str:
        result = self._call(self._arguments(offset, length))
        return self._failure() if result is _RAISED else self._read(result, length)

    def enumerate(self, first: int, length: int) -> tuple[Array, Array] | str:
        """The outputs at which the result changes, and their indices; or all, and no indices."""
        assert self._device
        result = self._call([self._device.inputs(first, length, self.inputs.dtype.name)])
        if result is _RAISED:
            return self._failure()
        outputs, starts = self._device.steps(result, length) or (result, _NO_STARTS)
        return self._read(outputs, len(starts) or length), starts
