"""Operands of `einsum` whose zeros are known when the kernel is compiled."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from ._arrays import as_array, is_sparse
from ._library import Array, TensirTypeError, TensirValueError


@dataclass(frozen=True)
class Pattern:
    """The places of a CSC matrix's values. That of a CSR matrix is the pattern of its transpose."""

    shape: tuple[int, int]
    is_transposed: bool
    starts: bytes
    rows: bytes
    index_type: np.dtype[Any]

    def save(self, path: Path, values: Array | None = None) -> None:
        starts, rows = (np.frombuffer(indices, self.index_type) for indices in (self.starts, self.rows))
        columns = np.repeat(np.arange(self.shape[1]), np.diff(starts))
        if len(columns) != len(rows) or np.any(np.diff(columns * self.shape[0] + rows) <= 0):
            raise TensirValueError("a sparse matrix's indices were changed behind SciPy's back")
        data = np.ones(len(rows)) if values is None else values
        np.savez(path, format=b"csc", shape=self.shape, data=data, indices=rows, indptr=starts)


class Sparse:
    """A SciPy matrix: its pattern is compiled in, and its values are read in each call."""

    def __init__(self, pattern: Pattern, values: Array) -> None:
        self.values = values
        self.shape = pattern.shape[::-1] if pattern.is_transposed else pattern.shape
        self.dtype = values.dtype
        self.strides = pattern  # as for an array, all that a kernel depends on besides the shape and type

    def astype(self, dtype: npt.DTypeLike) -> Sparse:
        return Sparse(self.strides, self.values.astype(dtype))


class Constant:
    """Values that are compiled in. `constant` makes one."""

    def __init__(self, values: Array, pattern: Pattern | None) -> None:
        self.values = np.array(values, order="C")
        self.values.flags.writeable = False
        self.pattern = pattern
        self.shape = self.values.shape if pattern is None else Sparse(pattern, values).shape
        self.dtype = self.values.dtype
        self._identity = self.shape, self.dtype, pattern, hashlib.blake2b(self.values.tobytes()).digest()
        self._hash = hash(self._identity)

    @property
    def strides(self) -> Constant:
        return self

    def astype(self, dtype: npt.DTypeLike) -> Constant:
        return Constant(self.values.astype(dtype), self.pattern)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._identity == other._identity

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"<tensir.Constant of shape {self.shape} with {np.count_nonzero(self.values)} non-zeros>"


def sparse_operand(matrix: Any) -> Sparse | Array:
    if matrix.ndim != 2:
        return np.asarray(matrix.toarray())
    if matrix.format not in ("csr", "csc") or not matrix.has_canonical_format:
        matrix = matrix.tocsc(copy=True)
        matrix.sum_duplicates()
    count = matrix.indptr[-1]
    values, rows = np.ascontiguousarray(matrix.data[:count]), matrix.indices[:count]
    if len(values) != count:
        raise TensirValueError(f"a sparse matrix has {len(values)} values for its {count} entries")
    is_csr = matrix.format == "csr"
    shape = matrix.shape[::-1] if is_csr else matrix.shape
    starts = np.asarray(matrix.indptr, rows.dtype).tobytes()
    return Sparse(Pattern(shape, is_csr, starts, rows.tobytes(), rows.dtype), values)


def constant(array: Any) -> Constant:
    """A copy of an array or a SciPy matrix, for `einsum` to compile in, and to skip the zeros of."""
    if isinstance(array, Constant):
        return array
    given = sparse_operand(array) if is_sparse(array) else as_array(array, "the constant")
    if given.dtype.kind not in "biuf":
        raise TensirTypeError(f"a constant holds real numbers, not {given.dtype}")
    return Constant(given.values, given.strides) if isinstance(given, Sparse) else Constant(given, None)
