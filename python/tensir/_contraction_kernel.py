"""The program of one contraction, and its kernel."""

from __future__ import annotations

import functools
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._known import Constant, Pattern
from ._library import SCALAR_TYPES, Error, Handle, TensirValueError, encoded, library, options_from

# A layout in which each entry is an array over the items.
BY_ENTRY = "by entry"


@dataclass(frozen=True)
class Tensor:
    """An operand or the result, without the batch index."""

    letters: str
    extents: tuple[int, ...]
    strides: tuple[int, ...] = ()
    group: str = ""  # its layout, if it has the batch index
    known: Constant | Pattern | None = None

    @property
    def pattern(self) -> Pattern | None:
        return self.known.pattern if isinstance(self.known, Constant) else self.known

    @property
    def argument_count(self) -> int:
        if isinstance(self.known, Constant):
            return 0
        return math.prod(self.extents) if self.group == BY_ENTRY else 1

    def memref(self, scalar: str, name: str) -> str:
        layout = f",strided<{','.join(map(str, self.strides))}>" if self.strides else ""
        if self.pattern is not None:
            layout = f",csc<@pattern_{name}>"
        return f"memref<{scalar}{''.join(f'x{extent}' for extent in self.extents)}{layout}>"


def program_text(inputs: tuple[Tensor, ...], result: Tensor, scalar: str) -> str:
    declarations, arguments, body, operands = [], [], [], []
    for name, tensor in [*((f"a{n}", tensor) for n, tensor in enumerate(inputs)), ("result", result)]:
        memref = tensor.memref(scalar, name)
        file = f'file "{name}.{"npy" if tensor.pattern is None else "npz"}"'
        if tensor.pattern is not None:
            declarations.append(f"pattern @pattern_{name} : {tensor.extents[0]}x{tensor.extents[1]} = {file}")
        if isinstance(tensor.known, Constant):
            declarations.append(f"constant @{name} : {memref} = {file}")
        elif tensor.group == BY_ENTRY:
            body.append(f"%{name} = alloca : {memref}")
            for n, index in enumerate(np.ndindex(*tensor.extents[::-1])):
                arguments.append(f"%all_{name}_{n}: group<memref<{scalar}>,distance>")
                body += [
                    f"%{name}_{n} = get_work_item %all_{name}_{n}",
                    f"%to_{name}_{n} = subview %{name}[{','.join(map(str, index[::-1]))}]",
                    f"axpby {{_ to _}}, 1, %{name}_{n}, 0, %to_{name}_{n}",
                ]
        elif tensor.group:
            arguments.append(f"%all_{name}: group<{memref},{tensor.group}>")
            body.append(f"%{name} = get_work_item %all_{name}")
        else:
            arguments.append(f"%{name}: {memref}")
        operands.append(f"@{name}" if isinstance(tensor.known, Constant) else f"%{name}")
    kept = result.letters or "_"
    sums_items = any(tensor.group for tensor in inputs) and not result.group
    if sums_items:
        body.append(f"%part = alloca : {result.memref(scalar, 'part')}")
        operands[-1] = "%part"
    indices = ", ".join(tensor.letters or "_" for tensor in inputs)
    body.append(f"einsum {{{indices} to {kept}}}, 1, {', '.join(operands[:-1])}, 0, {operands[-1]}")
    if sums_items:
        body.append(f"reduce add {{{kept} to {kept}}}, %part, %result")
    return "\n".join([*declarations, f"define @einsum({', '.join(arguments)}) {{", *body, "}\n"])


@functools.lru_cache(maxsize=256)
def contraction_kernel(inputs: tuple[Tensor, ...], result: Tensor, dtype: np.dtype[Any]) -> Handle:
    text = encoded(program_text(inputs, result, SCALAR_TYPES[dtype]))
    with tempfile.TemporaryDirectory(prefix="tensir-") as name:
        folder = Path(name)
        for n, tensor in enumerate(inputs):
            values = tensor.known.values.astype(dtype) if isinstance(tensor.known, Constant) else None
            if tensor.pattern is not None:
                tensor.pattern.save(folder / f"a{n}.npz", values)
            elif values is not None:
                np.save(folder / f"a{n}.npy", values)
        path = encoded(str(folder / "einsum.tir"))
        try:
            program = Handle(library.tir_program_parse_with, library.tir_program_free, text, path, 0, None)
        except Error as error:
            # Without its place in a text that the user has never seen.
            cause = str(error).partition("\n")[0].partition("error: ")[2] or str(error)
            raise TensirValueError(f"einsum cannot take these operands: {cause}") from None
    options = options_from({})
    return Handle(library.tir_compile, library.tir_kernel_free, program.address, None, options.address)
