"""From Python's ways to name formats and rules to the engine's."""

from collections.abc import Mapping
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
) -> _core.Cast:
    texts = [(name, str(value)) for name, value in parts.items()]
    return _core.Cast(_name_of(source), _name_of(target), rule, texts, domain)


def _name_of(what: FormatLike) -> str:
    return np.dtype(what).name if isinstance(what, type | np.dtype) else str(what)


def dtype_of(what: _core.Format) -> np.dtype[Any]:
    """Its own for f32, f64, an integer or bool; else that of its codes."""
    name = what.element_type
    return np.dtype("float32" if name == "float" else name.removesuffix("_t"))
