"""A YATeTo kernel as plain data: a list of products over tensors in YATeTo's layouts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from . import boxes
from .boxes import Box, Entry

# Up to this size, looking at a constant's zeros in each call costs next to nothing.
MOST_ENTRIES_FOR_ZEROS = 25


class RefusedError(Exception):
    """Says why a kernel stays with YATeTo."""


@dataclass(frozen=True)
class Dense:
    strides: tuple[int, ...]


@dataclass(frozen=True)
class Csc:
    entries: tuple[Entry, ...]  # In the order of memory.


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str  # As the member of the kernel's class: `Q`, or `star(0)`.
    shape: tuple[int, ...]
    box: Box  # What memory holds. Padding may take it past the shape.
    layout: Dense | Csc
    support: Box  # Outside it, the tensor is zero when the kernel starts.
    values: Mapping[Entry, float] | None = None  # The non-zeros of a constant.
    temporary: bool = False
    fixed: bool = False  # A constant that is compiled into execute() too, and not only into a batch.
    packed_from: Tensor | None = None  # The dense matrix that the application passes for this sparse one.
    shared: bool = False  # On a GPU, the application passes one for all elements.
    versions: tuple[Mapping[Entry, float], ...] = ()  # Of a constant that an item picks; `values` covers all.

    def size(self) -> int:
        """The scalars from the first entry in memory to the last."""
        if isinstance(self.layout, Csc):
            return len(self.layout.entries)
        return 1 + sum((len(r) - 1) * stride for r, stride in zip(self.box, self.layout.strides))

    def memory(self) -> list[float]:
        """A constant as the application stores it."""
        values = self.values or {}
        if isinstance(self.layout, Csc):
            return [values.get(entry, 0.0) for entry in self.layout.entries]
        memory = [0.0] * self.size()
        for entry, value in values.items():
            memory[self.offset(entry)] = value
        return memory

    def offset(self, entry: Entry) -> int:
        """Of a dense tensor."""
        assert isinstance(self.layout, Dense)
        return sum((i - r.start) * s for i, r, s in zip(entry, self.box, self.layout.strides))

    def from_memory(self) -> Tensor:
        """The constant as an argument. A small one, such as a Kronecker delta, keeps its zeros."""
        argument = replace(self, values=None)
        entries = boxes.volume(self.support)
        if isinstance(self.layout, Csc) or len(self.box) != 2 or entries > MOST_ENTRIES_FOR_ZEROS:
            return argument
        nonzeros = tuple(entry for entry in boxes.entries(self.support) if entry in (self.values or {}))
        if not 0 < 2 * len(nonzeros) <= entries:
            return argument
        return replace(argument, box=self.support, layout=Csc(nonzeros), packed_from=argument)


@dataclass(frozen=True)
class Operand:
    tensor: Tensor
    indices: str
    window: Box  # A slice of the tensor, from whose start the indices count; UNBOUNDED for a whole mode.


@dataclass(frozen=True)
class Operation:
    """result = factor * (the product of the inputs, summed over the indices that the result lacks)."""

    result: Operand
    inputs: tuple[Operand, ...]
    factor: float | str = 1.0  # A number, or the name of a scalar.
    adds: bool = False  # `+=` for `=`.
    sums: tuple[tuple[str, range], ...] = ()  # For summed indices, the only values that YATeTo takes.

    def products(self) -> int:
        extents = {
            index: len(boxes.common(window, range(extent)))
            for operand in (self.result, *self.inputs)
            for index, window, extent in zip(operand.indices, operand.window, operand.tensor.shape)
        }
        return math.prod(extents.values())


@dataclass(frozen=True)
class Kernel:
    name: str  # As the application knows it: `dynamicRupture::nodalFlux(3)`.
    real: str  # `f32` or `f64`.
    operations: tuple[Operation, ...]
    prefetched: tuple[Tensor, ...] = ()  # The members of `_prefetch`.
    on_gpu: bool = False

    def tensors(self) -> list[Tensor]:
        """All but the temporaries, by name."""
        used = {o.tensor for operation in self.operations for o in (operation.result, *operation.inputs)}
        return sorted((tensor for tensor in used if not tensor.temporary), key=lambda tensor: tensor.name)

    def arguments(self) -> list[Tensor]:
        return [tensor for tensor in self.tensors() if tensor.values is None]

    def constants(self) -> list[Tensor]:
        return [tensor for tensor in self.tensors() if tensor.values is not None]

    def for_one_item(self) -> Kernel:
        """Reads its constants from memory, but the fixed ones: comparing them mostly takes longer."""
        return self.with_tensors({t: t.from_memory() for t in self.constants() if not t.fixed})

    def for_gpu(self) -> Kernel:
        """Likewise, since the host cannot compare what is in the device's memory."""
        return self.with_tensors({t: replace(t, values=None) for t in self.constants() if not t.fixed})

    def with_tensors(self, new: Mapping[Tensor, Tensor]) -> Kernel:
        def operand(old: Operand) -> Operand:
            return replace(old, tensor=new.get(old.tensor, old.tensor))

        operations = (
            replace(o, result=operand(o.result), inputs=tuple(map(operand, o.inputs)))
            for o in self.operations
        )
        return replace(self, operations=tuple(operations))

    def scalars(self) -> list[str]:
        return sorted({o.factor for o in self.operations if isinstance(o.factor, str)})

    def writes(self, tensor: Tensor) -> bool:
        return any(operation.result.tensor is tensor for operation in self.operations)

    def literal(self, value: float) -> str:
        """Digits that give the same `real` in .tir and in C++."""
        return repr(float(f"{value:.9g}") if self.real == "f32" else value)
