"""Runs the kernels of a YATeTo generator script on code from tensir. See docs/yateto.md."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .join import parse
from .options import DEFAULT_PROGRAM, ExportError, Options
from .versions import naming_the_version

__all__ = ["ExportError", "enable"]


def enable(
    *,
    tensir: str | os.PathLike[str] = DEFAULT_PROGRAM,
    target: str | None = None,
    schedules: str | os.PathLike[str] | None = None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    variable: Sequence[str] = (),
    fixed: Sequence[str] = (),
    scale: Mapping[str, float] | None = None,
    batch: Mapping[str, str] | None = None,
    strict: bool = False,
    gpu: str | None = None,
    join: Mapping[str, str] | None = None,
) -> None:
    """From now on, yateto.Generator.generate hands its kernels to tensir. A later call sets new options.

    tensir: the program, by name or path.
    target: one that `tensir emit --target` takes, in place of the generator's architecture.
    schedules: a folder that `tensir tune` wrote to.
    only, skip: patterns for the kernels to export, and to leave to YATeTo.
    variable: patterns for tensors that are never compiled in, although the script gives their values.
    fixed: patterns for constants that are compiled into execute() too, which compares them in each call.
    scale: for constants, the factor that the application multiplies them by before it passes them.
    batch: for `KERNEL` or `KERNEL.TENSOR`, the layout in a second program that runs many items.
    strict: a refused kernel, or a schedule that does not fit, raises ExportError.
    gpu: one of tensir's, in place of the nearest to the generator's device.
    join: for a new name, a sequence of kernels that becomes one program for many items.
    """
    options = Options(
        tensir,
        target,
        schedules,
        only,
        skip,
        variable,
        fixed,
        scale or {},
        batch or {},
        strict,
        gpu,
        join or {},
    )
    for name, sequence in options.join.items():
        parse(name, sequence)
    if "yateto" in sys.modules:
        _install(options)
    else:
        sys.meta_path[:] = [_OnImport(options), *(f for f in sys.meta_path if not isinstance(f, _OnImport))]


def _install(options: Options) -> None:
    with naming_the_version():
        from .generate import install
    install(options)


class _OnImport:
    """Waits for the script to import YATeTo, since many put it on sys.path themselves."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._loader: Any = None

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "yateto":
            return None
        finders = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)
        if spec is not None and spec.loader is not None:
            loader: Any = self
            self._loader, spec.loader = spec.loader, loader
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.meta_path.remove(self)
        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _install(self._options)
