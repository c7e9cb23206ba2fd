"""Writes a kernel as a .tir program."""

from __future__ import annotations

import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from . import boxes
from .boxes import Box, Entry
from .kernel import Csc, Kernel, Operand, Operation, RefusedError, Tensor
from .names import Names

# A constant is written with its zeros, and the text of a program has a limit.
MOST_CONSTANT_ENTRIES = 2**22


@dataclass(frozen=True)
class Program:
    """Its function takes `kernel.arguments()`, `kernel.scalars()`, and then what is listed here."""

    text: str
    prefetched: tuple[str, ...]  # The names of the arguments for `kernel.prefetched`, which nothing reads.
    column_ranges: tuple[tuple[Tensor, int], ...]  # Of CSC arguments, each from an offset in its memory.


def program(kernel: Kernel, function: str, lanes: int = 1, batch: Mapping[str, str] | None = None) -> Program:
    """Where padding allows it, results are written in whole vectors of `lanes`.

    With `batch`, each argument gets the layout that stands under its name: that of a group, `distance`,
    `shared` or `temporary`. A batch takes neither prefetched tensors nor column ranges.
    """
    layouts = batch or {}
    writer = Writer(kernel, function, lanes, is_batch=bool(layouts))
    for tensor in kernel.arguments():
        if layouts.get(tensor.name) == "temporary":
            writer.temporaries.add(tensor)
        else:
            writer.add_argument(tensor, layouts.get(tensor.name, "shared"))
    for name in kernel.scalars():
        writer.add_scalar(name)
    prefetched = () if layouts else tuple(map(writer.add_prefetched, kernel.prefetched))
    writer.add_operations(kernel.operations)
    return Program(writer.text(), prefetched, tuple(writer.column_ranges))


@dataclass(frozen=True)
class Value:
    name: str
    type: str


@dataclass(eq=False)
class Buffer:
    """Where a tensor lives, and what is known of it so far. Boxes are in the tensor's coordinates."""

    value: Value
    box: Box
    strides: tuple[int, ...] | None  # None if it is sparse.
    support: Box  # The tensor is zero outside this.
    readable: Box  # Memory holds the right values in this; the caller's padding may hold anything.


def _range_of(operand: Operand, mode: int, box: Box) -> range:
    """The values of the index of `mode` for which the operand lies in `box`."""
    window = operand.window[mode]
    return boxes.shifted(boxes.common(box[mode], window), -window.start)


def _box_of(operand: Operand, ranges: Mapping[str, range]) -> Box:
    return tuple(boxes.shifted(ranges[i], window.start) for i, window in zip(operand.indices, operand.window))


def _letters(indices: list[str]) -> dict[str, str]:
    """YATeTo takes any character for an index."""
    spare = [letter for letter in string.ascii_letters if letter not in indices]
    if len(indices) > len(string.ascii_letters):
        raise RefusedError(f"a product has {len(indices)} indices, which is more than there are letters")
    return {index: index if index in string.ascii_letters else spare.pop(0) for index in indices}


def _is_replaced_by(operation: Operation) -> bool:
    tensor = operation.result.tensor
    return not operation.adds and boxes.intersection(tensor.box, operation.result.window) == tensor.box


def _is_changed_later(tensor: Tensor, later: Sequence[Operation]) -> bool:
    """Whether the next write, if any, keeps some of its present value."""
    writes = [operation for operation in later if operation.result.tensor is tensor]
    return bool(writes) and not _is_replaced_by(writes[0])


class Writer:
    def __init__(self, kernel: Kernel, function: str, lanes: int, is_batch: bool) -> None:
        self.column_ranges: list[tuple[Tensor, int]] = []
        self._is_batch = is_batch
        self._kernel = kernel
        self._lanes = lanes
        self._function = function
        self._names = Names()
        self._names.fresh(function)
        self._globals: list[str] = []
        self._parameters: list[str] = []
        self._body: list[str] = []
        self._buffers: dict[Tensor, Buffer] = {}
        self._parts: dict[tuple[Buffer | Tensor, Box], Value] = {}
        self._scalars: dict[str, str] = {}
        self.temporaries: set[Tensor] = set()  # Of the kernel's arguments, which the function does not take.

    def add_scalar(self, name: str) -> None:
        self._scalars[name] = self._parameter(name, self._kernel.real)

    def add_prefetched(self, tensor: Tensor) -> str:
        return self._parameter(f"next {tensor.name}", self._type((range(tensor.size()),)))

    def add_operations(self, operations: Sequence[Operation]) -> None:
        for number, operation in enumerate(operations):
            self._add_operation(operation, operations[number + 1 :])

    def text(self) -> str:
        opening = f"define @{self._function}("
        parameters = (",\n" + " " * len(opening)).join(self._parameters)
        lines = [f"; Exported from the YATeTo kernel {self._kernel.name}.", *self._globals]
        return "\n".join([*lines, f"{opening}{parameters}) {{", *("  " + line for line in self._body), "}\n"])

    def _type(self, box: Box, strides: tuple[int, ...] | None = None, pattern: str = "") -> str:
        layout = f",csc<{pattern}>" if pattern else ""
        if strides is not None and strides != boxes.packed_strides(box):
            layout = f",strided<{','.join(map(str, strides))}>"
        return f"memref<{self._kernel.real}{''.join(f'x{len(r)}' for r in box)}{layout}>"

    def _sparse_type(self, wish: str, box: Box, entries: Iterable[Entry]) -> str:
        pattern = "@" + self._names.fresh(f"{wish} pattern")
        rows, columns = box
        pairs = ", ".join(f"({i - rows.start},{j - columns.start})" for i, j in entries)
        self._globals.append(f"pattern {pattern} : {len(rows)}x{len(columns)} = [{pairs}]")
        return self._type(box, pattern=pattern)

    def _parameter(self, wish: str, item_type: str, size: int = 1, layout: str = "shared") -> str:
        """Returns the name of its value for the current item."""
        name = "%" + self._names.fresh(wish)
        if layout == "shared":
            self._parameters.append(f"{name}: {item_type}")
            return name
        group = f"group<{item_type},{f'distance<{size}>' if layout == 'distance' else layout}>"
        self._parameters.append(f"{name}: {group}")
        item = "%" + self._names.fresh(f"{name} item")
        self._body.append(f"{item} = get_work_item {name} : {group}")
        return item

    def add_argument(self, tensor: Tensor, layout: str) -> Buffer:
        if isinstance(tensor.layout, Csc):
            strides, readable = None, tensor.box
            item_type = self._sparse_type(tensor.name, tensor.box, tensor.layout.entries)
        else:
            strides, readable = tensor.layout.strides, tensor.support
            item_type = self._type(tensor.box, strides)
        value = Value(self._parameter(tensor.name, item_type, tensor.size(), layout), item_type)
        self._buffers[tensor] = Buffer(value, tensor.box, strides, tensor.support, readable)
        return self._buffers[tensor]

    def _alloca(self, wish: str, box: Box) -> Buffer:
        value = Value("%" + self._names.fresh(wish), self._type(box))
        self._body.append(f"{value.name} = alloca : {value.type}")
        return Buffer(value, box, boxes.packed_strides(box), boxes.around([], len(box)), box)

    def _fill_with_zeros(self, buffer: Buffer, box: Box) -> None:
        if all(box):
            part = self._part(buffer, box)
            indices = string.ascii_letters[: len(box)] or "_"
            self._body.append(f"apply {{to {indices}}}, {part.name} : to {part.type} {{ yield 0.0 }}")

    def _copy(self, buffer: Buffer, box: Box) -> Buffer:
        source = self._part(buffer, box)
        copy = self._alloca(f"{buffer.value.name} copy", box)
        indices = string.ascii_letters[: len(box)] or "_"
        self._body.append(
            f"axpby {{{indices} to {indices}}}, 1.0, {source.name}, 0.0, {copy.value.name}"
            f" : {source.type} to {copy.value.type}"
        )
        return copy

    def _column_range(self, tensor: Tensor, entries: Sequence[Entry], box: Box) -> Value | None:
        """Whole columns of a CSC matrix lie together, so they can be an argument that needs no copy."""
        rows, columns = box
        inside = [entry for entry in entries if entry[1] in columns]
        if self._is_batch or box == tensor.box or not inside or any(row not in rows for row, _ in inside):
            return None
        if (tensor, box) not in self._parts:
            name = "%" + self._names.fresh(f"{tensor.name} columns")
            part = self._parts[tensor, box] = Value(name, self._sparse_type(tensor.name, box, inside))
            self._parameters.append(f"{part.name}: {part.type}")
            self.column_ranges.append((tensor, entries.index(inside[0])))
        return self._parts[tensor, box]

    def _part(self, buffer: Buffer, box: Box) -> Value:
        if box == buffer.box:
            return buffer.value
        if buffer.strides is None:  # A sparse matrix has no views.
            return self._part(self._copy(buffer, buffer.box), box)
        if (buffer, box) not in self._parts:
            whole = buffer.value
            part = Value("%" + self._names.fresh(f"{whole.name} part"), self._type(box, buffer.strides))
            cuts = ", ".join(f"{r.start - s.start}:{r.stop - s.start}" for r, s in zip(box, buffer.box))
            self._body.append(f"{part.name} = subview {whole.name}[{cuts}] : {whole.type} to {part.type}")
            self._parts[buffer, box] = part
        return self._parts[buffer, box]

    def _numbers(self, constant: Tensor, values: Mapping[Entry, float], box: Box) -> str:
        if boxes.volume(box) > MOST_CONSTANT_ENTRIES:
            raise RefusedError(f"the constant {constant.name} has over {MOST_CONSTANT_ENTRIES} entries")
        return ", ".join(self._kernel.literal(values[e]) if e in values else "0" for e in boxes.entries(box))

    def _constant(self, tensor: Tensor, box: Box) -> Value:
        """A constant is cut or padded to the box that is read of it."""
        if (tensor, box) not in self._parts:
            numbers = self._numbers(tensor, tensor.values or {}, box)
            value = Value("@" + self._names.fresh(tensor.name), self._type(box))
            self._globals.append(f"constant {value.name} : {value.type} = [{numbers}]")
            self._parts[tensor, box] = value
        return self._parts[tensor, box]

    def _source(self, tensor: Tensor) -> Buffer | None:
        if tensor.values is not None:
            return None
        if tensor not in self._buffers:
            raise RefusedError(f"the temporary {tensor.name} is read before it is written")
        return self._buffers[tensor]

    def _support(self, tensor: Tensor) -> Box:
        buffer = self._source(tensor)
        if buffer is not None:
            return buffer.support
        return boxes.intersection(boxes.around(tensor.values or {}, len(tensor.box)), tensor.box)

    def _destination(self, operation: Operation) -> Buffer:
        tensor = operation.result.tensor
        if isinstance(tensor.layout, Csc):
            raise RefusedError(f"it writes to the CSC matrix {tensor.name}")
        if operation.adds:
            self._source(tensor)
        elif tensor.temporary or tensor in self.temporaries:
            # YATeTo uses a temporary for one value after another. One for each leaves tensir free to fuse.
            whole = _is_replaced_by(operation)
            if whole or tensor not in self._buffers:
                self._buffers[tensor] = self._alloca(tensor.name, tensor.box)
                if not whole:
                    self._fill_with_zeros(self._buffers[tensor], tensor.box)
        return self._buffers[tensor]

    def _needed_ranges(self, operation: Operation) -> dict[str, range]:
        """For each index, the values for which no input is known to be zero and the result is stored."""
        result = operation.result.tensor
        limits = [(operation.result, boxes.intersection(result.box, tuple(map(range, result.shape))))]
        for operand in operation.inputs:
            limits.append((operand, self._support(operand.tensor)))
        ranges: dict[str, range] = {}
        for operand, box in limits:
            for mode, index in enumerate(operand.indices):
                ranges[index] = boxes.common(
                    ranges.get(index, boxes.UNBOUNDED), _range_of(operand, mode, box)
                )
        for index, taken in operation.sums:
            ranges[index] = boxes.common(ranges[index], taken)
        return ranges

    def _padded_ranges(self, operation: Operation, ranges: dict[str, range]) -> dict[str, range]:
        """Extends the result's first mode to whole vectors, as far as the inputs have zeros there."""
        result = operation.result
        index = result.indices[:1]
        carriers = [operand for operand in operation.inputs if index and index in operand.indices]
        if not carriers:
            return ranges
        origin = result.tensor.box[0].start - result.window[0].start
        start, stop = ranges[index].start, ranges[index].stop
        padded = range(start - (start - origin) % self._lanes, stop + (origin - stop) % self._lanes)
        padded = boxes.common(padded, _range_of(result, 0, result.tensor.box))
        for operand in carriers:
            buffer = self._source(operand.tensor)
            readable = buffer.readable if buffer else operand.window
            padded = boxes.common(padded, _range_of(operand, operand.indices.index(index), readable))
        return {**ranges, index: padded}

    def _input(self, operand: Operand, ranges: Mapping[str, range], result: Tensor) -> Value:
        box = _box_of(operand, ranges)
        buffer = self._source(operand.tensor)
        if buffer is None:
            return self._constant(operand.tensor, box)
        if operand.tensor is result:
            return self._copy(buffer, box).value
        layout = operand.tensor.layout
        columns = self._column_range(operand.tensor, layout.entries, box) if isinstance(layout, Csc) else None
        return columns or self._part(buffer, box)

    def _clear_around(self, buffer: Buffer, assigned: Box, written: Box) -> None:
        """As in YATeTo, an assignment clears the rest of the result, its padding too."""
        for rest in boxes.difference(assigned, written):
            # A whole vector takes one store, and a part of one may take several.
            rows = range(rest[0].start - (rest[0].start - buffer.box[0].start) % self._lanes, rest[0].stop)
            self._fill_with_zeros(buffer, (boxes.common(rows, assigned[0]), *rest[1:]))

    def _add_operation(self, operation: Operation, later: Sequence[Operation]) -> None:
        result = operation.result
        needed = self._needed_ranges(operation)
        assigned = boxes.intersection(result.tensor.box, result.window)
        if not all(needed.values()):
            if not operation.adds:
                self._fill_with_zeros(self._destination(operation), assigned)
            return
        ranges = self._padded_ranges(operation, needed)
        inputs = [self._input(operand, ranges, result.tensor) for operand in operation.inputs]
        written = _box_of(result, ranges)
        is_own = result.tensor.temporary or result.tensor in self.temporaries
        if is_own and _is_replaced_by(operation) and not _is_changed_later(result.tensor, later):
            # Nothing reads the rest, and tensir pads a temporary by itself.
            buffer = self._buffers[result.tensor] = self._alloca(result.tensor.name, written)
            assigned = written
        else:
            buffer = self._destination(operation)
        if not operation.adds:
            self._clear_around(buffer, assigned, written)
            if assigned == buffer.box:
                buffer.support, buffer.readable = _box_of(result, needed), buffer.box
        buffer.support = boxes.hull(buffer.support, _box_of(result, needed))
        buffer.readable = boxes.hull(buffer.readable, buffer.support)
        self._body.append(self._instruction(operation, list(ranges), inputs, self._part(buffer, written)))

    def _instruction(
        self, operation: Operation, indices: list[str], inputs: list[Value], result: Value
    ) -> str:
        sums = len(indices) > len(operation.result.indices)
        name = ("log" if sums else "product") if len(inputs) == 2 else ("sum" if sums else "axpby")
        letters = str.maketrans(_letters(indices))
        *sources, target = (
            o.indices.translate(letters) or "_" for o in (*operation.inputs, operation.result)
        )
        factor = operation.factor
        alpha = self._scalars[factor] if isinstance(factor, str) else repr(factor)
        return (
            f"{name} {{{', '.join(sources)} to {target}}}, {alpha}, {', '.join(i.name for i in inputs)},"
            f" {float(operation.adds)}, {result.name} : {', '.join(i.type for i in inputs)} to {result.type}"
        )
