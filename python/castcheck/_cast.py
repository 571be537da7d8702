"""From Python's ways to name formats and rules to the engine's."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from castcheck import _core

# A name such as "e4m3fn", or a dtype of NumPy, ml_dtypes, torch or JAX.
FormatLike = object
Part = str | float


def make_cast(
    source: FormatLike,
    target: FormatLike,
    rule: str | None,
    parts: Mapping[str, Part],
    domain: str | None = None,
    name: str = "",
) -> _core.Cast:
    texts = [(part.replace("_", "-"), _text_of(part, value)) for part, value in parts.items()]
    rule, domain = (None if text is None else str(text) for text in (rule, domain))
    return _core.Cast(_name_of(source), _name_of(target), rule, texts, domain, name)


def _text_of(part: str, value: Part) -> str:
    if part == "nan" and isinstance(value, int):
        return hex(value)
    # The shortest digits of 2^-30 are no power of two.
    return value.hex() if part == "scale" and isinstance(value, float) else str(value)


def given_as(function: Callable[..., Any], source: FormatLike, tensors: str) -> Callable[..., Any]:
    """`function` on codes, for one that takes the dtype `source`."""
    name = _name_of(source).removeprefix("torch.")
    dtype = (
        getattr(importlib.import_module("torch"), name) if tensors == "torch" else np.dtype(name)
    )
    return lambda x, *rest: function(x.view(dtype), *rest)


def _name_of(what: FormatLike) -> str:
    return np.dtype(what).name if isinstance(what, type | np.dtype) else str(what)
