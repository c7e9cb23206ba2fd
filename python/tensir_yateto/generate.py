"""YATeTo's Generator.generate, with each CPU kernel handed to tensir."""

from __future__ import annotations

import atexit
import functools
import inspect
from pathlib import Path
from typing import Any
from unittest.mock import patch

from yateto.arch import getHostArchProperties
from yateto.codegen.factory import UnitTestFactory
from yateto.codegen.visitor import OptimizedKernelGenerator
from yateto.generator import Generator

from .export import Export, warn
from .kernel import RefusedError
from .options import Options
from .reader import Reader

_yateto_generate = Generator.generate


def install(options: Options) -> None:
    def warn_of_unmatched() -> None:
        for pattern in options.unmatched():
            warn(f"the pattern '{pattern}' matched nothing")

    @functools.wraps(_yateto_generate)
    def generate(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(_yateto_generate).bind(*args, **kwargs)
        call.apply_defaults()
        generator, output = call.arguments["self"], Path(call.arguments["outputDir"])
        target = options.target or _target_of(generator.arch())
        export = Export(options, output, call.arguments["namespace"], target)
        kernel_generator, test_factory = _replacements(generator, export, options)
        with patch("yateto.generator.OptimizedKernelGenerator", kernel_generator):  # noqa: SIM117
            with patch("yateto.codegen.visitor.UnitTestFactory", test_factory):
                result = _yateto_generate(*args, **kwargs)
        export.finish(output / f"{Generator.KERNELS_FILE_NAME}.cpp")
        # Once, and at the end: a pattern may be meant for a later generator of the script.
        atexit.unregister(warn_of_unmatched)
        atexit.register(warn_of_unmatched)
        return result

    Generator.generate = generate


def _target_of(arch: Any) -> str:
    """The CPU that the script generates for, which need not be the one that it runs on."""
    if arch.host_name.startswith(("neon", "sve", "a64fx", "apple", "thunderx")):
        return "neon"
    vector_bytes = getHostArchProperties(arch.host_name)[0]
    return {64: "avx512", 32: "avx2"}.get(vector_bytes, "sse2")


def _named_kernels(generator: Any) -> list[tuple[str, Any]]:
    named = [(kernel.name, kernel) for kernel in generator._kernels]
    for family in generator._kernelFamilies.values():
        named += [(f"{family.name}({number})", kernel) for number, kernel in family.items()]
    return [(f"{kernel.namespace}::{name}" if kernel.namespace else name, kernel) for name, kernel in named]


def _replacements(generator: Any, export: Export, options: Options) -> tuple[type, type]:
    named = _named_kernels(generator)
    reader = functools.cache(lambda: Reader(generator, options))

    class KernelGenerator(OptimizedKernelGenerator):  # type: ignore[misc]
        """The export hook alone would not do: it is not told the kernel's name, and it cannot decline."""

        def generateKernelOutline(self, nonZeroFlops: int, cfg: Any, gemm_cfg: Any, target: str) -> Any:
            outline = super().generateKernelOutline(nonZeroFlops, cfg, gemm_cfg, target)
            name, kernel = next((name, kernel) for name, kernel in named if kernel.cfg is cfg)
            if not options.exports(name):
                return outline
            try:
                if target != "cpu":
                    raise RefusedError(f"its target is '{target}'")
                outline.function = export.add(reader().kernel(name, kernel, gemm_cfg), outline.function)
            except RefusedError as refusal:
                export.refuse(name, str(refusal))
            return outline

    class TestFactory(UnitTestFactory):  # type: ignore[misc]
        """YATeTo's unit tests fill constants with made-up values, on which tensir's code declines."""

        def tensor(self, node: Any, resultName: str, *args: Any, **kwargs: Any) -> None:
            try:
                tensor = reader().tensor(node)
            except RefusedError:
                tensor = None
            if tensor is None or tensor.values is None:
                super().tensor(node, resultName, *args, **kwargs)
            else:
                memory = list(map(repr, tensor.memory()))
                self.temporary(resultName, node.memoryLayout().requiredReals(), memory=memory)

    return KernelGenerator, TestFactory
