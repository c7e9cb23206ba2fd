"""What the user may choose, and the patterns that name kernels and tensors."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

BATCH_LAYOUT = re.compile(r"pointers|distance|(distance|interleaved)<[1-9][0-9]*>|shared|temporary")

# The whole package brings its own program, whose environment need not be on the PATH.
_PACKAGED = Path(__file__).parents[1] / "tensir" / "bin" / "tensir"
DEFAULT_PROGRAM = str(_PACKAGED) if _PACKAGED.exists() else "tensir"


class ExportError(Exception):
    """The export cannot go on."""


@dataclass
class Options:
    """docs/yateto.md describes each."""

    tensir: str | os.PathLike[str] = DEFAULT_PROGRAM
    target: str | None = None
    schedules: str | os.PathLike[str] | None = None
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    variable: Sequence[str] = ()
    fixed: Sequence[str] = ()
    scale: Mapping[str, float] = field(default_factory=dict)
    batch: Mapping[str, str] = field(default_factory=dict)
    strict: bool = False
    gpu: str | None = None
    join: Mapping[str, str] = field(default_factory=dict)
    _matched: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self.only, self.skip, self.variable, self.fixed = (
            [patterns] if isinstance(patterns, str) else list(patterns)
            for patterns in (self.only, self.skip, self.variable, self.fixed)
        )
        for pattern, layout in self.batch.items():
            if not BATCH_LAYOUT.fullmatch(layout):
                raise ExportError(
                    f"the batch layout of {pattern} is '{layout}'; it can be pointers, distance, distance<N>,"
                    " interleaved<W>, shared or temporary"
                )

    def exports(self, kernel: str) -> bool:
        skipped = self._matching(self.skip, kernel)
        return bool(self._matching(self.only, kernel) or not self.only) and not skipped

    def is_variable(self, tensor: str) -> bool:
        return bool(self._matching(self.variable, tensor))

    def is_fixed(self, tensor: str) -> bool:
        return bool(self._matching(self.fixed, tensor))

    def factor(self, tensor: str) -> float:
        matching = self._matching(self.scale, tensor)
        return self.scale[matching[-1]] if matching else 1.0

    def batch_layouts(
        self,
        kernel: str,
        tensors: Iterable[str],
        constants: Sequence[str],
        shared: Iterable[str] | None = None,
    ) -> dict[str, str]:
        """Empty if no batch of the kernel is asked for. `KERNEL.TENSOR` wins over `KERNEL`.

        A joined kernel is always one. It gives `shared`: what is passed once unless it is named.
        """
        general = self._matching((pattern for pattern in self.batch if "." not in pattern), kernel)
        layouts = dict.fromkeys(tensors, self.batch[general[-1]] if general else "distance")
        layouts.update(dict.fromkeys(shared or (), "shared"))
        asked = bool(general) or shared is not None
        for pattern, layout in self.batch.items():
            kernel_pattern, dot, tensor_pattern = pattern.partition(".")
            if not dot or not matches(kernel_pattern, kernel):
                continue
            named = [tensor for tensor in layouts if matches(tensor_pattern, tensor)]
            if named:
                layouts.update(dict.fromkeys(named, layout))
                asked = True
                self._matched.add(pattern)
            elif any(matches(tensor_pattern, constant) for constant in constants):
                raise ExportError(
                    f"{pattern} gives a layout to a constant, which is compiled in;"
                    f" add --variable '{tensor_pattern}' to make it an argument"
                )
        return layouts if asked else {}

    def note_joined(self, name: str) -> None:
        self._matched.add(name)

    def unmatched(self) -> list[str]:
        patterns = (*self.only, *self.skip, *self.variable, *self.fixed, *self.scale, *self.batch, *self.join)
        return [pattern for pattern in patterns if pattern not in self._matched]

    def _matching(self, patterns: Iterable[str], name: str) -> list[str]:
        matching = [pattern for pattern in patterns if matches(pattern, name)]
        self._matched.update(matching)
        return matching


def matches(pattern: str, name: str) -> bool:
    """A pattern may leave out the namespace of a name, and its number in a family."""
    spellings = (name, name.rpartition("::")[2])
    return any(fnmatchcase(s, pattern) or fnmatchcase(s.partition("(")[0], pattern) for s in spellings)
