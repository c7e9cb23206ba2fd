"""`einsum`, with NumPy's rules for types, layouts and `out`."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._arrays import as_array, is_sparse, writable_array
from ._contraction import Contraction, Form, Operand
from ._known import Constant, sparse_operand
from ._library import SCALAR_TYPES, Array, TensirTypeError, TensirValueError, thread_count
from ._subscripts import Labels, Subscripts, extents_of, from_sublists, parse

Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
MOST_INPUTS = 16  # of one instruction
# A sum of products of 0 and 1 is 0 exactly where NumPy's `or` of `and`s is false.
COMPUTED_IN: dict[np.dtype[Any], np.dtype[Any]] = {
    np.dtype(np.bool_): np.dtype(np.float64),
    np.dtype(np.float16): np.dtype(np.float32),
}


def einsum(
    subscripts: Any,
    /,
    *operands: Any,
    out: Any = None,
    dtype: npt.DTypeLike | None = None,
    order: Literal["K", "A", "C", "F"] | None = "K",
    casting: Casting = "safe",
    optimize: object = True,
    threads: int = 1,
) -> Any:
    """As `numpy.einsum`, by a kernel that is compiled for these shapes, with the batch's length left open.

    Operands may also be a `constant` or a SciPy matrix. The contractions are always ordered, whatever
    `optimize` is, and the result is never a view.
    """
    if not isinstance(subscripts, str):
        subscripts, operands = _with_string(subscripts, operands)
    if not operands:
        raise TensirValueError("einsum takes subscripts and at least one operand")
    arrays = [a if type(a) is np.ndarray else _operand(a, n) for n, a in enumerate(operands)]
    given = None if out is None else writable_array(out, "out")
    plan = _plan(
        subscripts,
        tuple([(a.shape, a.strides, a.dtype) for a in arrays]),
        None if given is None else (given.shape, given.strides, given.dtype),
        _common_type(arrays, given) if dtype is None else np.dtype(dtype),
        order,
        casting,
        dtype is None,
    )
    result = plan.run(arrays, given, thread_count(threads))
    return out if out is not None else result if result.ndim > 0 else result[()]


def _with_string(first: Any, rest: Sequence[Any]) -> tuple[str, tuple[Any, ...]]:
    if isinstance(first, bytes):
        return first.decode("latin-1"), tuple(rest)
    if not rest:
        return "", ()
    return from_sublists(rest[::2], rest[-1] if len(rest) % 2 == 0 else None), (first, *rest[1:-1:2])


def _operand(value: Any, position: int) -> Operand:
    if isinstance(value, Constant):
        return value
    return sparse_operand(value) if is_sparse(value) else as_array(value, f"operand {position}")


def _common_type(arrays: Sequence[Operand], given: Array | None) -> np.dtype[Any]:
    # Before version 2, NumPy looks at the value of an array without modes.
    types = [a if type(a) is np.ndarray else a.dtype if a.shape else a.values for a in arrays]  # type: ignore[union-attr]
    try:
        return np.result_type(*types) if given is None else np.result_type(*types, given)
    except TypeError as error:
        raise TensirTypeError(f"einsum finds no type: {error}") from None


class _Plan:
    def __init__(
        self,
        text: str,
        forms: Sequence[Form],
        given: Form | None,
        dtype: np.dtype[Any],
        order: str | None,
        casting: Casting,
        is_common_type: bool,
    ) -> None:
        self._subscripts = parse(text, [form[0] for form in forms])
        self._shape = tuple(self._subscripts.extents[label] for label in self._subscripts.output)
        self._dtype = dtype.newbyteorder("=")
        if self._dtype not in SCALAR_TYPES and self._dtype not in COMPUTED_IN:
            raise TensirTypeError(f"tensir computes with real numbers of up to 64 bits, not with {dtype}")
        _require_casts([] if is_common_type and casting == "safe" else forms, given, dtype, casting)
        if given is not None and (
            len(given[0]) != len(self._shape) or any(n not in (1, m) for n, m in zip(self._shape, given[0]))
        ):
            raise TensirValueError(f"out has the shape {given[0]}, but the result has {self._shape}")
        self._order = str(order or "K").upper()
        if self._order not in ("K", "A", "C", "F"):
            raise TensirValueError(f"order is 'K', 'A', 'C' or 'F', not {order!r}")
        self._is_empty = 0 in self._subscripts.extents.values()
        self._direct: Contraction | None = None
        is_plain = self._dtype in SCALAR_TYPES and len(forms) <= MOST_INPUTS and not self._is_empty
        if is_plain:
            fits = given is not None and (given[0], given[2]) == (self._shape, self._dtype)
            self._direct = Contraction(
                self._subscripts, forms, self._dtype, given[1] if given and fits else None
            )

    def run(self, operands: Sequence[Operand], given: Array | None, threads: int) -> Array:
        result = None if self._direct is None else self._direct.run(operands, given, threads)
        if result is None:
            result = self._in_steps(operands, threads)
        if given is not None and result is not given:
            np.copyto(given, result, casting="unsafe")
        elif given is None and self._order != "K":
            is_fortran = all(isinstance(a, np.ndarray) and a.flags.f_contiguous for a in operands)
            wants_fortran = self._order == "F" or (self._order == "A" and is_fortran)
            return np.asarray(result, order="F" if wants_fortran else "C")
        return result

    def _in_steps(self, operands: Sequence[Operand], threads: int) -> Array:
        """Into a new array, from aligned operands of a type that tensir has, and so many at a time."""
        if self._is_empty:
            return np.zeros(self._shape, self._dtype)
        dtype = COMPUTED_IN.get(self._dtype, self._dtype)
        left = [(labels, self._usable(a, dtype)) for labels, a in zip(self._subscripts.inputs, operands)]
        while len(left) > MOST_INPUTS:
            chosen, kept = _first_step([labels for labels, _ in left], self._subscripts)
            part = _contract([left[n] for n in chosen], kept, dtype, threads)
            left = [(kept, part), *(term for n, term in enumerate(left) if n not in chosen)]
        return _contract(left, self._subscripts.output, dtype, threads).astype(self._dtype, copy=False)

    def _usable(self, operand: Operand, dtype: np.dtype[Any]) -> Operand:
        if dtype != self._dtype:
            operand = operand.astype(self._dtype)
        return np.require(operand, requirements="A") if isinstance(operand, np.ndarray) else operand


_plan = functools.lru_cache(maxsize=256)(_Plan)


@functools.lru_cache(maxsize=256)
def _contraction(
    inputs: tuple[Labels, ...], output: Labels, forms: tuple[Form, ...], dtype: np.dtype[Any]
) -> Contraction:
    return Contraction(
        Subscripts(inputs, output, extents_of(inputs, [form[0] for form in forms])), forms, dtype, None
    )


def _contract(
    terms: Sequence[tuple[Labels, Operand]], output: Labels, dtype: np.dtype[Any], threads: int
) -> Array:
    inputs, operands = zip(*terms)
    forms = tuple([(a.shape, a.strides, a.dtype) for a in operands])
    result = _contraction(inputs, output, forms, dtype).run(operands, None, threads)
    assert result is not None
    return result


def _first_step(inputs: Sequence[Labels], subscripts: Subscripts) -> tuple[list[int], Labels]:
    """As many inputs as an instruction takes, each added so as to leave the least; and the indices left."""

    def kept(chosen: Sequence[int]) -> Labels:
        others = (label for n, labels in enumerate(inputs) if n not in chosen for label in labels)
        needed = {*subscripts.output, *others}
        return tuple({label: None for n in chosen for label in inputs[n] if label in needed})

    chosen: list[int] = []
    while len(chosen) < MOST_INPUTS:
        sizes = {
            n: math.prod(subscripts.extents[x] for x in kept([*chosen, n]))
            for n in range(len(inputs))
            if n not in chosen
        }
        chosen.append(min(sizes, key=sizes.__getitem__))
    return chosen, kept(chosen)


def _require_casts(forms: Sequence[Form], given: Form | None, dtype: np.dtype[Any], casting: Casting) -> None:
    casts = [(f"operand {n}", form[2], dtype) for n, form in enumerate(forms)]
    for what, source, target in casts + ([] if given is None else [("the result", dtype, given[2])]):
        if not np.can_cast(source, target, casting):
            raise TensirTypeError(f"{what} cannot be cast from {source} to {target} by the rule {casting!r}")
