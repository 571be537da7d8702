"""Checks a low-precision conversion on every input, against an exact oracle."""

from castcheck._check import assert_conforms, check
from castcheck._core import VERSION
from castcheck._oracle import boundary_inputs, decode, encode, round
from castcheck._result import Result

__version__ = VERSION
__all__ = ["Result", "assert_conforms", "boundary_inputs", "check", "decode", "encode", "round"]
