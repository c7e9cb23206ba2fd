"""Users' arrays, and how they lie in memory."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._library import Array, TensirTypeError, TensirValueError


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def shared_array(value: Any) -> Array | None:
    """An array on the value's own memory, if it offers that."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return np.from_dlpack(value) if hasattr(value, "__dlpack__") else None


def as_array(value: Any, what: str) -> Array:
    try:
        shared = None if isinstance(value, (np.generic, bytes)) else shared_array(value)
        return np.asarray(value) if shared is None else shared
    except (ValueError, BufferError, RuntimeError) as error:
        raise TensirValueError(f"{what} is no array in this CPU's memory: {error}") from error


def writable_array(value: Any, what: str) -> Array:
    array = shared_array(value)
    if array is None:
        raise TensirTypeError(f"{what} is written, so it must be an array, not a {type(value).__name__}")
    if not array.flags.writeable:
        raise TensirValueError(f"{what} is written, but the array is read-only")
    if not array.flags.forc and not are_nested(zip(array.shape, np.abs(array.strides)), array.itemsize):
        entries = sum(np.ix_(*(np.arange(n) * stride for n, stride in zip(array.shape, array.strides))))
        if np.diff(np.sort(entries, axis=None)).min() < array.itemsize:
            raise TensirValueError(f"{what} is written, but entries of the array share memory")
    return array


def are_nested(modes: Iterable[tuple[int, int]], least: int = 1) -> bool:
    """Whether each (extent, stride) steps over all those with smaller strides, as a memref's must."""
    for extent, stride in sorted(modes, key=lambda mode: mode[1]):
        if extent > 1:
            if stride < least:
                return False
            least = stride * extent
    return True


def span_of(modes: Iterable[tuple[int, int]]) -> int:
    return 1 + sum((extent - 1) * stride for extent, stride in modes)


def packed_strides(shape: Sequence[int]) -> tuple[int, ...]:
    """Column-major, in scalars."""
    strides = [1]
    for extent in shape:
        strides.append(strides[-1] * extent)
    return tuple(strides[:-1])


def aligned_memory(scalars: int, dtype: np.dtype[Any]) -> Array:
    """Zeros that start on a cache line."""
    memory = np.zeros(scalars + 64 // dtype.itemsize, dtype)
    return memory[-memory.ctypes.data % 64 // dtype.itemsize :][:scalars]


def strided_view(memory: Array, shape: Sequence[int], strides: Sequence[int]) -> Array:
    return np.ndarray(shape, memory.dtype, memory, 0, [stride * memory.itemsize for stride in strides])
