"""Writes a sequence of kernels as a .tir program."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from . import boxes
from .boxes import Box
from .join import Case, Joined, Step
from .kernel import Tensor
from .program import Buffer, Value, Writer


def joined_program(joined: Joined, function: str, layouts: Mapping[str, str]) -> str:
    """Its function takes the tensors, the scalars, and the indices and masks, each by name.

    `layouts` has an entry for each tensor and scalar, as for a batch.
    """
    return _JoinWriter(joined, function, layouts).text()


class _JoinWriter(Writer):
    def __init__(self, joined: Joined, function: str, layouts: Mapping[str, str]) -> None:
        whole = joined.whole()
        super().__init__(whole, function, lanes=1, is_batch=True)
        self._passed: dict[str, Buffer] = {}
        for tensor in {tensor.name: tensor for tensor in whole.arguments()}.values():
            if layouts[tensor.name] == "temporary":
                buffer = self._passed[tensor.name] = self._alloca(tensor.name, tensor.box)
                self._fill_with_zeros(buffer, tensor.box)
            else:
                self._passed[tensor.name] = self.add_argument(tensor, layouts[tensor.name])
        for name in whole.scalars():
            if layouts[name] == "shared":
                self.add_scalar(name)
            else:
                self._scalars[name] = self._number_of_item(name, whole.real, layouts[name])
        self._integers = {name: self._number_of_item(name, "i32", "distance") for name in joined.selectors()}
        self._stacks: dict[tuple[str, str], str] = {}
        self._member = ""  # Its position among those of the current case.
        for step in joined.steps:
            self._add_step(step)

    def _number_of_item(self, wish: str, scalar: str, layout: str) -> str:
        item = self._parameter(wish, f"memref<{scalar}>", 1, layout)
        return self._define(f"{wish} value", f"load {item}[]")

    def _define(self, wish: str, value: str) -> str:
        name = "%" + self._names.fresh(wish)
        self._body.append(f"{name} = {value}")
        return name

    def _global(self, wish: str, memref: str, numbers: str) -> str:
        """Steps with the same family share their constants."""
        if (memref, numbers) not in self._stacks:
            name = self._stacks[memref, numbers] = "@" + self._names.fresh(wish)
            self._globals.append(f"constant {name} : {memref} = [{numbers}]")
        return self._stacks[memref, numbers]

    def _looked_up(self, wish: str, table: list[int], index: str) -> str:
        name = self._global(f"{wish} table", f"memref<i32x{len(table)}>", ", ".join(map(str, table)))
        return self._define(wish, f"load {name}[{index}]")

    @contextlib.contextmanager
    def _only_if(self, condition: str) -> Iterator[None]:
        outer, self._body = self._body, []
        yield
        inner, self._body = self._body, outer
        self._body += [f"if {self._define('runs', condition)} {{", *("  " + line for line in inner), "}"]

    def _add_step(self, step: Step) -> None:
        index, mask = (self._integers.get(name or "") for name in (step.part.index, step.part.mask))
        for case in step.cases:
            tests = [f"{mask} != 0"] if mask else []
            if index:
                tests += [f"{index} >= {min(case.numbers)}", f"{index} <= {max(case.numbers)}"]
            with contextlib.ExitStack() as branches:
                if tests:
                    branches.enter_context(self._only_if(" && ".join(tests)))
                if index and len(case.numbers) > 1:
                    numbers = range(max(case.numbers) + 1)
                    table = [case.numbers.index(n) if n in case.numbers else -1 for n in numbers]
                    self._member = self._looked_up("member", table, index)
                    if -1 in table[min(case.numbers) :]:
                        branches.enter_context(self._only_if(f"{self._member} >= 0"))
                self._add_case(case)

    def _add_case(self, case: Case) -> None:
        """Like a call of its own, it knows of its tensors only what the script says."""
        self._parts = {}
        self._buffers = {}
        for tensor in case.kernel.arguments():
            passed = self._passed[tensor.name]
            readable = tensor.box if passed.strides is None else tensor.support
            self._buffers[tensor] = Buffer(passed.value, tensor.box, passed.strides, tensor.support, readable)
        self.add_operations(case.kernel.operations)

    def _constant(self, tensor: Tensor, box: Box) -> Value:
        if (tensor, box) not in self._parts:
            versions = [
                self._numbers(tensor, values, box) for values in tensor.versions or (tensor.values or {},)
            ]
            distinct = list(dict.fromkeys(versions))
            if len(distinct) == 1:
                name = self._global(tensor.name, self._type(box), distinct[0])
            else:
                stack = self._global(
                    tensor.name, self._type((*box, range(len(distinct)))), ", ".join(distinct)
                )
                version = self._looked_up("version", list(map(distinct.index, versions)), self._member)
                name = self._define(tensor.name, f"subview {stack}[{':, ' * len(box)}{version}]")
            self._parts[tensor, box] = Value(name, self._type(box, boxes.packed_strides(box)))
        return self._parts[tensor, box]
