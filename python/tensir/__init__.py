"""Tensor contractions as compiled kernels. docs/python.md is the manual."""

from ._argument import Argument
from ._einsum import einsum
from ._interleaved import Interleaved, deinterleave, interleave
from ._known import Constant, constant
from ._library import Error, TensirTypeError, TensirValueError, version
from ._program import Function, Kernel, Program, load, parse
from ._tuning import Progress

__version__ = version()
__all__ = [
    "Argument",
    "Constant",
    "Error",
    "Function",
    "Interleaved",
    "Kernel",
    "Program",
    "Progress",
    "TensirTypeError",
    "TensirValueError",
    "constant",
    "deinterleave",
    "einsum",
    "interleave",
    "load",
    "parse",
]
