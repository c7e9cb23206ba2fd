"""The layout of `interleaved<W>` groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from ._arrays import aligned_memory, as_array, packed_strides, span_of, strided_view
from ._library import Array, TensirTypeError, TensirValueError


class Interleaved:
    """Items in blocks of `width`, entry by entry. It starts as zeros; `shape` has the items first.

    `item_strides` are those of a `strided` memref, and column-major by default.
    """

    def __init__(
        self,
        shape: Sequence[int],
        dtype: npt.DTypeLike,
        width: int,
        item_strides: Sequence[int] | None = None,
    ) -> None:
        if len(shape) == 0 or min(shape) < 0 or not isinstance(width, (int, np.integer)) or width < 1:
            raise TensirValueError(f"items of the shape {tuple(shape)} do not go in blocks of {width}")
        self._shape = tuple(shape)
        self._width = width
        self._item_strides = packed_strides(shape[1:]) if item_strides is None else tuple(item_strides)
        blocks = -(-shape[0] // width)
        block = width * span_of(zip(shape[1:], self._item_strides)) if all(shape[1:]) else 0
        self._memory = aligned_memory(blocks * block, np.dtype(dtype))
        self._blocks = strided_view(
            self._memory, (blocks, width, *shape[1:]), (block, 1, *(width * s for s in self._item_strides))
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._memory.dtype

    @property
    def strides(self) -> tuple[int, tuple[int, ...]]:
        """The width, and an item's strides."""
        return self._width, self._item_strides

    @property
    def memory(self) -> Array:
        """A flat view of the scalars, as C code takes them."""
        return self._memory.view()

    def assign(self, items: npt.ArrayLike) -> None:
        """Takes new values, with the items first."""
        array = as_array(items, "the items")
        if array.shape != self._shape:
            raise TensirValueError(f"the items need the shape {self._shape}, not {array.shape}")
        for ours, theirs in self._parts(array):
            np.copyto(ours, theirs)

    def copy_to(self, array: Array) -> Array:
        for ours, theirs in self._parts(array):
            np.copyto(theirs, ours)
        return array

    def _parts(self, array: Array) -> Iterator[tuple[Array, Array]]:
        whole, rest = divmod(self._shape[0], self._width)
        # Splitting one axis never copies.
        yield self._blocks[:whole], array[: whole * self._width].reshape(self._blocks[:whole].shape)
        if rest > 0:
            yield self._blocks[whole, :rest], array[whole * self._width :]

    def __array__(self, dtype: npt.DTypeLike = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise TensirValueError("interleaved items become an array only by a copy")
        return np.asarray(deinterleave(self), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Interleaved, (self._shape, self.dtype, self._width, self._item_strides), (deinterleave(self),)

    def __setstate__(self, state: tuple[Array]) -> None:
        self.assign(state[0])

    def __repr__(self) -> str:
        return f"Interleaved({self._shape}, {self.dtype}, width={self._width})"


def interleave(array: npt.ArrayLike, width: int, axis: int = 0) -> Interleaved:
    """A copy for an `interleaved<width>` group, of the items along `axis`."""
    items = np.moveaxis(as_array(array, "the items"), axis, 0)
    interleaved = Interleaved(items.shape, items.dtype.newbyteorder("="), width)
    interleaved.assign(items)
    return interleaved


def deinterleave(interleaved: Interleaved, axis: int = 0) -> Array:
    """A copy with the items along `axis`."""
    if not isinstance(interleaved, Interleaved):
        raise TensirTypeError(f"deinterleave takes what interleave gives, not a {type(interleaved).__name__}")
    return np.moveaxis(interleaved.copy_to(np.empty(interleaved.shape, interleaved.dtype)), 0, axis)
