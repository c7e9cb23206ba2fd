"""The arrays of one call, checked and laid out as a function takes them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ._argument import Argument, Value
from ._interleaved import Interleaved
from ._library import Array, Error, TensirValueError


def memory_of(value: Value) -> Array:
    return value.memory if isinstance(value, Interleaved) else value


class Call:
    """`memories` are what the C function takes. Some may be copies, so `finish` must follow the run."""

    def __init__(self, arguments: Sequence[Argument], values: Sequence[Value], item_axis: int | None) -> None:
        _require_apart(arguments, values)
        self._arguments = arguments
        self._given = ordered(arguments, values, item_axis)
        self.sizes = tuple(argument.size_of(value) for argument, value in zip(arguments, self._given))
        self.items = _items_to_run(arguments, self.sizes)
        self._laid_out = [_laid_out(argument, value) for argument, value in zip(arguments, self._given)]
        self.memories = [
            _addresses_of_items(memory_of(value)) if argument.kind == "pointers" else memory_of(value)
            for argument, value in zip(arguments, self._laid_out)
        ]
        self.is_direct = all(
            ours is given
            and argument.kind != "pointers"
            and (argument.pattern is None or given.shape == value.shape)
            for argument, value, given, ours in zip(arguments, values, self._given, self._laid_out)
        )

    def finish(self) -> None:
        for argument, given, ours in zip(self._arguments, self._given, self._laid_out):
            if argument.is_written and ours is not given:
                _assign(given, ours)


def ordered(arguments: Sequence[Argument], values: Sequence[Value], item_axis: int | None) -> list[Value]:
    """With the items first."""
    return [a.in_order(value, _item_axis(a, value, item_axis)) for a, value in zip(arguments, values)]


def _item_axis(argument: Argument, value: Value, wanted: int | None) -> int:
    """A shape that reads both ways is refused, since a wrong guess would transpose in silence."""
    axes = argument.item_axes(value) if argument.is_group else {0}
    if not argument.is_group or isinstance(value, Interleaved) or len(value.shape) == 1:
        return 0
    start = f"argument %{argument.name} has the shape {value.shape}"
    if wanted is not None and wanted not in axes:
        raise TensirValueError(f"{start}, with no items along axis {wanted}")
    if wanted is None and len(axes) == 2 and max(value.shape) > 1:
        raise TensirValueError(
            f"{start}, so its items may be first or last;"
            " say which with program.function(name, item_axis=0), or -1"
        )
    return max(axes) if wanted is None else wanted


def _require_apart(arguments: Sequence[Argument], values: Sequence[Value]) -> None:
    for written, ours in zip(arguments, values):
        for other, theirs in zip(arguments, values) if written.is_written else ():
            if other is not written and np.shares_memory(memory_of(ours), memory_of(theirs)):
                raise TensirValueError(
                    f"argument %{written.name} is written, but shares memory with %{other.name}; pass a copy"
                )


def _items_to_run(arguments: Sequence[Argument], sizes: Sequence[int]) -> int:
    groups = [(argument, size) for argument, size in zip(arguments, sizes) if argument.is_group]
    if not groups:
        return 1
    # One that is read with `at` may have more items, such as a halo; and fewer, if it is read only so.
    first, items = min(groups, key=lambda g: (g[0].is_read_with_at, not g[0].has_own_items, g[1]))
    for argument, size in groups:
        if argument.has_offset and argument.kind == "pointers":
            raise Error(f"argument %{argument.name} is taken with an offset, which may reach past any array")
        if argument.has_own_items and size < items if argument.is_read_with_at else size != items:
            raise TensirValueError(
                f"argument %{argument.name} has {size} items, but %{first.name} has {items}"
            )
    return items


def _laid_out(argument: Argument, value: Value) -> Value:
    if argument.fits(value):
        return value
    copy = argument.zeros(argument.size_of(value) if argument.is_group or argument.is_open else None)
    _assign(copy, value)
    return copy


def _assign(to: Value, value: Value) -> None:
    if isinstance(to, Interleaved):
        to.assign(np.asarray(value))
    elif isinstance(value, Interleaved):
        value.copy_to(to)
    else:
        np.copyto(to, value)


def _addresses_of_items(items: Array) -> Array:
    return items.ctypes.data + items.strides[0] * np.arange(len(items), dtype=np.intp)
