"""The oracle on arrays, and the inputs at which conversions go wrong."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from castcheck import _core
from castcheck._arrays import Array
from castcheck._cast import FormatLike, Part, make_cast


def encode(x: ArrayLike, target: FormatLike, rule: str | None = None, **parts: Part) -> Array:
    """The target's codes for the values in `x`, each rounded once, as unsigned integers.

    For an integer target they are its values. `parts` override the rule's, as in round="up".
    Where the rule leaves a choice this is one right result; where it refuses, ValueError is raised.
    """
    x = np.asarray(x)
    return _convert(x, *_plan(x.dtype, target, rule, "codes", **parts))


def round(x: ArrayLike, target: FormatLike, rule: str | None = None, **parts: Part) -> Array:
    """The values of the codes that `encode` gives: float32 if that holds every value of both
    formats, else float64. For an integer target they are integers."""
    x = np.asarray(x)
    return _convert(x, *_plan(x.dtype, target, rule, "values", **parts))


def decode(codes: ArrayLike, source: FormatLike) -> Array:
    """The exact values of a format's codes, as float64; or of an integer format's, as integers."""
    memo, dtype, words = _decoding_plan(source)
    codes = np.asarray(codes)
    if codes.dtype.kind not in "iu" and codes.size:
        raise TypeError(f"codes must be integers, not {codes.dtype}; view a narrow type as {words}")
    narrow = codes.astype(words, copy=False)
    if codes.itemsize != words.itemsize and (narrow != codes).any():
        raise ValueError(f"{codes[narrow != codes][0]} is not a code of {source}")
    return _convert(narrow, memo, dtype)


def boundary_inputs(
    source: FormatLike,
    target: FormatLike,
    rule: str | None = None,
    *,
    domain: str | None = None,
    **parts: Part,
) -> Array:
    """The inputs of a quick check, in ascending order of code and in the type that `check` uses:
    around each value and midpoint of the target, each exponent's edges, infinities and NaNs."""
    cast = make_cast(source, target, rule, parts, domain)
    return np.frombuffer(cast.boundary_words(), cast.source.dtype)


# Each holds a table of the oracle's answers so far.
@lru_cache(maxsize=32, typed=True)
def _plan(
    source: np.dtype[Any],
    target: FormatLike,
    rule: str | None,
    gives: Literal["codes", "values"],
    /,
    **parts: Part,
) -> tuple[_core.Memo, np.dtype[Any]]:
    if source.kind in "cOSUMm" or source.itemsize > 8:
        raise TypeError(f"the values must be real numbers of at most 64 bits, not {source}")
    cast = make_cast(source, target, rule, parts)
    if cast.target.is_integer:
        return cast.memo(0), np.dtype(cast.target.dtype)
    if gives == "codes":
        return cast.memo(0), _words_of(cast.target)
    size = 4 if cast.source.fits_f32 and cast.target.fits_f32 else 8
    return cast.memo(size), np.dtype(f"f{size}")


@lru_cache(maxsize=32)
def _decoding_plan(source: FormatLike) -> tuple[_core.Memo, np.dtype[Any], np.dtype[Any]]:
    cast = make_cast(source, "f64", None, {})
    if cast.source.is_integer:
        cast = make_cast(source, source, None, {})
    return cast.memo(0), np.dtype(cast.target.dtype), _words_of(cast.source)


def _words_of(what: _core.Format) -> np.dtype[Any]:
    return np.dtype(f"u{np.dtype(what.dtype).itemsize}")


def _convert(x: Array, memo: _core.Memo, dtype: np.dtype[Any]) -> Array:
    flags = x.flags
    if not (flags.c_contiguous and flags.aligned and x.dtype.isnative):
        x = x.astype(x.dtype.newbyteorder("="), order="C")
    out = np.empty(x.shape, dtype)
    memo.convert(x, out)
    return out
