"""A sequence of kernels as one function, in which each item picks its members of families."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from . import boxes
from .kernel import Dense, Kernel, Operand, Tensor
from .options import ExportError

_NAME = r"[A-Za-z_]\w*(?:\(\d+(?:,\d+)*\))?"
_RENAMING = rf"({_NAME})\s*=\s*({_NAME})"
_PART = re.compile(
    rf"(?P<kernel>(?:\w+::)*{_NAME})(?:\[(?P<index>{_NAME})\])?(?:\s+if\s+(?P<mask>{_NAME}))?"
    rf"(?:\s+with\s+(?P<names>{_RENAMING}(?:\s*,\s*{_RENAMING})*))?",
    re.ASCII,
)


@dataclass(frozen=True)
class Part:
    """KERNEL[INDEX] if MASK with OLD=NEW, ..."""

    kernel: str
    index: str | None
    mask: str | None
    names: Mapping[str, str]


@dataclass(frozen=True)
class Case:
    """The members of a family that differ only in the values of constants, which have a version for each."""

    numbers: tuple[int, ...]
    kernel: Kernel


@dataclass(frozen=True)
class Step:
    part: Part
    cases: tuple[Case, ...]


@dataclass(frozen=True)
class Joined:
    name: str
    steps: tuple[Step, ...]
    # For each kernel or family, by its first step: all its members' work, under their own names.
    objects: tuple[Kernel, ...]

    def whole(self) -> Kernel:
        """For its tensors and scalars. Several tensors may have one name."""
        kernels = [case.kernel for step in self.steps for case in step.cases]
        return Kernel(self.name, kernels[0].real, tuple(o for kernel in kernels for o in kernel.operations))

    def selectors(self) -> list[str]:
        """The indices and masks."""
        return sorted({name for step in self.steps for name in (step.part.index, step.part.mask) if name})


def parse(name: str, sequence: str) -> list[Part]:
    parts = []
    for text in map(str.strip, sequence.split("+")):
        found = _PART.fullmatch(text)
        if found is None:
            raise ExportError(f"cannot join {name}: '{text}' is not KERNEL[INDEX] if MASK with OLD=NEW, ...")
        names = dict(re.findall(_RENAMING, found["names"] or ""))
        parts.append(Part(found["kernel"], found["index"], found["mask"], names))
    return parts


def join(name: str, parts: Sequence[Part], find: Callable[[str], Sequence[Kernel]]) -> Joined:
    """`find` gives the kernels that a pattern matches."""
    steps = []
    objects: dict[str, Kernel] = {}
    for part in parts:
        members = [kernel.for_gpu() if kernel.on_gpu else kernel for kernel in find(part.kernel)]
        _check_members(name, part, members)
        family = members[0].name.partition("(")[0]
        known = objects[family].operations if family in objects else ()
        work = tuple(operation for member in members for operation in member.operations)
        objects[family] = replace(members[0], name=family, operations=known + work)
        alike: dict[Hashable, list[Kernel]] = {}
        for member in members:
            renamed = _renamed(member, part.names)
            alike.setdefault(_structure(renamed), []).append(renamed)
        steps.append(
            Step(part, tuple(Case(tuple(map(_number, some)), _merged(some)) for some in alike.values()))
        )
    joined = Joined(name, tuple(steps), tuple(objects.values()))
    _check_names(joined)
    return joined


def _number(member: Kernel) -> int:
    return int(member.name.partition("(")[2].rstrip(")") or 0)


def _check_members(name: str, part: Part, members: Sequence[Kernel]) -> None:
    families = sorted({member.name.partition("(")[0] for member in members})
    own = {n for member in members for n in (*(t.name for t in member.arguments()), *member.scalars())}
    if not members:
        reason = f"there is no kernel {part.kernel}"
    elif len(families) > 1:
        reason = f"{part.kernel} may be {' or '.join(families)}"
    elif len(members) > 1 and part.index is None:
        reason = f"{part.kernel} is a family; write {members[0].name}, or {part.kernel}[INDEX]"
    elif not own.issuperset(part.names):
        reason = f"{part.kernel} has no argument {min(set(part.names) - own)}"
    else:
        return
    raise ExportError(f"cannot join {name}: {reason}")


def _check_names(joined: Joined) -> None:
    whole = joined.whole()
    kinds: dict[str, object] = {}
    named: list[tuple[str, object]] = [
        (tensor.name, (tensor.box, tensor.layout)) for tensor in whole.arguments()
    ]
    named += [(name, "scalar") for name in whole.scalars()] + [
        (name, "integer") for name in joined.selectors()
    ]
    for name, kind in named:
        if kinds.setdefault(name, kind) != kind:
            raise ExportError(f"cannot join {joined.name}: {name} would have two types; rename one by `with`")


def _renamed(kernel: Kernel, names: Mapping[str, str]) -> Kernel:
    """Two tensors that get one name become one."""
    firsts: dict[str, Tensor] = {}
    new = {}
    for old in kernel.arguments():
        own = replace(old, name=names.get(old.name, old.name))
        first = firsts.setdefault(own.name, own)
        if (first.box, first.layout, first.support) != (own.box, own.layout, own.support):
            raise ExportError(f"in {kernel.name}, {own.name} would have two types")
        new[old] = first
    operations = kernel.with_tensors(new).operations
    factors = (names.get(o.factor, o.factor) if isinstance(o.factor, str) else o.factor for o in operations)
    return replace(kernel, operations=tuple(replace(o, factor=f) for o, f in zip(operations, factors)))


def _structure(kernel: Kernel) -> Hashable:
    def of(operand: Operand) -> Hashable:
        tensor = operand.tensor
        return tensor.name if tensor.values is None else None, tensor.shape, operand.indices, operand.window

    return tuple((of(o.result), tuple(map(of, o.inputs)), o.factor, o.adds) for o in kernel.operations)


def _merged(members: Sequence[Kernel]) -> Kernel:
    """YATeTo trims each member to its own zeros. Here all is whole, and tensir trims to those of all."""
    if len(members) == 1:
        return members[0]

    def whole(tensor: Tensor) -> Tensor:
        box = tuple(map(range, tensor.shape))
        return replace(tensor, box=box, layout=Dense(boxes.packed_strides(box)), support=box)

    def merged_input(alike: Sequence[Operand]) -> Operand:
        if alike[0].tensor.values is None:
            return alike[0]
        versions = tuple(operand.tensor.values or {} for operand in alike)
        union = {entry: value for version in versions for entry, value in version.items()}
        same = all(version == union for version in versions)
        return replace(
            alike[0], tensor=replace(whole(alike[0].tensor), values=union, versions=() if same else versions)
        )

    operations = tuple(
        replace(alike[0], inputs=tuple(map(merged_input, zip(*(o.inputs for o in alike)))), sums=())
        for alike in zip(*(member.operations for member in members))
    )
    temporaries = {o.result.tensor for o in operations if o.result.tensor.temporary}
    return replace(members[0], operations=operations).with_tensors({t: whole(t) for t in temporaries})
