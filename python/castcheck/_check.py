"""Checks a function from array to array."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from castcheck._cast import FormatLike, Part, given_as, make_cast
from castcheck._result import Result
from castcheck._subject import Subject


def check(
    function: Callable[..., Any],
    source: FormatLike,
    target: FormatLike,
    rule: str | None = None,
    *,
    domain: str | None = None,
    quick: bool = False,
    full: bool = False,
    tensors: Literal["numpy", "torch", "jax"] = "numpy",
    device: object = "cpu",
    name: str | None = None,
    **parts: Part,
) -> Result:
    """Runs `function` on every input of `source`, and judges each result as a cast to `target`.

    It gets one-dimensional arrays of `tensors` on `device`: float32, float64, integers or bools,
    or the unsigned codes of a narrower format, unless `source` is a dtype. It returns as many
    codes, rounded values, or elements of the target's own dtype. With `quick`, or from 64 bits, it
    gets the boundary inputs. `parts` override the rule's, as in round="toward-zero". With
    round="stochastic" and `random_bits`, the function also gets an array of those bits.

    What cannot be checked raises: ValueError for a bad argument, TypeError for a result that cannot
    be read, and the function's own exception if it does not work at all.
    """
    if not callable(function):
        raise TypeError(f"the first argument must be a function, not a {type(function).__name__}")
    name = name or getattr(function, "__name__", "").strip("<>") or type(function).__name__
    cast = make_cast(source, target, rule, parts, domain, name)
    if not isinstance(source, str) and cast.source.dtype[0] == "u" and not cast.source.is_integer:
        function = given_as(function, source, tensors)
    with np.errstate(all="ignore"):  # Overflows and NaNs are among the inputs on purpose.
        subject = Subject(function, cast, tensors, str(device))
        result = Result(*cast.check(subject, quick, full))
    if result.diagnosis and result.diagnosis[0].cause == "crash":
        result.exception = subject.exception
    return result


def assert_conforms(
    function: Callable[..., Any],
    source: FormatLike,
    target: FormatLike,
    rule: str | None = None,
    **options: Any,
) -> Result:
    """`check`, which raises AssertionError with the diagnosis unless the function passes."""
    __tracebackhide__ = True  # pytest then points at the caller.
    result = check(function, source, target, rule, **options)
    if not result:
        raise AssertionError(str(result)) from result.exception
    return result
