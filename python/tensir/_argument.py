"""One argument of a function: which values it takes, and how they must lie in memory."""

from __future__ import annotations

from typing import Any, Union

import numpy as np

from ._arrays import aligned_memory, as_array, is_sparse, span_of, strided_view, writable_array
from ._interleaved import Interleaved
from ._library import SCALAR_TYPES, Array, CArgument, TensirTypeError, TensirValueError, decoded

Value = Union[Array, Interleaved]
KINDS = ("scalar", "memref", "pointers", "distance", "interleaved")


class Argument:
    """`shape` is that of the memref or of one item. A sparse one has its values as its only mode."""

    def __init__(self, described: CArgument) -> None:
        self.name = decoded(described.name)
        self.type = decoded(described.type)
        self.dtype = list(SCALAR_TYPES)[described.scalar]
        self.kind = KINDS[described.kind]
        self.is_group = described.kind > KINDS.index("memref")
        self.is_written = bool(described.written)
        self.is_open = bool(described.is_open)
        self.has_own_items = bool(described.has_own_items)
        self.is_read_with_at = bool(described.is_read_with_at)
        self.has_offset = bool(described.has_offset)
        self.shape: tuple[int, ...] = tuple(described.extents[: described.order])
        self.pattern: Array | None = None
        self._step: int = described.layout or described.span
        self._matrix_shape = self.shape
        self._strides: tuple[int, ...] = (1,)
        if described.order > 0 and not described.strides:
            self.pattern = np.array(described.pattern[: 2 * described.span], np.int64).reshape(-1, 2)
            self.shape = (described.span,)
        else:
            self._strides = tuple(described.strides[: described.order])
        if self.has_offset and self.kind == "distance":
            # An offset reaches all scalars up to the next item.
            self.shape, self._strides, self.pattern = (self._step,), (1,), None

    def __repr__(self) -> str:
        return f"%{self.name}: {self.type}"

    def zeros(self, count: int | None = None) -> Value:
        """What a call takes with no copy. `count` is the number of items, or the extent for a `?`."""
        if (count is None) == (self.is_group or self.is_open) or (count or 0) < 0:
            needs = "a count of 0 or more" if self.is_group or self.is_open else "no count"
            raise TensirValueError(f"{self!r} takes {needs}")
        if self.kind == "interleaved":
            return Interleaved((count or 0, *self.shape), self.dtype, self._step, self._strides)
        shape, strides = self._layout(count or 0)
        scalars = span_of(zip(shape, strides)) if all(shape) else 0
        return strided_view(aligned_memory(scalars, self.dtype), shape, strides)

    def _layout(self, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        if self.is_group:
            return (count, *self.shape), (self._step, *self._strides)
        return ((*self.shape[:-1], count) if self.is_open else self.shape), self._strides

    def take(self, value: Any) -> Value:
        """The value as an array of this argument's type, in any shape and layout."""
        what = f"argument %{self.name}"
        if isinstance(value, Interleaved):
            if not self.is_group:
                raise TensirTypeError(f"{what} is {self.type}, and takes no interleaved items")
            array: Value = value
        elif self.is_written:
            array = writable_array(value, what)
        elif self.pattern is not None and is_sparse(value):
            return self._converted(self._values_of_sparse(value), False)
        else:
            is_literal = isinstance(value, (int, float, list, tuple))
            array = self._converted(as_array(value, what), is_literal or self.kind == "scalar")
        if array.dtype != self.dtype:
            raise TensirTypeError(f"{what} is {self.type}, and needs {self.dtype}, not {array.dtype}")
        return array

    def _converted(self, array: Array, may_round: bool) -> Array:
        """Unchanged if that would lose anything, but for the rounding of plain numbers."""
        if array.dtype == self.dtype or array.dtype.kind not in "biuf":
            return array
        if self.dtype.kind == "f":
            if not may_round and not np.can_cast(array.dtype, self.dtype):
                return array
            with np.errstate(over="ignore"):
                converted = array.astype(self.dtype)
            lost = np.isinf(converted) != np.isinf(array)
            if not may_round and array.dtype.kind != "f":
                lost = converted.astype(np.longdouble) != array.astype(np.longdouble)
        elif array.dtype.kind == "f" and array.size > 0:
            return array
        else:
            converted = array.astype(self.dtype)
            lost = (converted.astype(array.dtype) != array) | ((converted < 0) != (array < 0))
        if lost.any():
            raise TensirValueError(f"argument %{self.name} is {self.type}, and cannot hold {array[lost][0]}")
        return converted

    def _values_of_sparse(self, matrix: Any) -> Array:
        assert self.pattern is not None
        if self.is_group or matrix.shape != self._matrix_shape:
            raise self._wrong_shape(matrix.shape)
        rows = matrix.tocsr(copy=True)
        rows.sum_duplicates()
        values = np.asarray(rows[tuple(self.pattern.T)]).ravel() if len(self.pattern) else rows.data[:0]
        return self._within_pattern(values, rows.data)

    def _within_pattern(self, values: Array, all_values: Array) -> Array:
        if np.count_nonzero(values) != np.count_nonzero(all_values):
            raise TensirValueError(f"argument %{self.name} has a non-zero outside the pattern of {self.type}")
        return values

    def _item_shape(self, value: Value) -> tuple[int, ...]:
        """A sparse argument that is only read may be given as whole matrices too."""
        is_whole = len(value.shape) == 2 + self.is_group and not isinstance(value, Interleaved)
        return (
            self._matrix_shape
            if self.pattern is not None and is_whole and not self.is_written
            else self.shape
        )

    def item_axes(self, value: Value) -> set[int]:
        """Those of 0 and -1 along which the value may hold a group's items."""
        item = self._item_shape(value)
        last = () if isinstance(value, Interleaved) else value.shape[:-1]
        axes = {axis for axis, rest in ((0, value.shape[1:]), (-1, last)) if rest == item}
        if not axes or len(value.shape) != len(item) + 1:
            raise self._wrong_shape(value.shape)
        return axes

    def in_order(self, value: Value, item_axis: int) -> Value:
        """In this argument's shape, with a group's items first."""
        if isinstance(value, Interleaved):
            return value
        item = self._item_shape(value)
        array = np.moveaxis(value, item_axis, 0) if self.is_group else value
        found = array.shape[1:] if self.is_group else array.shape
        if len(found) != len(item) or found[: len(item) - self.is_open] != item[: len(item) - self.is_open]:
            raise self._wrong_shape(value.shape)
        if self.pattern is not None and item != self.shape:
            return self._within_pattern(array[..., self.pattern[:, 0], self.pattern[:, 1]], array)
        return array

    def _wrong_shape(self, shape: tuple[int, ...]) -> Exception:
        modes = [*map(str, self.shape[: len(self.shape) - self.is_open]), *["N"] * self.is_open]
        forms = [["items", *modes], [*modes, "items"]][: 2 if modes else 1] if self.is_group else [modes]
        wanted = " or ".join(f"({', '.join(form)}{',' * (len(form) == 1)})" for form in forms)
        return TensirValueError(
            f"argument %{self.name} is {self.type}, and needs the shape {wanted}, not {shape}"
        )

    def size_of(self, value: Value) -> int:
        """Its number of items, or its open extent."""
        return value.shape[0] if self.is_group else value.shape[-1] if self.is_open else 0

    def fits(self, value: Value) -> bool:
        """Whether the kernel can work on the memory of a value that is in order."""
        if isinstance(value, Interleaved):
            return self.kind == "interleaved" and value.strides == (self._step, self._strides)
        if not value.flags.aligned or (self.kind == "interleaved" and self._step > 1):
            return False
        shape, strides = self._layout(self.size_of(value))
        if self.kind == "interleaved":
            strides = (span_of(zip(self.shape, self._strides)), *strides[1:])
        modes = list(zip(shape, strides, value.strides))[self.kind == "pointers" :]
        return all(extent == 1 or found == stride * value.itemsize for extent, stride, found in modes)
