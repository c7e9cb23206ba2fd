"""Turns what YATeTo tells its export hook into a Kernel."""

from __future__ import annotations

import math
import numbers
import struct
from collections.abc import Callable
from typing import Any

from yateto.codegen.cache import RoutineCache
from yateto.codegen.factory import ExportGenerator
from yateto.codegen.visitor import OptimizedKernelGenerator
from yateto.controlflow.visitor import SortedGlobalsList, SortedPrefetchList
from yateto.memory import CSCMemoryLayout, DenseMemoryLayout, MemoryLayoutView

from . import boxes
from .boxes import Box, Entry
from .kernel import Csc, Dense, Kernel, Operand, Operation, RefusedError, Tensor
from .options import Options


class _Recorder(ExportGenerator):  # type: ignore[misc]
    def __init__(self, arch: Any, record: Callable[[Any, list[Any], bool], None]) -> None:
        super().__init__(arch)
        self._record = record

    def add_linear_operation(self, dest: Any, ops: list[Any], target: Any, permute: Any, add: bool) -> int:
        self._record(dest, ops, add)
        return 0  # The flops, which YATeTo's own code generator has counted.


def _stored(name: str, layout: Any) -> tuple[tuple[int, ...], Box, Dense | Csc]:
    shape = tuple(map(int, layout.shape()))
    box = tuple(range(r.start, r.stop) for r in layout.bbox())
    if type(layout) is DenseMemoryLayout:
        return shape, box, Dense(tuple(map(int, layout.stride()[: len(box)])))
    if type(layout) is CSCMemoryLayout:
        rows, starts = layout.rowIndex(), layout.colPointer()
        return shape, box, Csc(tuple((int(i), j) for j in box[1] for i in rows[starts[j] : starts[j + 1]]))
    raise RefusedError(f"{name} has a layout of the unknown class {type(layout).__name__}")


def _window(layout: Any) -> Box:
    if not isinstance(layout, MemoryLayoutView):
        return (boxes.UNBOUNDED,) * len(layout.shape())
    window = list(_window(layout.base))
    window[layout.index] = window[layout.index][layout.start : layout.end]
    return tuple(window)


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
        if values is None:
            support = tuple(range(first, last + 1) for first, last in tensor.spp().nnzbounds())
        else:
            support = boxes.around(values, len(box))
        fixed = values is not None and self._options.is_fixed(tensor.nameWithNamespace())
        support = boxes.intersection(support, box)
        return Tensor(tensor.name(), shape, box, layout, support, values, fixed=fixed)

    def kernel(self, name: str, kernel: Any, gemm_tools: Any) -> Kernel:
        # The hook names the tensors, but tells neither their namespaces nor their own sparsity.
        tensors = {str(v): self.tensor(v.tensor) for v in SortedGlobalsList().visit(kernel.cfg)}
        operations = []

        def operand(description: Any) -> Operand:
            if description.name not in tensors:
                shape, box, layout = _stored(description.name, description.memoryLayout.storage())
                tensors[description.name] = Tensor(description.name, shape, box, layout, box, temporary=True)
            return Operand(
                tensors[description.name], str(description.indices), _window(description.memoryLayout)
            )

        def record(dest: Any, ops: list[Any], add: bool) -> None:
            terms = [op for op in ops if hasattr(op, "indices")]
            _check_extents([dest, *terms])
            factor = _factor(ops[-1]) if len(terms) < len(ops) else 1.0
            operations.append(Operation(operand(dest), tuple(map(operand, terms)), factor, add))

        hook = {"cpu": lambda arch: _Recorder(arch, record)}
        try:
            OptimizedKernelGenerator(self._arch, RoutineCache(), hook).generateKernelOutline(
                kernel.nonZeroFlops, kernel.cfg, gemm_tools, "cpu"
            )
        except NotImplementedError:
            raise RefusedError("YATeTo's export hook does not cover one of its operations") from None
        prefetched = SortedPrefetchList().visit(kernel.cfg) if self._arch.enablePrefetch else []
        return Kernel(name, self._real, tuple(operations), tuple(map(self.tensor, prefetched)))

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
    if isinstance(scalar, numbers.Real):
        return float(scalar)
    if not hasattr(scalar, "baseName"):
        raise RefusedError(f"the factor {scalar} is neither a number nor a Scalar")
    return str(scalar.name())


def _check_extents(descriptions: list[Any]) -> None:
    extents: dict[str, int] = {}
    for description in descriptions:
        shape = description.memoryLayout.shape()
        if len(shape) != len(description.indices) or any(
            extents.setdefault(index, extent) != extent for index, extent in zip(description.indices, shape)
        ):
            raise RefusedError(f"YATeTo gives {description.name} indices that do not fit its shape")
