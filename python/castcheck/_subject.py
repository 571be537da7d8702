"""A function as the engine calls it; python/native/function.cpp is the other side."""

import mmap
import platform
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from castcheck import _core, _devices
from castcheck._arrays import Array, UnusableError, argument_maker, read_result
from castcheck._cast import dtype_of

_FIRST_CALL = 4096  # A length that later calls have too.
_NO_STARTS = np.empty(0, np.int64)
_RAISED = object()


class Subject:
    """`convert` and `enumerate` return text where the function raised."""

    def __init__(
        self, function: Callable[[Any], Any], cast: _core.Cast, tensors: str, device: str
    ) -> None:
        self._function = function
        self._target = cast.target.name
        self._device = _devices.open_device(tensors, device)
        self._argument = argument_maker(tensors, self._device.place if self._device else "cpu")
        dtype = dtype_of(cast.source)
        memory = mmap.mmap(-1, _core.ROOM * dtype.itemsize, mmap.MAP_PRIVATE)  # Aligned.
        self.inputs = np.frombuffer(memory, dtype)
        self.exception: BaseException | None = None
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
            result = self._call(self._argument(self.inputs[:_FIRST_CALL]))
            if result is not _RAISED:
                return read_result(result, self._target, (_FIRST_CALL,)).dtype
            errors.append(self.exception)
        if isinstance(errors[0], Exception):
            raise errors[0]
        raise RuntimeError("the function exits the interpreter") from errors[0]

    def _call(self, x: Any) -> Any:
        """Returns _RAISED if the function raised."""
        try:
            return self._function(x)
        except (Exception, SystemExit) as error:
            self.exception = error
            return _RAISED

    def _failure(self) -> str:
        text = " ".join(str(self.exception).split())[:200].encode(errors="replace").decode()
        return f"raised {type(self.exception).__name__}{f' ({text})' if text else ''}"

    def _read(self, result: Any, length: int) -> Array:
        array = read_result(result, self._target, (length,))
        if array.dtype != self.dtype:
            raise UnusableError(f"the result's type changed from {self.dtype} to {array.dtype}")
        return array if array.flags.aligned else array.copy()

    def convert(self, offset: int, length: int) -> Array | str:
        result = self._call(self._argument(self.inputs[offset : offset + length]))
        return self._failure() if result is _RAISED else self._read(result, length)

    def enumerate(self, first: int, length: int) -> tuple[Array, Array] | str:
        """The outputs at which the result changes, and their indices; or all, and no indices."""
        assert self._device
        result = self._call(self._device.inputs(first, length, self.inputs.dtype.name))
        if result is _RAISED:
            return self._failure()
        outputs, starts = self._device.steps(result, length) or (result, _NO_STARTS)
        return self._read(outputs, len(starts) or length), starts
