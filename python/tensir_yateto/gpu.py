"""The kernels with `target='gpu'`: their back end, and the C++ between YATeTo's batched interface and it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .kernel import Kernel, RefusedError
from .options import ExportError

BACKENDS = {"cuda": "cuda", "hip": "hip", "oneapi": "sycl", "acpp": "sycl", "hipsycl": "sycl"}
# For the start of an architecture's name, the nearest of tensir's GPUs.
GPUS = {r"sm_[5-8]\d$": "a100", "sm_": "h100", "gfx9[45]": "mi300", "gfx": "mi250x"}


@dataclass(frozen=True)
class Device:
    backend: str
    gpu: str | None  # None leaves the choice to the back end.
    has_flags: bool = True  # Early versions of YATeTo have no mask.

    @staticmethod
    def of(backend: str, architecture: str, gpu: str | None, has_flags: bool) -> Device:
        """From YATeTo's names."""
        if backend not in BACKENDS:
            raise RefusedError(f"its target is 'gpu', but the script's back end is '{backend}'")
        nearest = next((name for start, name in GPUS.items() if re.match(start, architecture)), None)
        return Device(BACKENDS[backend], gpu or nearest, has_flags)


@dataclass(frozen=True)
class Launch:
    """A kernel that was emitted for a device."""

    call: str  # For the body of execute().
    source: Path
    temporary_bytes: int  # For each element.


def layouts(kernel: Kernel) -> dict[str, str]:
    for tensor in kernel.arguments():
        if tensor.shared and kernel.writes(tensor):
            raise RefusedError(f"it writes {tensor.name}, which all elements share")
    if all(tensor.shared for tensor in kernel.arguments()):
        raise RefusedError("it has no tensor for each element")
    return {tensor.name: "shared" if tensor.shared else "pointers" for tensor in kernel.arguments()}


def launch(kernel: Kernel, function: str, device: Device, source: Path) -> Launch:
    """Each element brings the workspace of a whole team, since there may be just one."""
    header = source.with_suffix(".h").read_text(encoding="utf-8")
    (least,) = map(int, re.findall(r"_least_workspace_bytes \(\(size_t\)(\d+)\)", header))
    size = f"std::size_t{{{least}}} * this->numElements"
    workspace = f"this->linearAllocator.allocate({size} / {4 if kernel.real == 'f32' else 8})"
    arguments = ["this->streamPtr", workspace if least else "nullptr", size]
    arguments += [*(["this->flags"] if device.has_flags else []), "0", "this->numElements"]
    for tensor in kernel.arguments():
        arguments += [
            f"this->{tensor.name}",
            *([] if tensor.shared else [f"this->extraOffset_{tensor.name}"]),
        ]
    arguments += [f"this->{name}" for name in kernel.scalars()]
    call = f'::tensir_yateto::require_launch(tensir_{function}({", ".join(arguments)}), "{kernel.name}");\n'
    return Launch(call, source, least)


@dataclass(frozen=True)
class Routine:
    """For YATeTo's cache of routines, which writes the file that is compiled for the device."""

    source: Path

    def target(self) -> str:
        return "gpu"

    def header(self, cpp: object) -> None:
        """The source has its own includes."""

    def __call__(self, name: str, file: str) -> str:
        path = os.path.relpath(self.source, Path(file).absolute().parent)
        if re.search(r'["\n]', path):
            raise ExportError(f"{file} cannot include the path {path!r}")
        with Path(file).open("a", encoding="utf-8") as out:
            out.write(f'#include "{path}"\n')
        return f"// {name} is declared in {self.source.stem}.h"
