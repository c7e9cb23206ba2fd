"""YATeTo's Generator.generate, with each kernel handed to tensir."""

from __future__ import annotations

import atexit
import contextlib
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from yateto import generator as generator_module
from yateto.arch import getArchitectureIdentifiedBy
from yateto.codegen import common, visitor
from yateto.codegen.factory import UnitTestFactory
from yateto.generator import Generator

from .export import Export, warn
from .gpu import Device, Routine
from .join import join, parse
from .kernel import Kernel, RefusedError
from .options import ExportError, Options, matches
from .reader import Reader
from .versions import naming_the_version

_yateto_generate = Generator.generate
# Its spelling has changed over the years.
_GENERATOR_CLASS = "OptimizedKernelGenerator"
if not hasattr(generator_module, _GENERATOR_CLASS):
    _GENERATOR_CLASS = "OptimisedKernelGenerator"
_YatetoKernelGenerator: Any = getattr(generator_module, _GENERATOR_CLASS)


def install(options: Options) -> None:
    def warn_of_unmatched() -> None:
        for pattern in options.unmatched():
            warn(f"the pattern '{pattern}' matched nothing")

    @functools.wraps(_yateto_generate)
    def generate(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(_yateto_generate).bind(*args, **kwargs)
        call.apply_defaults()
        generator, output = call.arguments["self"], Path(call.arguments["outputDir"])
        with naming_the_version():
            target = options.target or _target_of(generator.arch())
            named = _named_kernels(generator)
        export = Export(options, output, call.arguments["namespace"], target)
        reader = functools.cache(lambda: Reader(generator, options))
        kernel_generator, test_factory = _replacements(generator, named, export, options, reader)
        with contextlib.ExitStack() as patches:
            patches.enter_context(patch.object(generator_module, _GENERATOR_CLASS, kernel_generator))
            patches.enter_context(patch("yateto.codegen.visitor.UnitTestFactory", test_factory))
            patches.enter_context(
                patch.object(
                    generator_module, "FindFusedGemms", _fusion_for_others(named, options), create=True
                )
            )
            result = _yateto_generate(*args, **kwargs)
        _add_joined(named, export, options, reader)
        export.finish(output / f"{Generator.KERNELS_FILE_NAME}.cpp")
        # Once, and at the end: a pattern may be meant for a later generator of the script.
        atexit.unregister(warn_of_unmatched)
        atexit.register(warn_of_unmatched)
        return result

    Generator.generate = generate


def _target_of(arch: Any) -> str:
    """The CPU that the script generates for, which need not be the one that it runs on."""
    name = getattr(arch, "host_name", None) or arch.name
    if name.startswith(("neon", "sve", "a64fx", "apple", "thunderx")):
        return "neon"
    if name in ("skx", "knl"):
        return "avx512-intel"
    try:
        host = getArchitectureIdentifiedBy("d" + name)
    except (KeyError, TypeError):  # The script has described a CPU of its own.
        host = arch
    return {64: "avx512", 32: "avx2"}.get(host.alignment, "sse2")


def _named_kernels(generator: Any) -> list[tuple[str, Any]]:
    named = [(kernel.name, kernel) for kernel in generator._kernels]
    for family in generator._kernelFamilies.values():
        named += [(f"{family.name}({number})", kernel) for number, kernel in family.items()]
    return [(f"{kernel.namespace}::{name}" if kernel.namespace else name, kernel) for name, kernel in named]


def _add_joined(
    named: list[tuple[str, Any]], export: Export, options: Options, reader: Callable[[], Reader]
) -> None:
    def find(pattern: str) -> list[Kernel]:
        with naming_the_version():
            return [reader().kernel(name, kernel) for name, kernel in named if matches(pattern, name)]

    for name, sequence in options.join.items():
        parts = parse(name, sequence)
        try:
            # It may be meant for another generator of the script.
            if any(find(part.kernel) for part in parts):
                export.add_joined(join(name, parts, find))
                options.note_joined(name)
        except RefusedError as refusal:
            raise ExportError(f"cannot join {name}: {refusal}") from None


def _fusion_for_others(named: list[tuple[str, Any]], options: Options) -> type:
    """YATeTo bundles a GPU kernel's products for ChainForge. tensir takes them one by one."""
    fusion: Any = getattr(generator_module, "FindFusedGemms", None)

    class Fusion:
        def visit(self, cfg: Any) -> Any:
            name = next(name for name, kernel in named if kernel.cfg is cfg)
            return cfg if options.exports(name) else fusion().visit(cfg)

    return Fusion


def _replacements(
    generator: Any,
    named: list[tuple[str, Any]],
    export: Export,
    options: Options,
    reader: Callable[[], Reader],
) -> tuple[type, type]:
    class KernelGenerator(_YatetoKernelGenerator):  # type: ignore[misc]
        """YATeTo's export hook would not do: it is not told the kernel's name, and it cannot decline."""

        def generateKernelOutline(self, nonZeroFlops: int, cfg: Any, *args: Any, **kwargs: Any) -> Any:
            yatetos = functools.partial(super().generateKernelOutline, nonZeroFlops, cfg, *args, **kwargs)
            name, kernel = next((name, kernel) for name, kernel in named if kernel.cfg is cfg)
            if not options.exports(name):
                return yatetos()
            # YATeTo's code for a GPU needs other packages, and is not run as a fallback.
            outline = None if kernel.target == "gpu" else yatetos()
            try:
                with naming_the_version():
                    read = reader().kernel(name, kernel)
                if outline is None:
                    return self._for_device(read, nonZeroFlops, yatetos)
                outline.function = export.add(read, outline.function)
            except RefusedError as refusal:
                export.refuse(name, str(refusal))
            return outline or yatetos()

        def _for_device(self, kernel: Kernel, flops: int, yatetos: Callable[[], Any]) -> Any:
            with naming_the_version():
                arch = generator.arch()
                device = Device.of(
                    arch.backend, arch.name, options.gpu, hasattr(common.BatchedOperationsAux, "FLAGS_NAME")
                )
            launch = export.add_for_device(kernel, device)
            with naming_the_version():
                self._routineCache.addRoutine(f"tensir_{launch.source.stem}", Routine(launch.source))
                # What is left of the body resets the members that last for one call.
                with patch.object(
                    visitor.KernelGenerator, "generate", return_value=(flops, launch.temporary_bytes)
                ):
                    outline = yatetos()
            outline.function = launch.call + outline.function
            return outline

    class TestFactory(UnitTestFactory):  # type: ignore[misc]
        """YATeTo's unit tests fill constants with made-up values, on which tensir's code may decline."""

        def tensor(self, node: Any, resultName: str, *args: Any, **kwargs: Any) -> None:
            try:
                with naming_the_version():
                    tensor = reader().tensor(node)
            except RefusedError:
                tensor = None
            if tensor is None or not (tensor.fixed or tensor.from_memory().packed_from):
                super().tensor(node, resultName, *args, **kwargs)
            else:
                memory = list(map(repr, tensor.memory()))
                self.temporary(resultName, node.memoryLayout().requiredReals(), memory=memory)

    return KernelGenerator, TestFactory
