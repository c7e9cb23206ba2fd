"""Turns the control flow graph of a YATeTo kernel into a Kernel."""

from __future__ import annotations

import math
import numbers
import string
import struct
from typing import Any

from yateto import Scalar
from yateto.controlflow.visitor import SortedGlobalsList, SortedPrefetchList
from yateto.memory import CSCMemoryLayout, DenseMemoryLayout

from . import boxes
from .boxes import Box, Entry
from .kernel import Csc, Dense, Kernel, Operand, Operation, RefusedError, Tensor
from .options import Options
from .versions import unsupported

# Each is a product of its children, summed over the indices that it lacks.
LINEAR_NODES = ("LoopOverGEMM", "Product", "IndexSum", "Permute", "Broadcast")
ACTION_FIELDS = {"result", "term", "add", "scalar"}


def _is_slice(layout: Any) -> bool:
    return type(layout).__name__ == "MemoryLayoutView"


def _stored(name: str, layout: Any) -> tuple[tuple[int, ...], Box, Dense | Csc]:
    if _is_slice(layout):
        return _stored(name, layout.base)
    if type(layout) not in (DenseMemoryLayout, CSCMemoryLayout):
        raise RefusedError(f"{name} has a layout of the unknown class {type(layout).__name__}")
    shape = tuple(map(int, layout.shape()))
    box = tuple(range(r.start, r.stop) for r in map(layout.bboxi, range(len(shape))))
    if type(layout) is DenseMemoryLayout:
        return shape, box, Dense(tuple(map(int, layout.stride()[: len(box)])))
    rows, starts = layout.rowIndex(), layout.colPointer()
    return shape, box, Csc(tuple((int(i), j) for j in box[1] for i in rows[starts[j] : starts[j + 1]]))


def _window(layout: Any) -> Box:
    if not _is_slice(layout):
        return (boxes.UNBOUNDED,) * len(layout.shape())
    window = list(_window(layout.base))
    window[layout.index] = window[layout.index][layout.start : layout.end]
    return tuple(window)


def _indexed_variables(action: Any) -> list[tuple[Any, str]]:
    """The result, and then the inputs."""
    if set(vars(action)) != ACTION_FIELDS:
        raise unsupported(f"its statements have the fields {', '.join(vars(action))}")
    if action.isRHSVariable():
        indices = string.ascii_letters[: len(action.result.memoryLayout().shape())]
        return [(action.result, indices), (action.term, indices)]
    node = action.term.node
    if type(node).__name__ not in LINEAR_NODES:
        raise RefusedError(f"it has an operation of the unknown class {type(node).__name__}")
    variables = (action.result, *action.term.variableList())
    return [(variable, str(term.indices)) for variable, term in zip(variables, (node, *node))]


def _summed_ranges(action: Any) -> tuple[tuple[str, range], ...]:
    """YATeTo follows zeros through a whole statement, entry by entry, and sums over what is left."""
    if action.isRHSVariable():
        return ()
    node = action.term.node
    return tuple(
        (index, range(int(first), int(last) + 1))
        for child in node
        if child.eqspp().count_nonzero() and len(child.indices)
        for index, (first, last) in zip(str(child.indices), child.eqspp().nnzbounds())
        if index not in str(node.indices)
    )


class Reader:
    """Reads the kernels of one generator, once it has deduced their indices."""

    def __init__(self, generator: Any, options: Options) -> None:
        self._arch = generator.arch()
        self._real = "f32" if self._arch.bytesPerReal == 4 else "f64"
        self._options = options
        self._written = {
            variable.tensor.nameWithNamespace()
            for kernel in generator.kernels()
            for variable in SortedGlobalsList().visit(kernel.cfg)
            if variable.writable
        }

    def tensor(self, tensor: Any) -> Tensor:
        shape, box, layout = _stored(tensor.name(), tensor.memoryLayout())
        values = self._values(tensor)
        support = tuple(range(first, last + 1) for first, last in tensor.spp().nnzbounds())
        fixed = values is not None and self._options.is_fixed(tensor.nameWithNamespace())
        support = boxes.intersection(support, box)
        return Tensor(
            tensor.name(),
            shape,
            box,
            layout,
            support,
            values,
            fixed=fixed,
            shared=tensor.is_compute_constant(),
        )

    def kernel(self, name: str, kernel: Any) -> Kernel:
        tensors = {str(v): self.tensor(v.tensor) for v in SortedGlobalsList().visit(kernel.cfg)}

        def operand(variable: Any, indices: str) -> Operand:
            if str(variable) not in tensors:
                shape, box, layout = _stored(str(variable), variable.memoryLayout())
                tensors[str(variable)] = Tensor(str(variable), shape, box, layout, box, temporary=True)
            return Operand(tensors[str(variable)], indices, _window(variable.memoryLayout()))

        operations = []
        for action in (point.action for point in kernel.cfg if point.action):
            variables = _indexed_variables(action)
            _check_extents(variables)
            result, *inputs = (operand(*variable) for variable in variables)
            factor = _factor(action.scalar)
            operations.append(Operation(result, tuple(inputs), factor, action.add, _summed_ranges(action)))
        prefetched = SortedPrefetchList().visit(kernel.cfg) if self._arch.enablePrefetch else []
        return Kernel(
            name, self._real, tuple(operations), tuple(map(self.tensor, prefetched)), kernel.target == "gpu"
        )

    def _rounded(self, value: float) -> float:
        return float(struct.unpack("f", struct.pack("f", value))[0]) if self._real == "f32" else value

    def _values(self, tensor: Any) -> dict[Entry, float] | None:
        name = tensor.nameWithNamespace()
        if self._options.is_variable(name) or not tensor.values() or name in self._written:
            return None
        try:
            factor = self._rounded(self._options.factor(name))
            values = {
                tuple(map(int, entry)): self._rounded(factor * self._rounded(float(text)))
                for entry, text in tensor.values().items()
            }
        except (ValueError, OverflowError):
            return None  # A C++ expression, such as "M_PI / 2": the kernel reads it from memory.
        if not all(map(math.isfinite, values.values())):
            return None
        return {entry: value for entry, value in values.items() if value} or None


def _factor(scalar: Any) -> float | str:
    if scalar is None:
        return 1.0
    if isinstance(scalar, numbers.Real):
        return float(scalar)
    if not isinstance(scalar, Scalar):
        raise RefusedError(f"the factor {scalar} is neither a number nor a Scalar")
    return str(scalar.name())


def _check_extents(variables: list[tuple[Any, str]]) -> None:
    extents: dict[str, int] = {}
    for variable, indices in variables:
        shape = variable.memoryLayout().shape()
        if len(shape) != len(indices) or any(
            extents.setdefault(index, extent) != extent for index, extent in zip(indices, shape)
        ):
            raise RefusedError(f"YATeTo gives {variable} indices that do not fit its shape")
